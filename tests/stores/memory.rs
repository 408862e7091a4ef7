use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use scheduler_runtime::store::suite::Scratch;
use scheduler_runtime::store::{MemoryStore, Store};

fn scratch() -> Scratch {
    let clusters = Mutex::new(HashMap::<_, Arc<dyn Store>>::new());
    Scratch::new("memory", move |options| {
        let mut clusters = clusters.lock().expect("no panic while it is held");
        let store =
            clusters.entry(options.instance_name).or_insert_with(|| Arc::new(MemoryStore::shared(options.clock)));
        std::future::ready(Ok(store.clone()))
    })
}

scheduler_runtime::store_suite!(scratch());
