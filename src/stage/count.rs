//! Counts each entry once.

use super::traits::{Context, Flow, Parsed, Stage};
use crate::config::Config;
use crate::stats::Stats;

#[derive(Debug)]
pub struct Count(pub Stats);

impl Count {
    pub fn new(config: &Config) -> Self {
        Self(Stats::new(config.rules.classes()))
    }
}

impl Stage for Count {
    #[inline]
    fn event<'a>(&mut self, parsed: &mut Parsed<'a, '_>, cx: &Context<'a>) -> Flow {
        if parsed.is_new {
            self.0.count(parsed.event, parsed.class_index, cx.writer.component);
        }
        Flow::Forward
    }
}
