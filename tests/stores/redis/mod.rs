//! Redis, or Valkey if `SCHEDULER_TEST_REDIS` names its program.

mod cost;
mod guards;
mod outages;
mod rig;

use std::sync::LazyLock;

use scheduler_runtime::store::suite::Scratch;

use crate::servers::Server;

static SERVER: LazyLock<Server> = LazyLock::new(Server::redis);

scheduler_runtime::store_suite!(Scratch::at(SERVER.url()), side_by_side, #[ignore = "needs Redis"]);
