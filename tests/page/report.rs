//! Runs `report --html`.

use crate::support::process::output;
use std::path::Path;
use std::process::Command;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_klog-filter");

pub fn command() -> Command {
    let mut command = Command::new(PROGRAM);
    command.args(["report", "--html"]);
    command
}

pub fn page(logs: &Path, flags: &[&str]) -> String {
    let page = output(command().args(flags).arg(logs));
    assert!(page.len() < 5_000_000, "{} bytes", page.len());
    page
}

/// The page of one log.
pub fn page_of(text: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.log");
    std::fs::write(&path, text).unwrap();
    page(&path, &[])
}
