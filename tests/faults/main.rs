//! Real processes under real faults, judged by what their jobs wrote. Each scenario runs on every shared store.
//!
//! This program is also the node that the scenarios start and kill, which is why it has a `main` of its own.

mod clocks;
mod crashes;
mod deploys;
mod disks;
mod leases;
mod outages;
mod restarts;
mod rig;
mod starts;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

use crate::rig::{Store, program};

/// Scenarios mostly wait, so more of them than there are cores can run side by side.
const SIDE_BY_SIDE: usize = 8;

macro_rules! scenarios {
    ($($stores:expr => [$($module:ident::$name:ident),* $(,)?],)*) => {
        [$($((concat!(stringify!($module), "::", stringify!($name)), $module::$name as fn(Store), &$stores[..]),)*)*]
    };
}

fn main() -> ExitCode {
    if std::env::var_os(program::NAME).is_some() {
        return program::main();
    }
    let scenarios = scenarios! {
        Store::ALL => [
            leases::a_run_ten_leases_long_stays_with_a_healthy_or_draining_node,
            leases::a_frozen_node_loses_its_run_and_its_result_is_refused,
            leases::nodes_frozen_at_any_moment_lose_and_double_nothing,
            leases::check_ins_go_on_while_jobs_hog_the_runtime,
            crashes::repeated_kills_lose_and_double_nothing,
            crashes::a_job_with_three_triggers_never_overlaps,
            crashes::an_at_most_once_run_is_lost_and_never_repeated,
            crashes::a_run_that_kills_its_node_is_recovered_three_times,
            crashes::a_run_cut_by_a_shutdown_is_recovered,
            clocks::nodes_in_different_zones_agree_on_every_slot,
            deploys::an_old_release_leaves_the_new_job_alone_even_when_it_restarts,
            deploys::a_rollback_retires_the_new_jobs_and_a_second_deploy_restores_them,
            deploys::an_old_release_alone_rolls_back_a_killed_new_one,
            deploys::two_applications_leave_each_other_alone,
            restarts::a_nightly_slot_is_caught_up_once,
            restarts::pauses_phases_retries_data_and_marks_survive,
            starts::nodes_start_together_on_an_empty_store_and_on_a_full_one,
            starts::a_fixed_id_is_refused_beside_a_live_holder_and_waits_out_a_dead_one,
            starts::a_newer_schema_is_refused_by_name,
            disks::results_are_kept_while_the_store_is_full,
        ],
        // SQLite has no server, network, password or clock of its own.
        Store::SERVERS => [
            outages::a_silent_network_is_ridden_out,
            outages::a_restart_and_a_crash_of_the_server_are_ridden_out,
            outages::a_node_that_is_slow_to_come_back_after_an_outage_keeps_its_run,
            outages::commits_whose_fate_is_unknown_lose_and_double_nothing,
            outages::a_node_that_vanishes_before_its_commit_blocks_nobody_for_good,
            leases::a_node_that_is_cut_off_starts_nothing_and_cancels_what_it_must,
            clocks::nodes_with_wrong_clocks_agree_on_every_slot,
            starts::a_wrong_password_is_a_clear_error,
        ],
        [Store::Sqlite] => [
            disks::a_locked_file_is_ridden_out,
            disks::a_corrupt_file_is_a_clear_error_and_is_left_alone,
        ],
        [Store::Redis] => [outages::a_server_that_comes_back_empty_is_filled_again],
    };
    let mut trials = Vec::new();
    for (name, scenario, stores) in scenarios {
        for &store in stores {
            let run = move || {
                scenario(store);
                Ok(())
            };
            let trial = Trial::test(format!("{store:?}::{name}").to_lowercase(), run);
            trials.push(trial.with_ignored_flag(store != Store::Sqlite));
        }
    }
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(SIDE_BY_SIDE);
    libtest_mimic::run(&arguments, trials).exit_code()
}
