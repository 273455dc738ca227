//! How an encoder gets the fields. Every encoder is a [`Visitor`].

use super::time::Time;

/// Receives fields in the record's order.
///
/// It is told of unknown fields too, as `None` or as an empty value, so a default event lists the whole schema.
/// An encoder leaves them out.
pub trait Visitor {
    /// A string.
    fn text(&mut self, name: &'static str, value: &str);
    /// An integer.
    fn integer(&mut self, name: &'static str, value: Option<u64>);
    /// A finite float.
    fn float(&mut self, name: &'static str, value: Option<f64>);
    /// A boolean.
    fn flag(&mut self, name: &'static str, value: Option<bool>);
    /// An instant, which a record holds as RFC 3339 text.
    fn time(&mut self, name: &'static str, value: Option<Time>);
    /// A map of strings, whose keys come from the log.
    fn pairs(&mut self, name: &'static str, pairs: &[(&str, &str)]);
    /// A map of further fields.
    fn map<T: Fields>(&mut self, name: &'static str, value: Option<&T>);
    /// A list of such maps.
    fn list<T: Fields>(&mut self, name: &'static str, items: &[T]);
    /// A map whose keys are not fields of an entry: an incident.
    fn json(&mut self, _name: &'static str, _value: Option<&serde_json::Value>) {}
}

/// A value that a record holds as a map.
pub trait Fields: Default {
    /// Shows `visitor` each field once.
    fn visit(&self, visitor: &mut impl Visitor);
}
