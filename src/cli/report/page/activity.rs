//! When each process logged anything. A process that is killed logs no end, but it ran until its last entry.

use super::lanes::Writer;
use super::series::{Cell, Series, Step};
use crate::cli::report::seen::Seen;
use foldhash::HashMap;

/// With more writers, nothing is kept. Which ones had room would depend on the order of reading.
const MAX_WRITERS: usize = 256;
const MAX_CELLS: usize = 1024;

#[derive(Default)]
pub struct Activity {
    writers: HashMap<u64, (Writer, Step, Series<()>)>,
    has_overflowed: bool,
}

impl Activity {
    pub fn add(&mut self, seen: &Seen) {
        if self.has_overflowed {
            return;
        }
        let new = || (Writer::of(seen.event), Step::default(), Series::default());
        let (_, step, series) = self.writers.entry(Writer::id_of(seen.event)).or_insert_with(new);
        series.add(Cell::new(seen.span, 1, ()), *step);
        series.limit(MAX_CELLS, step);
        if self.writers.len() > MAX_WRITERS {
            *self = Self { has_overflowed: true, ..Self::default() };
        }
    }

    pub fn series(&self) -> impl Iterator<Item = (&Writer, &Series<()>)> {
        self.writers.values().map(|(writer, _, series)| (writer, series))
    }
}
