//! What reading an entry needs to know of the stream's earlier ones.

use crate::component::Component;
use crate::enrich::Lead;
use crate::format::History;
use crate::merge::StreamKey;
use std::collections::VecDeque;

/// How many of a stream's traces that left in part are remembered, so that their later parts can repeat their fields.
const MAX_TRACES: usize = 64;

#[derive(Debug, Default)]
pub struct Memory {
    pub history: History,
    /// The program that the stream's key names.
    pub component: Component,
    /// Of the last entry that left in part and is no trace.
    plain_lead: Lead,
    /// By the trace's id, oldest first.
    trace_leads: VecDeque<(u64, Lead)>,
}

impl Memory {
    /// Where the fields of an entry's first part are kept.
    pub fn lead(&mut self, trace_id: Option<u64>) -> &mut Lead {
        let Some(id) = trace_id else { return &mut self.plain_lead };
        let place = self.trace_leads.iter().rposition(|(known, _)| *known == id).unwrap_or_else(|| {
            if self.trace_leads.len() == MAX_TRACES {
                self.trace_leads.pop_front();
            }
            self.trace_leads.push_back((id, Lead::default()));
            self.trace_leads.len() - 1
        });
        &mut self.trace_leads[place].1
    }
}

/// The memory of each stream, by its id.
#[derive(Debug, Default)]
pub struct Memories {
    streams: Vec<Option<Memory>>,
    /// The last writer that had no stream, and the program that its key names.
    last_other: (Vec<u8>, Component),
}

impl Memories {
    #[inline]
    pub fn of(&mut self, stream: StreamKey) -> &mut Memory {
        if self.streams.get(stream.id).is_none_or(Option::is_none) {
            self.create(stream);
        }
        self.streams[stream.id].as_mut().expect("it has been created")
    }

    #[cold]
    fn create(&mut self, stream: StreamKey) {
        self.streams.resize_with(self.streams.len().max(stream.id + 1), || None);
        self.streams[stream.id] = Some(Memory { component: Component::in_name(stream.bytes), ..Memory::default() });
    }

    /// The program that the key of a writer with no stream names.
    #[inline]
    pub fn component(&mut self, key: &[u8]) -> Component {
        if self.last_other.0 != key {
            self.last_other = (key.into(), Component::in_name(key));
        }
        self.last_other.1
    }

    pub fn forget(&mut self, stream: usize) {
        self.streams.get_mut(stream).and_then(Option::take);
    }
}
