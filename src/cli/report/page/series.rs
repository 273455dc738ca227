//! Counts over time, in steps that can be widened. The content does not depend on the order of adding.

use klog_filter::facts::Span;

/// The first steps, in seconds. Each is a multiple of the one before, so a view between round times is counted exactly.
const STEPS: [i64; 11] = [1, 5, 10, 30, 60, 300, 600, 1800, 3600, 21_600, 86_400];

/// The width of a series' cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step(usize);

impl Step {
    pub fn wider(self) -> Self {
        Self(self.0 + 1)
    }

    pub fn seconds(self) -> i64 {
        let last = STEPS.len() - 1;
        STEPS[self.0.min(last)] << self.0.saturating_sub(last).min(40)
    }
}

/// What a cell has beside its count.
pub trait Sums: Copy {
    fn add(&mut self, more: Self);
    fn numbers(&self) -> impl Iterator<Item = i64>;
}

impl Sums for () {
    fn add(&mut self, _: Self) {}

    fn numbers(&self) -> impl Iterator<Item = i64> {
        std::iter::empty()
    }
}

/// The entries of one step.
#[derive(Clone, Copy, Debug)]
pub struct Cell<S> {
    /// The Unix seconds of the first and the last, however wide the step is. Both are 0 for entries without a time.
    from: i64,
    to: i64,
    count: u64,
    sums: S,
}

impl<S> Cell<S> {
    pub fn new(span: Option<Span>, count: u64, sums: S) -> Self {
        let Span { from, to } = span.unwrap_or_default();
        Self { from: from.div_euclid(1000), to: to.div_euclid(1000), count, sums }
    }

    /// Entries without a time never share a cell with others.
    fn number(&self, step: Step) -> Option<i64> {
        (self.from != 0).then(|| self.from.div_euclid(step.seconds()))
    }
}

/// Cells in the order of time. Its owner knows its step.
#[derive(Clone, Debug)]
pub struct Series<S>(Vec<Cell<S>>);

impl<S> Default for Series<S> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<S: Sums> Series<S> {
    pub fn cells(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, cell: Cell<S>, step: Step) {
        match self.0.binary_search_by_key(&cell.number(step), |own| own.number(step)) {
            Ok(at) => {
                let own = &mut self.0[at];
                own.from = own.from.min(cell.from);
                own.to = own.to.max(cell.to);
                own.count = own.count.saturating_add(cell.count);
                own.sums.add(cell.sums);
            }
            Err(at) => self.0.insert(at, cell),
        }
    }

    /// `other` must not have a wider step.
    pub fn merge(&mut self, other: Self, step: Step) {
        other.0.into_iter().for_each(|cell| self.add(cell, step));
    }

    pub fn widen(&mut self, step: Step) {
        let narrow = std::mem::take(self);
        self.merge(narrow, step);
    }

    /// Widens `step` until at most `cells` are left. That must be three or more.
    pub fn limit(&mut self, cells: usize, step: &mut Step) {
        while self.cells() > cells {
            *step = step.wider();
            self.widen(*step);
        }
    }

    /// The last second before `time` that is known to have an entry. Both are in Unix milliseconds.
    pub fn last_before(&self, time: i64) -> Option<i64> {
        let second = time.div_euclid(1000);
        let cell = self.0[..self.0.partition_point(|cell| cell.from < second)].last()?;
        Some(1000 * if cell.to < second { cell.to } else { cell.from })
    }

    /// For each cell: the seconds since the start of the one before, its length, its count and its sums.
    pub fn numbers(&self) -> Vec<i64> {
        let mut numbers = Vec::new();
        let mut previous = 0;
        for cell in &self.0 {
            numbers.extend([cell.from - previous, cell.to - cell.from, cell.count.try_into().unwrap_or(i64::MAX)]);
            numbers.extend(cell.sums.numbers());
            previous = cell.from;
        }
        numbers
    }
}
