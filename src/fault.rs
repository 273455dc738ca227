//! Panics on demand, so that the guards can be tested. Without the `fault-injection` feature this is nothing.

/// Panics if `text` ends in `INJECT-PANIC:` and the name of this stage.
#[inline]
pub fn strike(text: &[u8], stage: &[u8]) {
    if cfg!(feature = "fault-injection")
        && text.strip_suffix(stage).is_some_and(|rest| rest.ends_with(b"INJECT-PANIC:"))
    {
        panic!("injected fault");
    }
}
