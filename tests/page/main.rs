//! The report's page, in a real browser.

#[path = "../support/mod.rs"]
mod support;

#[allow(dead_code, reason = "the tests of stores use the rest")]
#[path = "../store/stand_in.rs"]
mod stand_in;

mod browser;
mod counts;
mod coverage;
mod incidents;
mod layout;
mod logs;
mod navigation;
mod report;
mod sameness;

use browser::Browser;
use serde_json::json;
use support::fluent_bit::trial;
use support::process::on_path;

/// Functions with their names.
macro_rules! cases {
    ($($case:path),* $(,)?) => { [$((stringify!($case), $case as fn(&Browser))),*] };
}

fn main() -> std::process::ExitCode {
    let cases = cases![
        counts::each_users_failures_are_those_in_the_audit_logs,
        counts::a_search_finds_a_user_among_entries_of_one_message,
        counts::merged_wordings_show_only_the_words_that_they_share,
        counts::where_the_time_went_follows_the_view,
        counts::a_requests_rows_add_up_to_its_latency,
        counts::a_week_is_counted_exactly_or_says_by_how_much_it_is_not,
        counts::requests_of_too_many_clients_are_counted_as_others,
        counts::no_entry_is_lost_among_too_many_messages,
        coverage::a_filter_is_named_and_nothing_claims_the_whole_input,
        coverage::an_input_that_breaks_off_is_named,
        coverage::a_cut_table_says_so,
        coverage::a_healthy_log_has_no_slow_request,
        coverage::an_empty_log_has_no_timeline,
        coverage::entries_without_a_time_are_listed_and_not_drawn,
        coverage::a_store_is_asked_for_its_clients_and_named,
        coverage::log_text_stays_text,
        incidents::the_worst_is_first_with_its_node_its_words_and_its_advice,
        incidents::long_evidence_is_whole_and_searchable,
        incidents::an_incidents_own_errors_come_before_the_chronic_ones,
        incidents::a_dead_process_is_drawn_as_down_under_its_node,
        incidents::a_killed_process_is_not_drawn_as_running_after_its_last_entry,
        incidents::bars_grow_with_their_counts_and_classes_have_their_own_colours,
        incidents::clusters_do_not_mix,
        navigation::the_view_survives_a_reload_and_back_undoes_a_step,
        navigation::an_address_that_makes_no_sense_shows_everything,
        navigation::the_mouse_zooms_and_filters,
        navigation::it_works_by_keyboard,
        layout::it_fits_a_phone,
        layout::paper_has_the_bars_and_the_evidence,
        layout::it_follows_dark_mode,
    ];
    let in_browser = cases.map(|(name, case)| {
        trial(name.into(), browser::missing(), move || {
            let browser = Browser::start();
            case(&browser);
            assert_eq!(browser.complaints(), json!([]));
            assert_eq!(browser.value("performance.getEntriesByType('resource')"), json!([]));
        })
    });
    let no_taskset = on_path("taskset").is_none().then(|| "taskset".into());
    let others = [
        trial("sameness::threads_do_not_change_the_page".into(), no_taskset, sameness::threads),
        trial("sameness::the_order_of_lines_does_not_change_the_page".into(), None, sameness::order),
    ];
    let mut arguments = libtest_mimic::Arguments::from_args();
    arguments.test_threads = Some(1);
    libtest_mimic::run(&arguments, in_browser.into_iter().chain(others).collect()).exit_code()
}
