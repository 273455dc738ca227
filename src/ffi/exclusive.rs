//! A lock that tells a nested caller so, instead of blocking it for ever.
//!
//! The host calls the filter again from inside a delivery, on the same thread.

use parking_lot::ReentrantMutex;
use std::cell::RefCell;

pub struct Exclusive<T>(ReentrantMutex<RefCell<T>>);

impl<T> Exclusive<T> {
    pub fn new(value: T) -> Self {
        Self(ReentrantMutex::new(RefCell::new(value)))
    }

    /// Waits while another thread has the value. `None` if this thread has it already.
    #[inline]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        Some(work(&mut *self.0.lock().try_borrow_mut().ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nested_call_is_refused_and_a_panic_frees_the_value() {
        let lock = Exclusive::new(1);
        assert_eq!(lock.with(|_| lock.with(|value| *value)), Some(None));
        assert!(super::super::guard::guard(|| lock.with(|_| panic!("on purpose"))).is_none());
        assert_eq!(lock.with(|value| *value), Some(1));
    }
}
