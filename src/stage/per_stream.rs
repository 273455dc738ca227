//! A value for each stream.

use crate::merge::StreamId;

/// Streams have small ids, so this is a list.
#[derive(Debug, Default)]
pub struct PerStream<T>(Vec<T>);

impl<T: Default> PerStream<T> {
    #[inline]
    pub fn get(&mut self, stream: StreamId) -> &mut T {
        if stream >= self.0.len() {
            self.0.resize_with(stream + 1, T::default);
        }
        &mut self.0[stream]
    }

    pub fn forget(&mut self, stream: StreamId) {
        if let Some(value) = self.0.get_mut(stream) {
            *value = T::default();
        }
    }
}
