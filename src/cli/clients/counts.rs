//! A table of counts with a fixed number of rows. When it is full, the least frequent half is evicted.

use foldhash::HashMap;

/// A longer name is cut.
const MAX_NAME: usize = 256;
/// Separates the names in a key. It is replaced in the names themselves.
const SEPARATOR: char = '\0';

/// The counts of one row.
pub trait Row: Default {
    /// Rows with a lower weight are evicted first.
    fn weight(&self) -> u64;
}

/// Rows by `N` names each.
pub struct Counts<const N: usize, R> {
    rows: HashMap<Box<str>, R>,
    capacity: usize,
    /// The total weight of the evicted rows.
    pub evicted: u64,
    key: String,
}

impl<const N: usize, R: Row> Counts<N, R> {
    pub fn new(capacity: usize) -> Self {
        Self { rows: HashMap::default(), capacity, evicted: 0, key: String::new() }
    }

    /// Changes the row with these names, which is added if it is new.
    pub fn update(&mut self, names: [&str; N], change: impl FnOnce(&mut R)) {
        self.key.clear();
        for name in names {
            let end = (0..=name.len().min(MAX_NAME)).rfind(|end| name.is_char_boundary(*end)).unwrap_or(0);
            match &name[..end] {
                name if name.contains(SEPARATOR) => self.key.push_str(&name.replace(SEPARATOR, " ")),
                name => self.key.push_str(name),
            }
            self.key.push(SEPARATOR);
        }
        if let Some(row) = self.rows.get_mut(self.key.as_str()) {
            return change(row);
        }
        if self.rows.len() >= self.capacity {
            self.evict();
        }
        change(self.rows.entry(self.key.as_str().into()).or_default());
    }

    fn evict(&mut self) {
        let mut rows: Vec<_> = self.rows.drain().collect();
        let kept = rows.len() / 2;
        rows.select_nth_unstable_by(kept, |(a, first), (b, second)| {
            second.weight().cmp(&first.weight()).then(a.cmp(b))
        });
        self.evicted = rows.drain(kept..).fold(self.evicted, |sum, (_, row)| sum.saturating_add(row.weight()));
        self.rows.extend(rows);
    }

    /// Every row, in the order of the names.
    pub fn sorted(&self) -> Vec<([&str; N], &R)> {
        let mut rows: Vec<_> = self.rows.iter().map(|(key, row)| (names_in(key), row)).collect();
        rows.sort_unstable_by_key(|(names, _)| *names);
        rows
    }
}

fn names_in<const N: usize>(key: &str) -> [&str; N] {
    let mut names = key.split(SEPARATOR);
    std::array::from_fn(|_| names.next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Row for u64 {
        fn weight(&self) -> u64 {
            *self
        }
    }

    #[test]
    fn a_frequent_row_outlasts_any_number_of_rare_ones_and_no_count_is_lost() {
        let mut counts = Counts::<2, u64>::new(16);
        for number in 0..1000 {
            counts.update(["rare", &number.to_string()], |count| *count += 1);
            counts.update(["frequent", "a\0b"], |count| *count += u64::from(number >= 500) * 2);
        }
        let rows = counts.sorted();
        assert_eq!(rows[0], (["frequent", "a b"], &1000));
        assert!(rows.len() <= 16);
        assert_eq!(rows.iter().map(|(_, count)| **count).sum::<u64>() + counts.evicted, 2000);
    }
}
