//! The engine reads no clock, so its hosts tell it the time.

use crate::event::Time;
use crate::record::Engine;

/// Tells the engine what time it is, if it has incidents that depend on that.
pub fn set_wall_clock(engine: &mut Engine) {
    if engine.pipeline().config().incidents.is_some() {
        engine.pipeline_mut().set_wall_clock(Time(jiff::Timestamp::now().as_microsecond()));
    }
}
