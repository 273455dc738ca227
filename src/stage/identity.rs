//! Gives every record its cluster, node and component.
//!
//! The options come first, then what the entry itself says, then its record or wrapper, then the log's origin.

use super::traits::{Context, Flow, Parsed, Stage};
use crate::component::Component;
use crate::event::{Event, Labels, LogFormat};
use crate::line::Frame;
use crate::text::lossy;

#[derive(Debug)]
pub struct Identity;

impl Stage for Identity {
    #[inline]
    fn labels<'a>(&mut self, labels: &mut Labels<'a>, frame: &Frame<'a>, cx: &Context<'a>) {
        if cx.config.names_place() {
            labels.cluster = first_known(&cx.config.cluster, frame.cluster, &cx.origin.cluster, cx);
            labels.node = first_known(&cx.config.node, frame.node, &cx.origin.node, cx);
            labels.component = first_known("", frame.component, &cx.origin.component, cx);
            if labels.component.is_empty() {
                labels.component = cx.writer.component.label();
            }
        }
    }

    #[inline]
    fn event<'a>(&mut self, parsed: &mut Parsed<'a, '_>, cx: &Context<'a>) -> Flow {
        let Parsed { event, frame, .. } = parsed;
        let Context { config, origin, .. } = *cx;
        let or_own = |option: &'a str, own: &'a str| if option.is_empty() { own } else { option };
        event.cluster = first_known(or_own(&config.cluster, event.cluster), frame.cluster, &origin.cluster, cx);
        event.node = first_known(or_own(&config.node, event.node), frame.node, &origin.node, cx);
        event.component = first_known(event.component, frame.component, &origin.component, cx);
        if event.path.is_empty() {
            event.path = &origin.path;
        }
        if config.names_place() || config.incidents.is_some() || !event.node.is_empty() {
            infer_component(event, cx);
        }
        Flow::Forward
    }
}

#[inline]
fn first_known<'a>(given: &'a str, in_frame: &'a [u8], in_origin: &'a str, cx: &Context<'a>) -> &'a str {
    match (given, in_frame) {
        ("", []) => in_origin,
        ("", _) => lossy(in_frame, cx.arena),
        _ => given,
    }
}

/// An API server writes audit events. Otherwise the tag or the unit names the program, or the format does.
#[inline]
fn infer_component(event: &mut Event, cx: &Context) {
    let named = cx.writer.component;
    event.component = match event.format {
        // OpenShift has further API servers, with audit logs of their own.
        LogFormat::Audit if !event.component.ends_with("-apiserver") => Component::API_SERVER.label(),
        _ if !event.component.is_empty() || event.incident.is_some() => return,
        LogFormat::Etcd if named.name().is_empty() && !event.is_etcd_client() => Component::ETCD.label(),
        _ if cx.config.names_place() => named.label(),
        _ => named.name(),
    };
}
