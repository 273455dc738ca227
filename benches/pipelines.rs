//! Whole pipelines in a real Fluent Bit: CPU time and peak memory of the process, in interleaved rounds.
//!
//! The arguments are logs to use in place of the mixed workload.
//!
//! | Variable | Default | Meaning |
//! |---|---|---|
//! | `BENCH_ROWS` | all | Names from `ROWS`, separated by commas |
//! | `BENCH_MB` | 50 | The size of each input |
//! | `BENCH_ROUNDS` | 5 | |
//! | `BENCH_OTHER` | none | Another checkout, after `make`. Its plugin and its configurations are measured beside ours. |

mod common;
#[path = "pipelines/filters.rs"]
mod filters;
#[path = "pipelines/setup.rs"]
mod setup;
#[path = "pipelines/shipped.rs"]
mod shipped;
#[path = "pipelines/store.rs"]
mod store;

use setup::Bench;

type Row = (&'static str, fn(&Bench));

const ROWS: &[Row] = &[
    ("opensearch", shipped::opensearch),
    ("loki", shipped::loki),
    ("opentelemetry", shipped::opentelemetry),
    ("audit", shipped::audit),
    ("live", shipped::live),
    ("fields", filters::fields),
    ("lengths", filters::lengths),
    ("json", filters::json),
    ("text", filters::text),
    ("calls", filters::calls),
];

fn main() {
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let names = || ROWS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(",");
    let chosen = std::env::var("BENCH_ROWS").ok().filter(|rows| !rows.is_empty()).unwrap_or_else(names);
    let find = |name: &str| ROWS.iter().find(|row| row.0 == name.trim());
    let Some(rows) = chosen.split(',').map(find).collect::<Option<Vec<_>>>() else {
        eprintln!("BENCH_ROWS is {chosen}, but the rows are {}.", names());
        std::process::exit(2);
    };
    let bench = Bench::from_environment();
    let Ok(version) = bench.host().arg("--version").output() else {
        eprintln!("No Fluent Bit is on PATH or in FLUENT_BIT, so the pipelines cannot be measured.");
        std::process::exit(1);
    };
    let version = String::from_utf8_lossy(&version.stdout);
    let version = version.lines().next().unwrap_or_default();
    println!("{version}, {} interleaved rounds: median (least to most)", bench.rounds);
    rows.iter().for_each(|(_, measure)| measure(&bench));
}
