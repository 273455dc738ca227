//! One comparison of a field with a value: checked when it is made, and then applied to entries.

use super::boundary::Boundary;
use super::schema::{self, Value};
use super::syntax::{Operator, Typed};
use super::vocabulary::{self, TEXT, Vocabulary};
use klog_filter::Event;
use klog_filter::event::Severity;
use regex::Regex;
use std::cmp::Ordering;

#[derive(Clone)]
enum Wanted {
    /// The value was left empty.
    Absent,
    /// Any of these.
    Texts(Vec<String>),
    /// Any of these. Only `=` and `!=` take more than one.
    Numbers(Vec<f64>),
    Flag(bool),
    Time(Boundary),
    Pattern(Regex),
}

/// What a field must be in every entry that a comparison selects. A store can narrow its query by it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Requirement<'a> {
    OneOf(&'a [String]),
    /// From the first number to the second. Either may be infinite.
    Between(f64, f64),
    /// It cannot be put so simply.
    Other,
}

#[derive(Clone)]
pub struct Comparison {
    pub field: String,
    operator: Operator,
    is_negated: bool,
    wanted: Wanted,
}

impl Comparison {
    pub fn new(typed: &Typed, vocabulary: &Vocabulary) -> Result<Self, String> {
        let Typed { field, value, is_negated, mut operator, .. } = *typed;
        let example = vocabulary.example(field)?;
        let wanted = match example {
            Value::Flag(_) if operator != Operator::Equal => return Err(format!("{field} is =true or =false")),
            _ if operator == Operator::Matches => pattern(typed, vocabulary)?,
            _ if operator == Operator::Equal && value.is_empty() => Wanted::Absent,
            Value::Number(_) => numbers(typed)?,
            Value::Flag(_) => {
                Wanted::Flag(value.to_lowercase().parse().map_err(|_| format!("{field} is true or false"))?)
            }
            Value::Time(_) => {
                let time = Boundary::parse(value, jiff::Timestamp::now())?;
                Wanted::Time(if operator == Operator::Equal { time.widened() } else { time })
            }
            Value::Text(_) if operator == Operator::Equal => texts(typed, vocabulary)?,
            Value::Text(_) if field == "severity" => {
                operator = Operator::Equal;
                severities(typed, vocabulary)?
            }
            Value::Text(_) if field.starts_with("kv.") => numbers(typed)?,
            Value::Text(_) => return Err(format!("{field} is text; did you mean = or ~?")),
        };
        // A flag that is false is left out of its record.
        let is_false = matches!((example, &wanted), (Value::Flag(_), Wanted::Absent)) && field != "fail_open";
        let wanted = if is_false { Wanted::Flag(false) } else { wanted };
        Ok(Self { field: field.into(), operator, is_negated, wanted })
    }

    /// A line that is no entry has no event, and meets only a comparison of its text.
    pub fn holds(&self, event: Option<&Event>, text: &[u8]) -> bool {
        let mut is_present = false;
        let mut is_met = false;
        let mut take = |value: Value| {
            is_present = true;
            is_met = is_met || self.is_met_by(value);
        };
        match event {
            _ if self.field == TEXT => take(Value::Text(&String::from_utf8_lossy(text))),
            Some(event) if self.field == "format" => take(Value::Text(event.format.name())),
            Some(event) => schema::values(event, &self.field, take),
            None => return false,
        }
        (is_met || !is_present && matches!(self.wanted, Wanted::Absent)) != self.is_negated
    }

    fn is_met_by(&self, value: Value) -> bool {
        let meets_any = |wanted: &[f64], number: f64| {
            wanted.iter().filter_map(|wanted| number.partial_cmp(wanted)).any(|order| accepts(self.operator, order))
        };
        match (&self.wanted, value) {
            (Wanted::Pattern(pattern), Value::Text(text)) => pattern.is_match(text),
            (Wanted::Pattern(pattern), Value::Number(number)) => pattern.is_match(&number.to_string()),
            (Wanted::Pattern(pattern), Value::Time(time)) => pattern.is_match(&time.to_string()),
            (Wanted::Texts(wanted), Value::Text(text)) => wanted.iter().any(|wanted| wanted == text),
            (Wanted::Numbers(wanted), Value::Number(number)) => meets_any(wanted, number),
            (Wanted::Numbers(wanted), Value::Text(text)) => text.parse().is_ok_and(|number| meets_any(wanted, number)),
            (Wanted::Flag(wanted), Value::Flag(flag)) => flag == *wanted,
            (Wanted::Time(wanted), Value::Time(time)) => accepts(self.operator, wanted.locate(time)),
            _ => false,
        }
    }

    /// The texts that the field is compared with by `=` or `!=`.
    pub fn texts(&self) -> &[String] {
        if let Wanted::Texts(texts) = &self.wanted { texts } else { &[] }
    }

    pub fn requirement(&self) -> Requirement<'_> {
        // Records have no `format` for klog, `log` is no field, and the values under `kv` are text.
        let is_stored_as_compared = !matches!(self.field.as_str(), "format" | TEXT);
        match &self.wanted {
            _ if self.is_negated || !is_stored_as_compared => Requirement::Other,
            Wanted::Texts(texts) => Requirement::OneOf(texts),
            Wanted::Numbers(numbers) if !self.field.starts_with("kv.") => {
                let least = numbers.iter().copied().fold(f64::INFINITY, f64::min);
                let greatest = numbers.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                match self.operator {
                    Operator::Less => Requirement::Between(f64::NEG_INFINITY, greatest.next_down()),
                    Operator::AtMost => Requirement::Between(f64::NEG_INFINITY, greatest),
                    Operator::Greater => Requirement::Between(least.next_up(), f64::INFINITY),
                    Operator::AtLeast => Requirement::Between(least, f64::INFINITY),
                    Operator::Equal | Operator::Matches => Requirement::Between(least, greatest),
                }
            }
            _ => Requirement::Other,
        }
    }
}

