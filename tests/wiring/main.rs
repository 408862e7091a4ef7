//! Annotations, beans, processes and requests, as a program meets them.

mod beans;
mod closures;
mod declarations;
mod http;
mod methods;
#[cfg(target_os = "linux")]
mod orphans;
#[cfg(unix)]
mod processes;
mod reloading;
mod support;
mod targets;
