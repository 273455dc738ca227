//! The series of one metric, which can tell cheaply which of them have changed.

use std::borrow::Cow;

/// How many of the latest changes are remembered. Past that, any series may have changed.
const RECENT: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
struct Row<T, const N: usize> {
    labels: [Cow<'static, str>; N],
    value: T,
    /// The number of the change that gave the row these labels.
    since: u64,
}

/// A value for each set of `N` labels.
#[derive(Clone, Debug)]
pub struct Table<T, const N: usize> {
    rows: Vec<Row<T, N>>,
    changes: u64,
    /// The places of the latest changes, each at its number modulo [`RECENT`].
    recent: [u32; RECENT],
}

/// A series that may have changed.
#[cfg(feature = "ffi")]
pub struct Change<'a, T, const N: usize> {
    /// Series are numbered from 0, in the order in which they were added.
    pub place: usize,
    pub labels: [&'a str; N],
    pub value: T,
    /// The series began after the change that was asked about. Another may have had its place before.
    pub is_new: bool,
}

impl<T, const N: usize> Default for Table<T, N> {
    fn default() -> Self {
        Self { rows: Vec::new(), changes: 0, recent: [0; RECENT] }
    }
}

/// The order of the changes does not count.
impl<T: Copy + Default + PartialEq, const N: usize> PartialEq for Table<T, N> {
    fn eq(&self, other: &Self) -> bool {
        self.series().eq(other.series())
    }
}

impl<T: Copy + Default + Eq, const N: usize> Eq for Table<T, N> {}

impl<T: Copy + Default, const N: usize> Table<T, N> {
    /// Adds a series at zero, and returns its place.
    pub fn add(&mut self, labels: [Cow<'static, str>; N]) -> usize {
        let place = self.rows.len();
        self.rows.push(Row { labels, value: T::default(), since: self.changes });
        self.note_change(place);
        place
    }

    /// Puts a new series, at zero, in the place of another.
    pub fn replace(&mut self, place: usize, labels: [Cow<'static, str>; N]) {
        self.rows[place] = Row { labels, value: T::default(), since: self.changes };
        self.note_change(place);
    }

    /// The value at `place`, for the caller to change.
    #[inline]
    pub fn at(&mut self, place: usize) -> &mut T {
        self.note_change(place);
        &mut self.rows[place].value
    }

    #[inline]
    fn note_change(&mut self, place: usize) {
        self.recent[self.changes as usize % RECENT] = place as u32;
        self.changes += 1;
    }

    pub fn length(&self) -> usize {
        self.rows.len()
    }

    pub fn labels(&self, place: usize) -> [&str; N] {
        self.rows[place].labels.each_ref().map(|label| &**label)
    }

    pub fn series(&self) -> impl Iterator<Item = ([&str; N], T)> {
        self.rows.iter().enumerate().map(|(place, row)| (self.labels(place), row.value))
    }

    /// How many changes there have been.
    #[cfg(feature = "ffi")]
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Every series that has changed since [`Table::changes`] was `changes`, each once, and perhaps others.
    #[cfg(feature = "ffi")]
    pub fn changed_since(&self, changes: u64) -> impl Iterator<Item = Change<'_, T, N>> {
        let is_remembered = self.changes - changes <= RECENT as u64;
        let (numbers, all) = if is_remembered { (changes..self.changes, 0..0) } else { (0..0, 0..self.rows.len()) };
        let place_of = |number: u64| self.recent[number as usize % RECENT] as usize;
        let is_first = move |number: &u64| (changes..*number).all(|earlier| place_of(earlier) != place_of(*number));
        numbers.filter(is_first).map(place_of).chain(all).map(move |place| {
            let row = &self.rows[place];
            Change { place, labels: self.labels(place), value: row.value, is_new: row.since >= changes }
        })
    }
}

impl<T: Copy + Default, const N: usize> FromIterator<[&'static str; N]> for Table<T, N> {
    fn from_iter<I: IntoIterator<Item = [&'static str; N]>>(all_labels: I) -> Self {
        let mut table = Self::default();
        for labels in all_labels {
            table.add(labels.map(Cow::Borrowed));
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_changed_is_listed_until_too_much_has() {
        let mut table: Table<u64, 1> = [["a"], ["b"], ["c"]].into_iter().collect();
        let listed = |table: &Table<u64, 1>, since| {
            Vec::from_iter(table.changed_since(since).map(|change| (change.place, change.value, change.is_new)))
        };
        assert_eq!(listed(&table, 0), [(0, 0, true), (1, 0, true), (2, 0, true)]);
        let start = table.changes();
        assert_eq!(listed(&table, start), []);
        *table.at(1) += 1;
        *table.at(1) += 1;
        table.replace(2, ["d".into()]);
        assert_eq!(listed(&table, start), [(1, 2, false), (2, 0, true)]);
        (0..RECENT).for_each(|_| *table.at(1) += 1);
        assert_eq!(listed(&table, start), [(0, 0, false), (1, 34, false), (2, 0, true)]);
    }
}
