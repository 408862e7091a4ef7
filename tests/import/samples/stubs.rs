// Skeletons for the targets that applicationContext.yaml names. Each fails until it is written.
// They need the crates `scheduler-runtime`, and `serde` with its feature `derive`.

use scheduler_runtime::prelude::*;

// From shop.Shop$ReportService.
#[derive(serde::Deserialize)]
#[allow(dead_code)]
struct ShopReportService {
    recipient: Option<String>,
}

#[component(config)]
impl ShopReportService {
    #[job]
    async fn send_daily(&self, _context: JobContext) -> anyhow::Result<()> {
        anyhow::bail!("ShopReportService.send_daily is not written yet")
    }

    #[job]
    async fn purge(&self, _context: JobContext) -> anyhow::Result<()> {
        anyhow::bail!("ShopReportService.purge is not written yet")
    }
}

// From shop.Shop$Mailer.
#[derive(serde::Deserialize)]
#[allow(dead_code)]
struct ShopMailer {
    host: Option<String>,
    password: Option<String>,
}

#[component(config)]
impl ShopMailer {
    #[job]
    async fn flush(&self, _context: JobContext) -> anyhow::Result<()> {
        anyhow::bail!("ShopMailer.flush is not written yet")
    }
}

// From scanned-component.
#[derive(serde::Deserialize)]
#[allow(dead_code)]
struct ScannedComponent {}

#[component(config)]
impl ScannedComponent {
    #[job]
    async fn move_(&self, _context: JobContext) -> anyhow::Result<()> {
        anyhow::bail!("ScannedComponent.move_ is not written yet")
    }
}

// From shop.Shop$InvoiceJob.
#[derive(serde::Deserialize)]
#[allow(dead_code)]
struct ShopInvoiceJob {
    batch_size: Option<String>,
    currency: Option<String>,
    mailer: Option<Bean<ShopMailer>>,
    type_: Option<String>,
}

#[job]
impl Job for ShopInvoiceJob {
    async fn execute(&self, _context: JobContext) -> anyhow::Result<()> {
        anyhow::bail!("ShopInvoiceJob.execute is not written yet")
    }
}

// From shop.archive.Job.
#[derive(serde::Deserialize)]
#[allow(dead_code)]
struct ImportedJob {
    #[serde(rename = "2fa.code")]
    _2fa_code: Option<String>,
    folders: Option<scheduler_runtime::serde_json::Value>,
    #[serde(rename = "say \"hi\"")]
    say_hi: Option<String>,
    self_: Option<String>,
}

#[job]
impl Job for ImportedJob {
    async fn execute(&self, _context: JobContext) -> anyhow::Result<()> {
        anyhow::bail!("ImportedJob.execute is not written yet")
    }
}

// From shop.Trigger.
#[derive(serde::Deserialize)]
#[allow(dead_code)]
struct Trigger {}

#[component]
impl Trigger {
    #[job]
    async fn export_xml_files(_context: JobContext) -> anyhow::Result<()> {
        anyhow::bail!("Trigger.export_xml_files is not written yet")
    }
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    scheduler_runtime::cli(Scheduler::builder()).await
}
