//! Warnings and errors by message, text and time, in bounded space.
//!
//! A message is the entries of one process with one fingerprint. Each has the same allowance of bytes for its texts, and
//! again for its times. So a loud message loses detail, and a rare one keeps all of it. Every limit tests a size that
//! only grows as entries are added, so the content does not depend on their order.

use super::lanes::Writer;
use super::series::{Cell, Series, Step};
use super::wording::{Text, Wording};
use crate::cli::report::seen::{MAX_NAME, Seen};
use crate::cli::terminal::{fit, printable};
use foldhash::HashMap;
use klog_filter::event::Kind;
use klog_filter::facts;
use std::collections::hash_map::Entry;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The bytes that all messages share, and the least and the most that one is allowed.
const BUDGET: usize = 2 << 20;
const MIN_ALLOWANCE: usize = 1 << 10;
const MAX_ALLOWANCE: usize = 256 << 10;
const MAX_MESSAGES: usize = 4096;
/// About what a cell, and a variant without its text, take in the page.
const CELL_BYTES: usize = 8;
const VARIANT_BYTES: usize = 80;
/// Each folding halves the messages that keep their fingerprint. After this many none does, and writers are folded.
const FINGERPRINT_FOLDS: u32 = 16;
/// Texts are kept apart at the price of steps up to this wide, in seconds.
const FINE_STEP: i64 = 60;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub writer: Writer,
    /// Empty for a warning.
    pub class: String,
    pub is_audit: bool,
    /// `None` for all the messages that found no room.
    pub fingerprint: Option<u64>,
}

impl Key {
    /// Hashes decide what is folded, since they do not depend on what was read first.
    fn folded(mut self, folds: u32) -> Self {
        self.fingerprint = self.fingerprint.filter(|own| folds < FINGERPRINT_FOLDS && own.trailing_zeros() >= folds);
        if folds > FINGERPRINT_FOLDS && self.writer.hash().trailing_zeros() < folds - FINGERPRINT_FOLDS {
            self.writer = Writer::others();
            self.class = if self.class.is_empty() { "" } else { "other" }.into();
        }
        self
    }
}

/// Entries of a message that are counted together.
pub struct Variant {
    pub wording: Wording,
    /// Empty if they have none, or not all the same.
    pub client: String,
    pub series: Series<()>,
}

impl Variant {
    /// The page has a variant of differing texts twice: as their shared words, and as an example.
    fn bytes(&self, copies: usize) -> usize {
        VARIANT_BYTES + copies * self.wording.longest
    }
}

/// All the entries of a message, divided in one way.
#[derive(Default)]
struct Division {
    variants: HashMap<u64, Variant>,
    /// How often a text is charged.
    copies: usize,
    step: Step,
    text_bytes: usize,
    cells: usize,
}

impl Division {
    fn add(&mut self, id: u64, text: &Text, client: &str, cell: Cell<()>) {
        let variant = self.variants.entry(id).or_insert_with(|| {
            let variant = Variant { wording: Wording::new(text), client: client.into(), series: Series::default() };
            self.text_bytes += variant.bytes(self.copies);
            variant
        });
        self.text_bytes -= variant.bytes(self.copies);
        self.cells -= variant.series.cells();
        variant.wording.add(text);
        variant.series.add(cell, self.step);
        if variant.client != client {
            variant.client.clear();
        }
        self.text_bytes += variant.bytes(self.copies);
        self.cells += variant.series.cells();
    }

    fn merge(&mut self, mut other: Self) {
        let step = self.step.max(other.step);
        self.widen(step);
        other.widen(step);
        for (id, variant) in other.variants {
            match self.variants.entry(id) {
                Entry::Occupied(own) => {
                    let own = own.into_mut();
                    own.wording.merge(variant.wording);
                    own.series.merge(variant.series, step);
                    if own.client != variant.client {
                        own.client.clear();
                    }
                }
                Entry::Vacant(place) => _ = place.insert(variant),
            }
        }
        self.text_bytes = self.variants.values().map(|variant| variant.bytes(self.copies)).sum();
        self.cells = self.variants.values().map(|variant| variant.series.cells()).sum();
    }

    fn widen(&mut self, step: Step) {
        if step > self.step {
            self.step = step;
            self.variants.values_mut().for_each(|variant| variant.series.widen(step));
            self.cells = self.variants.values().map(|variant| variant.series.cells()).sum();
        }
    }

    fn fit_cells(&mut self, allowance: usize) {
        while self.cells * CELL_BYTES > allowance {
            self.widen(self.step.wider());
        }
    }
}

/// A message is counted in three ways at once. One that takes too much text is given up.
struct Message {
    by_text: Option<Division>,
    /// By client and webhook.
    by_name: Option<Division>,
    undivided: Division,
}

impl Message {
    fn new() -> Self {
        let division = |copies| Division { copies, ..Division::default() };
        Self { by_text: Some(division(1)), by_name: Some(division(2)), undivided: division(2) }
    }

