//! Each type of field, written to a [`Visitor`] and read back from a stored record.

use super::names::{Bottleneck, Cause, Kind, LogFormat, Severity, TraceKind};
use super::time::Time;
use super::visitor::Visitor;
use bumpalo::Bump;
use serde_json::Value as Json;

/// The type of a field. `Form` tells apart the ways in which one Rust type is stored.
pub trait Value<'a, Form = ()>: Sized {
    fn write(&self, name: &'static str, visitor: &mut impl Visitor);

    /// `None` if the stored value has another type, or is a name that this release does not know.
    fn read(stored: &'a Json, arena: &'a Bump) -> Option<Self>;
}

/// A number that is stored as sixteen hexadecimal digits.
pub struct Hex;

/// Implements [`Value`] from an expression for each direction.
macro_rules! value {
    ($type:ty $(as $form:ty)?, |$this:ident, $name:ident, $visitor:ident| $write:expr, |$stored:ident, $arena:pat_param| $read:expr) => {
        impl<'a> Value<'a, ($($form,)?)> for $type {
            #[inline(always)]
            fn write(&self, $name: &'static str, $visitor: &mut impl Visitor) {
                let $this = *self;
                $write
            }

            fn read($stored: &'a Json, $arena: &'a Bump) -> Option<Self> {
                $read
            }
        }
    };
}

value!(&'a str, |text, name, visitor| visitor.text(name, text), |stored, _| stored.as_str());
value!(Option<u64>, |number, name, visitor| visitor.integer(name, number), |stored, _| stored.as_u64().map(Some));
value!(u32, |number, name, visitor| visitor.integer(name, Some(number.into())), |stored, _| {
    stored.as_u64()?.try_into().ok()
});
value!(Option<f64>, |number, name, visitor| visitor.float(name, number), |stored, _| stored.as_f64().map(Some));
value!(Option<bool>, |flag, name, visitor| visitor.flag(name, flag), |stored, _| stored.as_bool().map(Some));
value!(bool, |is_set, name, visitor| visitor.flag(name, is_set.then_some(true)), |stored, _| stored.as_bool());
value!(Option<Time>, |time, name, visitor| visitor.time(name, time), |stored, _| {
    stored.as_str()?.parse().ok().map(Some)
});
value!(Option<&'a Json>, |map, name, visitor| visitor.json(name, map), |stored, _| Some(Some(stored)));

value!(
    Option<u64> as Hex,
    |number, name, visitor| match number {
        Some(number) => visitor.text(name, str::from_utf8(&hex(number)).unwrap_or_default()),
        None => visitor.text(name, ""),
    },
    |stored, _| u64::from_str_radix(stored.as_str()?, 16).ok().map(Some)
);

value!(&'a [(&'a str, &'a str)], |pairs, name, visitor| visitor.pairs(name, pairs), |stored, arena| {
    let pairs = stored.as_object()?.iter().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)));
    Some(bumpalo::collections::Vec::from_iter_in(pairs, arena).into_bump_slice())
});

/// The value of a set whose name is stored.
fn named<T: Copy>(all: &[T], name: fn(T) -> &'static str, stored: &Json) -> Option<T> {
    all.iter().copied().find(|value| stored == name(*value))
}

macro_rules! optional_names {
    ($($set:ident),*) => {
        $(value!(Option<$set>, |value, name, visitor| visitor.text(name, value.map_or("", $set::name)), |stored, _| {
            named($set::ALL, $set::name, stored).map(Some)
        });)*
    };
}

optional_names!(Severity, Cause, TraceKind, Bottleneck);
value!(Kind, |kind, name, visitor| visitor.text(name, kind.name()), |stored, _| named(Kind::ALL, Kind::name, stored));
// klog's own format is the default, and is not stored.
value!(
    LogFormat,
    |format, name, visitor| visitor.text(name, if format == LogFormat::Klog { "" } else { format.name() }),
    |stored, _| named(LogFormat::ALL, LogFormat::name, stored)
);

/// Sixteen lower-case hexadecimal digits, as `{:016x}` prints them.
fn hex(value: u64) -> [u8; 16] {
    std::array::from_fn(|index| b"0123456789abcdef"[(value >> (60 - 4 * index)) as usize & 0xf])
}
