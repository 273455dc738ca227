//! The one table that names the record's fields. It writes an event as a record, and reads a record as an event.

use super::entry::{Event, Labels};
use super::names::{Bottleneck, TraceKind};
use super::trace::{Shares, Step, Trace};
use super::value::{Hex, Value};
use super::visitor::{Fields, Visitor};
use bumpalo::Bump;
use serde_json::Value as Json;

/// A type that has a table.
trait Table<'a>: Default {
    const NAMES: &'static [&'static str];

    /// Leaves out the rows whose bits are set in `unwritten`.
    fn write(&self, unwritten: u64, visitor: &mut impl Visitor);

    /// Keys and values that this release does not know are ignored.
    fn read(stored: &'a Json, arena: &'a Bump) -> Option<Self>;
}

/// Takes each field's name in a record, and its place in the type.
macro_rules! table {
    ($type:ty { $($name:literal => $($place:ident).+ $(as $form:ty)?,)* }) => {
        impl<'a> Table<'a> for $type {
            const NAMES: &'static [&'static str] = &[$($name),*];

            #[inline(always)]
            fn write(&self, unwritten: u64, visitor: &mut impl Visitor) {
                const { assert!(Self::NAMES.len() <= u64::BITS as usize) };
                let mut bits = (0..u64::BITS).map(|row| unwritten >> row & 1);
                $(if bits.next() == Some(0) {
                    Value::<($($form,)?)>::write(&self.$($place).+, $name, visitor);
                })*
            }

            fn read(stored: &'a Json, arena: &'a Bump) -> Option<Self> {
                let mut this = Self::default();
                for (name, value) in stored.as_object()? {
                    match name.as_str() {
                        $($name => this.$($place).+ = Value::<($($form,)?)>::read(value, arena).unwrap_or_default(),)*
                        _ => {}
                    }
                }
                Some(this)
            }
        }
    };
}

table!(Event<'a> {
    "kind" => kind,
    "format" => format,
    "severity" => severity,
    "time" => time,
    "pid" => pid,
    "file" => file,
    "line" => line,
    "source" => source,
    "message" => message,
    "prefix" => prefix,
    "cluster" => cluster,
    "component" => component,
    "node" => node,
    "path" => path,

    "latency_ms" => latency_ms,
    "verb" => request.verb,
    "resource" => request.resource,
    "subresource" => request.subresource,
    "api_group" => request.api_group,
    "api_version" => request.api_version,
    "namespace" => request.namespace,
    "name" => request.name,
    "url" => url,
    "audit_id" => audit_id,
    "client" => client,
    "user_agent" => user_agent,
    "status" => status,
    "user" => user,
    "impersonated_user" => impersonated_user,
    "stage" => stage,
    "deprecated" => deprecated,
    "removed_in" => removed_in,
    "member" => member,
    "request_bytes" => request_bytes,
    "response_bytes" => response_bytes,
    "response_count" => response_count,

    "error" => error,
    "error_class" => error_class,
    "dependency" => dependency,
    "webhook" => webhook,
    "fail_open" => fail_open,
    "signal" => signal,
    "fingerprint" => fingerprint as Hex,
    "echo" => echo,
    "repeats" => repeats,
    "last_time" => last_time,

    "kv" => kv,
    "trace" => trace,
    "incident" => incident,
    "incomplete" => incomplete,
    "continued" => continued,
    "truncated" => truncated,
    "redacted" => redacted,
});

table!(Labels<'a> {
    "cluster" => cluster,
    "component" => component,
    "node" => node,
    "redacted" => redacted,
});

table!(StoredTrace<'a> {
    "id" => id,
    "name" => name,
    "kind" => kind,
    "bottleneck" => bottleneck,
    "storage_ms" => storage_ms,
    "webhook_ms" => webhook_ms,
    "response_ms" => response_ms,
    "slowest_step" => slowest_step,
    "slowest_step_ms" => slowest_step_ms,
    "steps" => steps,
});

table!(Step<'a> {
    "name" => name,
    "depth" => depth,
    "duration_ms" => duration_ms,
    "error" => error,
    "fields" => fields,
});