    fn merge(&mut self, other: Self) {
        for (own, more) in [(&mut self.by_text, other.by_text), (&mut self.by_name, other.by_name)] {
            match own.as_mut().zip(more) {
                Some((own, more)) => own.merge(more),
                None => *own = None,
            }
        }
        self.undivided.merge(other.undivided);
    }

    fn fit(&mut self, allowance: usize) {
        for division in [&mut self.by_text, &mut self.by_name] {
            division.take_if(|division| division.text_bytes > allowance);
            division.iter_mut().for_each(|division| division.fit_cells(allowance));
        }
        self.undivided.fit_cells(allowance);
    }

    /// Its part of the budget. Once it has lost detail, that is its whole allowance.
    fn charge(&self, allowance: usize) -> usize {
        let exact = self.by_text.as_ref().filter(|division| division.step == Step::default());
        exact.map_or(allowance, |division| division.text_bytes.max(division.cells * CELL_BYTES))
    }

    fn best(&self) -> &Division {
        let widest = self.undivided.step.wider().seconds().max(FINE_STEP);
        let by_text = self.by_text.as_ref().filter(|division| division.step.seconds() <= widest);
        by_text.or(self.by_name.as_ref()).or(self.by_text.as_ref()).unwrap_or(&self.undivided)
    }
}

pub struct Messages {
    messages: HashMap<Key, Message>,
    budget: usize,
    capacity: usize,
    allowance: usize,
    charged: usize,
    folds: u32,
    /// The entries that came as counts, each count with one text for all.
    pub collapsed: u64,
}

impl Default for Messages {
    fn default() -> Self {
        Self {
            messages: HashMap::default(),
            budget: BUDGET,
            capacity: MAX_MESSAGES,
            allowance: MAX_ALLOWANCE,
            charged: 0,
            folds: 0,
            collapsed: 0,
        }
    }
}

impl Messages {
    pub fn add(&mut self, seen: &Seen) {
        let event = seen.event;
        let is_audit = event.kind == Kind::Audit;
        if !facts::is_failure(event) && (event.fingerprint.is_none() || event.echo || is_audit) {
            return;
        }
        if seen.count() > 1 {
            self.collapsed = self.collapsed.saturating_add(seen.count());
        }
        let class = fit(event.error_class, MAX_NAME);
        let key = Key { writer: Writer::of(event), class, is_audit, fingerprint: event.fingerprint.or(Some(0)) };
        let text = Text::new(&printable(&facts::line(event).text));
        let client = fit(facts::client(event), MAX_NAME);
        let name_id = xxh3_64_with_seed(event.webhook.as_bytes(), xxh3_64(client.as_bytes()));
        let text_id = xxh3_64_with_seed(text.line.as_bytes(), name_id);
        let cell = Cell::new(seen.span, seen.count(), ());

        let message = self.messages.entry(key.folded(self.folds)).or_insert_with(Message::new);
        self.charged -= message.charge(self.allowance);
        message.by_text.iter_mut().for_each(|division| division.add(text_id, &text, &client, cell));
        message.by_name.iter_mut().for_each(|division| division.add(name_id, &text, &client, cell));
        message.undivided.add(0, &text, &client, cell);
        message.fit(self.allowance);
        self.charged += message.charge(self.allowance);
        self.fit();
    }

    /// Makes do with half the space.
    pub fn halve(&mut self) {
        self.budget /= 2;
        self.capacity /= 2;
        self.fit();
    }

    fn fit(&mut self) {
        while self.messages.len() > self.capacity {
            self.folds += 1;
            for (key, message) in std::mem::take(&mut self.messages) {
                match self.messages.entry(key.folded(self.folds)) {
                    Entry::Occupied(own) => own.into_mut().merge(message),
                    Entry::Vacant(place) => _ = place.insert(message),
                }
            }
            // Folding lowers the charge, and the allowance must not depend on how high that had been.
            self.allow(MIN_ALLOWANCE);
        }
        while self.charged > self.budget && self.allowance > MIN_ALLOWANCE {
            self.allow(self.allowance / 2);
        }
    }

    fn allow(&mut self, allowance: usize) {
        self.allowance = allowance;
        self.messages.values_mut().for_each(|message| message.fit(allowance));
        self.charged = self.messages.values().map(|message| message.charge(allowance)).sum();
    }

    /// Every entry is in one of these. They are in a fixed order.
    pub fn variants(&self) -> Vec<(&Key, &Variant)> {
        let mut variants = Vec::new();
        for (key, message) in &self.messages {
            variants.extend(message.best().variants.iter().map(|(id, variant)| (key, *id, variant)));
        }
        variants.sort_unstable_by_key(|(key, id, _)| (*key, *id));
        variants.into_iter().map(|(key, _, variant)| (key, variant)).collect()
    }
}
