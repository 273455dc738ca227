//! Values by time, in bounded space. The newest keep their resolution, and older ones share wider buckets.
//!
//! Buckets are aligned to powers of two, and a tier always holds the newest buckets that reach it. So the content
//! depends only on what was added and on the capacity, and not on the order.

use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const TIERS: usize = 4;
/// A tier's buckets are two to the power of this times as wide as those of the tier before.
const TIER_SHIFT: u32 = 4;

/// A value that can take in another of the same bucket. The order must not matter.
pub trait Combine {
    /// The first tier's buckets are two to the power of this many milliseconds wide.
    const SHIFT: u32;

    fn combine(&mut self, other: Self);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeline<T> {
    /// Each holds values by the number of their bucket, in rising order.
    tiers: [VecDeque<(i64, T)>; TIERS],
    /// How often the last tier's buckets have been doubled. It has nowhere to move its oldest to.
    doublings: u32,
}

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Self { tiers: Default::default(), doublings: 0 }
    }
}

impl<T: Combine> Timeline<T> {
    /// The value in the narrowest bucket for `time`.
    pub fn get(&self, time: i64) -> Option<&T> {
        let tier = &self.tiers[0];
        find(tier, time >> T::SHIFT).ok().map(|at| &tier[at].1)
    }

    /// `capacity` is the most buckets in each tier, and at least 2.
    pub fn add(&mut self, time: i64, value: T, capacity: usize) {
        insert(&mut self.tiers[0], time >> T::SHIFT, value);
        if self.tiers[0].len() > capacity {
            self.trim(capacity);
        }
    }

    pub fn merge(&mut self, mut other: Self, capacity: usize) {
        self.double_to(other.doublings);
        other.double_to(self.doublings);
        for (own, more) in self.tiers.iter_mut().zip(other.tiers) {
            more.into_iter().for_each(|(bucket, value)| insert(own, bucket, value));
        }
        self.trim(capacity);
    }

    /// Moves the oldest buckets of each tier on to the next, until none has more than `capacity`.
    pub fn trim(&mut self, capacity: usize) {
        for tier in 0..TIERS - 1 {
            let shift = TIER_SHIFT + if tier + 2 == TIERS { self.doublings } else { 0 };
            while self.tiers[tier].len() > capacity
                && let Some((bucket, value)) = self.tiers[tier].pop_front()
            {
                insert(&mut self.tiers[tier + 1], bucket >> shift.min(63), value);
            }
        }
        while self.tiers[TIERS - 1].len() > capacity {
            self.double_to(self.doublings + 1);
        }
        for tier in self.tiers.iter_mut().filter(|tier| tier.capacity() > 2 * capacity) {
            tier.shrink_to(capacity + 1);
        }
    }

    fn double_to(&mut self, doublings: u32) {
        if doublings > self.doublings {
            let shift = (doublings - self.doublings).min(63);
            let last = &mut self.tiers[TIERS - 1];
            std::mem::take(last).into_iter().for_each(|(bucket, value)| insert(last, bucket >> shift, value));
            self.doublings = doublings;
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.tiers.iter_mut().for_each(|tier| tier.retain(|(_, value)| keep(value)));
        if self.tiers[TIERS - 1].is_empty() {
            self.doublings = 0;
        }
    }

    /// The buckets that it is charged for. A tier that has been doubled counts as full, so adding never lowers this.
    pub fn charged(&self, capacity: usize) -> usize {
        let (last, others) = (&self.tiers[TIERS - 1], &self.tiers[..TIERS - 1]);
        others.iter().map(VecDeque::len).sum::<usize>() + if self.doublings > 0 { capacity } else { last.len() }
    }

    /// The newest value in the widest buckets.
    pub fn newest_coarse(&self) -> Option<&T> {
        self.tiers[TIERS - 1].back().map(|(_, value)| value)
    }

    /// From the oldest bucket to the newest.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.tiers.iter().rev().flatten().map(|(_, value)| value)
    }
}

fn find<T>(tier: &VecDeque<(i64, T)>, bucket: i64) -> Result<usize, usize> {
    match tier.back() {
        // Entries mostly come in the order of time.
        Some((last, _)) if *last == bucket => Ok(tier.len() - 1),
        Some((last, _)) if *last < bucket => Err(tier.len()),
        _ => tier.binary_search_by_key(&bucket, |(own, _)| *own),
    }
}

fn insert<T: Combine>(tier: &mut VecDeque<(i64, T)>, bucket: i64, value: T) {
    match find(tier, bucket) {
        Ok(at) => tier[at].1.combine(value),
        Err(at) => tier.insert(at, (bucket, value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    impl Combine for u64 {
        const SHIFT: u32 = 0;

        fn combine(&mut self, other: Self) {
            *self += other;
        }
    }

    fn of(times: &[i64], capacity: usize) -> Timeline<u64> {
        let mut timeline = Timeline::default();
        times.iter().for_each(|time| timeline.add(*time, 1, capacity));
        timeline
    }

    proptest! {
        #[test]
        fn neither_order_nor_merging_changes_the_content(times in prop::collection::vec(-999..400_000i64, 0..200), cut in 0..200usize) {
            let mut sorted = times.clone();
            sorted.sort_unstable();
            let want = of(&sorted, 4);
            prop_assert_eq!(want.values().sum::<u64>(), times.len() as u64);
            prop_assert!(want.charged(4) <= 16);
            prop_assert_eq!(&of(&times, 4), &want);
            let (first, second) = times.split_at(cut.min(times.len()));
            let mut merged = of(first, 16);
            merged.merge(of(second, 8), 4);
            prop_assert_eq!(merged, want);
        }
    }
}
