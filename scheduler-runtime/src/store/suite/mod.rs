//! The contract as tests: what every [`Store`](super::Store) must pass.
//!
//! [`store_suite!`](crate::store_suite) makes a `#[test]` of each of the [`cases`]. They allow for stores that lock as
//! well as for those that find conflicts at the commit.
//!
//! ```
//! mod my_store {
//!     use scheduler_runtime::store::suite::Scratch;
//!
//!     scheduler_runtime::store_suite!(Scratch::at("mystore://127.0.0.1:4000"));
//! }
//! ```

pub mod cases;
mod handle;
mod samples;
mod scratch;

pub use scratch::Scratch;

/// Makes a `#[test]` of each case of the [contract suite](crate::store::suite), in the module where it is called.
///
/// The expression is evaluated once for each, and gives a fresh [`Scratch`]. A store whose transactions run side by
/// side, rather than one at a time, adds `, side_by_side` for the cases that check that they do. Attributes after
/// that, such as `, #[ignore]`, go on every test.
#[macro_export]
macro_rules! store_suite {
    (@cases $attributes:tt $scratch:expr; $($case:ident)*) => {
        $($crate::store_suite!(@case $attributes $scratch; $case);)*
    };
    (@case [$(#[$attribute:meta])*] $scratch:expr; $case:ident) => {
        #[test]
        $(#[$attribute])*
        fn $case() {
            $crate::store::suite::Scratch::run($scratch, $crate::store::suite::cases::$case);
        }
    };
    ($scratch:expr, side_by_side $(, #[$attribute:meta])*) => {
        $crate::store_suite!($scratch $(, #[$attribute])*);
        $crate::store_suite!(@cases [$(#[$attribute])*] $scratch;
            a_reshape_holds_up_no_firing
            a_claim_passes_over_another
            a_look_locks_nothing
            edits_go_on_at_once
        );
    };
    ($scratch:expr $(, #[$attribute:meta])*) => {
        $crate::store_suite!(@cases [$(#[$attribute])*] $scratch;
            a_new_store_is_empty
            jobs_keep_every_field
            rows_keep_every_field
            runs_keep_every_field
            documents_are_kept_whole
            keys_are_compared_as_bytes
            clusters_see_nothing_of_each_other
            state_outlives_a_handle
            handles_open_together
            large_batches_work

            selections_find_jobs
            selections_find_rows
            tags_find_rows
            selections_find_runs
            replacing_a_row_moves_it
            advancing_a_row_keeps_its_lane_and_tags
            deleting_a_job_keeps_its_runs_and_history
            only_unused_transient_jobs_are_collected
            a_failed_commit_writes_nothing

            lanes_show_their_earliest_row
            due_rows_come_earliest_first
            held_rows_are_never_due
            rows_left_alone_stay_due
            gates_admit_up_to_their_limit
            the_first_full_gate_refuses
            gates_count_runs_admitted_without_a_limit
            pinned_runs_count_apart
            a_release_says_what_was_there
            a_release_wakes_one_row_at_each_gate
            rows_wake_by_priority_then_time
            wakes_reach_the_gates_that_they_name
            editing_a_parked_row_takes_it_from_its_gate
            fences_grow
            dropping_a_transaction_undoes_it
            dropping_a_future_harms_nothing
            commits_are_announced

            a_crowd_ends_in_any_order
            a_crowd_fills_its_gates
            the_jobs_of_a_crowd_are_collected
            a_crowd_is_inherited
            a_crowd_breaks_up_under_other_transactions
            crowds_never_overlap

            nodes_join_check_in_and_leave
            a_dead_node_can_do_nothing
            a_burial_needs_the_last_check_in
            interrupts_reach_the_holder
            runs_are_inherited

            jobs_are_listed_in_pages
            job_lists_are_filtered
            rows_are_listed_in_pages
            row_lists_are_filtered
            rows_are_listed_by_due_time
            the_census_counts

            history_keeps_every_field
            history_is_listed_in_pages
            history_is_filtered
            old_history_is_pruned
            surplus_history_is_pruned
            activity_is_counted_by_the_minute

            concurrent_claims_take_each_row_once
            concurrent_claims_never_overfill_a_gate
            overlapping_claims_share_one_place
            a_release_never_misses_a_row_being_parked
            a_park_never_misses_a_release_under_way
            a_run_is_released_once
            a_claim_never_runs_with_stale_job_data
            an_edit_and_a_claim_never_undo_each_other
            concurrent_edits_lose_no_update
            a_large_edit_gets_through_while_rows_fire
            a_burial_comes_after_a_claim_or_stops_it
            a_burial_and_a_check_in_never_both_succeed
            a_job_is_never_collected_from_under_a_new_row
            the_last_of_two_releases_collects_the_job
            a_deleted_job_leaves_no_row_behind
            one_of_two_inserts_wins
            a_reshape_excludes_edits_and_reshapes
        );
    };
}