/// A [`Trace`] as a record has it: flat, with its id as text, and without the shares that are zero.
#[derive(Default)]
struct StoredTrace<'a> {
    id: &'a str,
    name: &'a str,
    kind: Option<TraceKind>,
    bottleneck: Option<Bottleneck>,
    storage_ms: Option<f64>,
    webhook_ms: Option<f64>,
    response_ms: Option<f64>,
    slowest_step: &'a str,
    slowest_step_ms: Option<f64>,
    steps: &'a [Step<'a>],
}

impl Fields for Trace<'_> {
    #[inline(always)]
    fn visit(&self, visitor: &mut impl Visitor) {
        let mut digits = itoa::Buffer::new();
        let share = |of: fn(Shares) -> f64| self.shares.map(of).filter(|share| *share > 0.0);
        let stored = StoredTrace {
            id: self.id.map_or("", |id| digits.format(id)),
            name: self.name,
            kind: self.kind,
            bottleneck: self.shares.map(|shares| shares.bottleneck),
            storage_ms: share(|shares| shares.storage_ms),
            webhook_ms: share(|shares| shares.webhook_ms),
            response_ms: share(|shares| shares.response_ms),
            slowest_step: self.slowest_step.map_or("", |(name, _)| name),
            slowest_step_ms: self.slowest_step.map(|(_, duration)| duration),
            steps: self.steps,
        };
        stored.write(0, visitor);
    }
}

impl<'a> Value<'a> for Option<&'a Trace<'a>> {
    #[inline(always)]
    fn write(&self, name: &'static str, visitor: &mut impl Visitor) {
        visitor.map(name, *self);
    }

    fn read(stored: &'a Json, arena: &'a Bump) -> Option<Self> {
        let stored = StoredTrace::read(stored, arena)?;
        let shares = stored.bottleneck.map(|bottleneck| Shares {
            storage_ms: stored.storage_ms.unwrap_or(0.0),
            webhook_ms: stored.webhook_ms.unwrap_or(0.0),
            response_ms: stored.response_ms.unwrap_or(0.0),
            bottleneck,
        });
        Some(Some(arena.alloc(Trace {
            id: stored.id.parse().ok(),
            name: stored.name,
            kind: stored.kind,
            shares,
            slowest_step: stored.slowest_step_ms.map(|duration| (stored.slowest_step, duration)),
            steps: stored.steps,
        })))
    }
}

impl<'a> Value<'a> for &'a [Step<'a>] {
    #[inline(always)]
    fn write(&self, name: &'static str, visitor: &mut impl Visitor) {
        visitor.list(name, self);
    }

    fn read(stored: &'a Json, arena: &'a Bump) -> Option<Self> {
        let steps = stored.as_array()?.iter().filter_map(|step| Step::read(step, arena));
        Some(bumpalo::collections::Vec::from_iter_in(steps, arena).into_bump_slice())
    }
}

impl Fields for Event<'_> {
    #[inline(always)]
    fn visit(&self, visitor: &mut impl Visitor) {
        self.write(self.unwritten, visitor);
    }
}

impl Fields for Step<'_> {
    #[inline(always)]
    fn visit(&self, visitor: &mut impl Visitor) {
        self.write(0, visitor);
    }
}

impl Fields for Labels<'_> {
    fn visit(&self, visitor: &mut impl Visitor) {
        self.write(0, visitor);
    }
}

impl<'a> Event<'a> {
    /// The event whose fields a record holds under `klog`, in any version of the record.
    ///
    /// `None` if that is no map, or has only the [`Labels`] of a line that is no entry. A step's `span` is not stored.
    pub fn from_stored(fields: &'a Json, arena: &'a Bump) -> Option<Self> {
        let is_entry = fields.as_object()?.keys().any(|name| !Labels::NAMES.contains(&name.as_str()));
        Self::read(fields, arena).filter(|_| is_entry)
    }
}

/// Some of an event's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldSet(u64);

impl FieldSet {
    pub const ALL: Self = Self(u64::MAX);

    /// `None` if one of the names is no field's.
    pub fn of<'n>(names: impl IntoIterator<Item = &'n str>) -> Option<Self> {
        let row = |name: &str| Event::NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
        names.into_iter().try_fold(0, |set, name| Some(set | 1 << row(name)?)).map(Self)
    }

    pub fn has(self, name: &str) -> bool {
        Self::of([name]).is_some_and(|field| self.0 & field.0 != 0)
    }

    /// Makes encoders leave the event's other fields out.
    #[inline]
    pub fn restrict(self, event: &mut Event) {
        event.unwritten = !self.0;
    }
}
