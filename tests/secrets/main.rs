//! A planted secret never comes out, and a log without one loses no word.

#[path = "../support/mod.rs"]
mod support;

mod cases;
#[cfg(feature = "cli")]
mod command;
mod engine;
mod properties;
mod records;
mod text;

use cases::Case;

/// Checks all that came of a case.
#[track_caller]
fn assert_no_leak(case: &Case, output: impl AsRef<[u8]>, circumstances: &str) {
    let output = output.as_ref();
    let shown = String::from_utf8_lossy(output);
    assert_eq!(cases::leak(output), None, "{} ({circumstances}):\n{shown}", case.name);
}

#[track_caller]
fn assert_words_kept(case: &Case, text: &str, circumstances: &str) {
    for words in &case.kept {
        assert!(text.contains(words), "{} ({circumstances}) lost {words:?}:\n{text}", case.name);
    }
}
