mod sqlite {
    use scheduler_runtime::store::{self, suite::Scratch};

    fn scratch() -> Scratch {
        let folder = tempfile::tempdir().expect("a folder");
        Scratch::new(format!("sqlite:{}/jobs.db", folder.path().display()), move |options| {
            let _kept = &folder;
            store::open(options)
        })
    }

    scheduler_runtime::store_suite!(scratch());
}

mod postgres {
    use std::sync::LazyLock;

    use scheduler_runtime::store::suite::Scratch;

    use crate::servers::Server;

    static SERVER: LazyLock<Server> = LazyLock::new(Server::postgres);

    scheduler_runtime::store_suite!(
        Scratch::at(SERVER.url()), side_by_side, #[ignore = "needs PostgreSQL"]
    );
}

mod mysql {
    use std::sync::LazyLock;

    use scheduler_runtime::store::suite::Scratch;

    use crate::servers::Server;

    static SERVER: LazyLock<Server> = LazyLock::new(Server::mysql_or_mariadb);

    scheduler_runtime::store_suite!(
        Scratch::at(SERVER.url()), side_by_side, #[ignore = "needs MariaDB"]
    );
}
