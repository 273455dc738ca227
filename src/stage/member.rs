//! Gives etcd's entries the id of the member that logs them, which only some of them state.

use super::per_stream::PerStream;
use super::traits::{Context, Flow, Parsed, Stage};
use crate::event::LogFormat;
use crate::merge::StreamId;

/// An id is 64 bits in hexadecimal.
const MAX_ID: usize = 16;

/// The last id that each stream stated.
#[derive(Debug, Default)]
pub struct Member(PerStream<String>);

impl Stage for Member {
    #[inline]
    fn event<'a>(&mut self, Parsed { event, .. }: &mut Parsed<'a, '_>, cx: &Context<'a>) -> Flow {
        if let (LogFormat::Etcd, Some(stream)) = (event.format, cx.writer.stream)
            && cx.config.needs.member
        {
            let known = self.0.get(stream);
            if event.member.is_empty() && !event.is_etcd_client() {
                event.member = cx.arena.alloc_str(known);
            } else if (1..=MAX_ID).contains(&event.member.len()) && event.member != known {
                event.member.clone_into(known);
            }
        }
        Flow::Forward
    }

    fn forget(&mut self, stream: StreamId) {
        self.0.forget(stream);
    }
}