/// Whether a field that is in this order to the value meets the operator.
fn accepts(operator: Operator, order: Ordering) -> bool {
    match operator {
        Operator::Equal | Operator::Matches => order.is_eq(),
        Operator::Less => order.is_lt(),
        Operator::AtMost => order.is_le(),
        Operator::Greater => order.is_gt(),
        Operator::AtLeast => order.is_ge(),
    }
}

fn pattern(typed: &Typed, vocabulary: &Vocabulary) -> Result<Wanted, String> {
    let Typed { field, value, .. } = *typed;
    if value.is_empty() {
        return Err(format!(
            "expected a regular expression after ~; '{field}!=' selects the entries that have the field"
        ));
    }
    let pattern = Regex::new(value).map_err(|error| {
        let reason = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
        if value.starts_with('*') { format!("{reason}; any text is .* in a regular expression") } else { reason }
    })?;
    let choices = vocabulary.choices(field);
    if choices.is_empty() || choices.iter().any(|choice| pattern.is_match(choice)) {
        return Ok(Wanted::Pattern(pattern));
    }
    let is_open = matches!(field, "error_class" | "dependency" | "verb");
    let ignoring_case = Regex::new(&format!("(?i){value}")).ok();
    match choices.iter().find(|choice| ignoring_case.as_ref().is_some_and(|pattern| pattern.is_match(choice))) {
        Some(choice) => Err(format!("no {field} matches that, since case counts; did you mean {choice}?")),
        // Stored records can have the classes of other rules, and a client can send any method.
        None if is_open && !value.contains(',') => Ok(Wanted::Pattern(pattern)),
        None => Err(format!("no {field} matches that; did you mean '{field}={value}', or | between alternatives?")),
    }
}

fn numbers(typed: &Typed) -> Result<Wanted, String> {
    let Typed { field, value, operator, .. } = *typed;
    if let [class @ b'1'..=b'5', b'x' | b'X', b'x' | b'X'] = value.as_bytes()
        && field == "status"
    {
        let first = f64::from(class - b'0') * 100.0;
        return match operator {
            Operator::Equal => Ok(Wanted::Numbers((0..100).map(|rest| first + f64::from(rest)).collect())),
            _ => Err(format!("status is a number, as in 'status>={first}'")),
        };
    }
    // Elsewhere a comma is more likely a thousands separator or a decimal point than a list.
    let takes_list = operator == Operator::Equal && matches!(field, "status" | "pid" | "line");
    let items: Vec<_> = if takes_list { value.split(',').collect() } else { vec![value] };
    let numbers = items.iter().map(|item| item.trim().parse().ok().filter(|number: &f64| number.is_finite()));
    let numbers = numbers.collect::<Option<_>>();
    numbers
        .map(Wanted::Numbers)
        .ok_or_else(|| format!("{field} is a number, without a unit or commas, as in '{field}>1000'"))
}

fn texts(typed: &Typed, vocabulary: &Vocabulary) -> Result<Wanted, String> {
    let Typed { field, value, is_quoted, is_negated, .. } = *typed;
    let not = if is_negated { "!" } else { "" };
    if is_quoted && vocabulary.choices(field).is_empty() && !value.contains(['"', '\'']) {
        return Ok(Wanted::Texts(vec![vocabulary.spelling(field, value)?]));
    }
    let is_free_text = vocabulary::is_free_text(field);
    if value.contains('*') && (!is_free_text || value.starts_with('*') || value.ends_with('*')) {
        let parts: Vec<_> = value.split('*').map(regex::escape).collect();
        return Err(format!("= has no wildcards; did you mean '{field}{not}~^{}$'?", parts.join(".*")));
    }
    if is_free_text {
        return Ok(Wanted::Texts(vec![value.into()]));
    }
    let may_be_one_name = vocabulary::may_have_comma(field);
    let words: Vec<_> = value.split([' ', ',', '|', '(', ')', '[', ']', '{', '}', '"', '\'']).collect();
    let has_foreign_list = value.contains('|')
        || value.starts_with(['(', '[', '{'])
        || words.contains(&"or")
        || !may_be_one_name && value.split(',').any(|item| item.trim().contains(' '));
    if has_foreign_list {
        let items: Vec<_> = words.into_iter().filter(|word| !["", "or", "and"].contains(word)).collect();
        return Err(format!("a list has commas; did you mean '{field}{not}={}'?", items.join(",")));
    }
    let items = value.split(',').map(|item| item.trim().trim_matches(['"', '\''])).filter(|item| !item.is_empty());
    let mut texts = items.map(|item| vocabulary.spelling(field, item)).collect::<Result<Vec<_>, _>>()?;
    if texts.is_empty() || may_be_one_name && value.contains(',') {
        texts.push(value.into());
    }
    Ok(Wanted::Texts(texts))
}

/// The severities that are above or below one.
fn severities(typed: &Typed, vocabulary: &Vocabulary) -> Result<Wanted, String> {
    let name = vocabulary.spelling(typed.field, typed.value)?;
    let limit = Severity::ALL.iter().find(|severity| severity.name() == name);
    let accepted = Severity::ALL.iter().filter(|severity| accepts(typed.operator, Some(*severity).cmp(&limit)));
    let names: Vec<_> = accepted.map(|severity| severity.name().to_owned()).collect();
    if names.is_empty() {
        return Err(format!("no severity is beyond {name}; did you mean 'severity={name}'?"));
    }
    Ok(Wanted::Texts(names))
}
