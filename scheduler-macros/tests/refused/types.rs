use scheduler_runtime::job;

#[job]
fn not_an_extractor(_days: u32) {}

#[job]
async fn not_a_result() -> u32 {
    7
}

#[job]
async fn not_send() {
    let pointer: *const u8 = &1;
    async {}.await;
    println!("{pointer:?}");
}

fn main() {}
