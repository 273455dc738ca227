//! The text of one `--where`, split into comparisons.
//!
//! ```text
//! where      = all { OR all }
//! all        = comparison { AND comparison }
//! comparison = FIELD OPERATOR VALUE
//! ```

use regex::Regex;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Equal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Matches,
}

/// Each spelling, its operator, and whether it is negated. Longer spellings are first.
const OPERATORS: [(&str, Operator, bool); 9] = [
    ("!=", Operator::Equal, true),
    ("!~", Operator::Matches, true),
    ("==", Operator::Equal, false),
    ("<=", Operator::AtMost, false),
    (">=", Operator::AtLeast, false),
    ("=", Operator::Equal, false),
    ("<", Operator::Less, false),
    (">", Operator::Greater, false),
    ("~", Operator::Matches, false),
];

/// Operators of other query languages, and ours for each. Longer spellings are first.
const FOREIGN_OPERATORS: &[(&str, &str)] = &[
    ("does not contain ", "!~"),
    ("not contains ", "!~"),
    ("not matches ", "!~"),
    ("not like ", "!~"),
    ("not in", "!="),
    ("notin", "!="),
    ("is not ", "!="),
    ("not ~", "!~"),
    ("not~", "!~"),
    ("not =", "!="),
    ("not=", "!="),
    ("not ", "!="),
    ("contains ", "~"),
    ("matches ", "~"),
    ("like ", "~"),
    ("in ", "="),
    ("in(", "="),
    ("is ", "="),
    ("eq ", "="),
    ("ne ", "!="),
    ("gt ", ">"),
    ("ge ", ">="),
    ("lt ", "<"),
    ("le ", "<="),
    ("!=~", "!~"),
    ("!==", "!="),
    ("===", "="),
    ("! =", "!="),
    ("! ~", "!~"),
    ("> =", ">="),
    ("< =", "<="),
    ("=>", ">="),
    ("=<", "<="),
    ("=~", "~"),
    ("=!", "!="),
    ("~=", "~"),
    ("~~", "~"),
    ("~!", "!~"),
    ("<>", "!="),
    (">>", ">"),
    ("<<", "<"),
    ("|=", "~"),
    ("|~", "~"),
    (":", "="),
];

/// One comparison, as it was typed.
#[derive(Clone, Copy, Debug)]
pub struct Typed<'a> {
    /// Without `klog.` before it.
    pub field: &'a str,
    pub operator: Operator,
    pub is_negated: bool,
    /// Without its quotes.
    pub value: &'a str,
    /// A value in quotes is taken literally.
    pub is_quoted: bool,
}

/// The alternatives of `text`, each a list of comparisons that must all hold.
pub fn parse(text: &str, is_field: impl Fn(&str) -> bool) -> Result<Vec<Vec<Typed<'_>>>, String> {
    let mut alternatives = Vec::new();
    let mut all = Vec::new();
    let mut rest = text.trim();
    loop {
        let (typed, joiner) = comparison(rest, &is_field)?;
        all.push(typed);
        if joiner.is_none_or(|joiner| joiner.is_or) {
            alternatives.push(std::mem::take(&mut all));
        }
        let Some(joiner) = joiner else { return Ok(alternatives) };
        rest = joiner.after;
        if !starts_comparison(rest, |_| true) && !rest.is_empty() && typed.operator == Operator::Equal {
            let sign = if typed.is_negated { "!=" } else { "=" };
            let list = format!("{}{sign}{},{}", typed.field, typed.value, first_word(rest));
            if !is_field(field_name(rest).0) && !rest.starts_with(['(', '!']) && negation(rest).is_none() {
                return Err(format!("each side of AND and OR needs a field; did you mean '{list}'?"));
            }
        }
    }
}

/// An AND or an OR.
#[derive(Clone, Copy)]
struct Joiner<'a> {
    is_or: bool,
    after: &'a str,
}

fn comparison<'a>(text: &'a str, is_field: &impl Fn(&str) -> bool) -> Result<(Typed<'a>, Option<Joiner<'a>>), String> {
    if let Some(negated) = negation(text) {
        return Err(explain_negation(negated));
    }
    if text.starts_with('(') {
        return Err("there are no parentheses: put each group in a --where of its own, and all must hold".into());
    }
    let (field, rest) = field_name(text);
    if field.is_empty() {
        return Err("expected a field first, as in 'latency_ms>1000'".into());
    }
    if let Some((foreign, ours)) = FOREIGN_OPERATORS.iter().find(|(foreign, _)| starts_ignoring_case(rest, foreign)) {
        let value = rest[foreign.len()..].trim().trim_matches(['(', ')', '[', ']', '%']).replace(", ", ",");
        return Err(format!(
            "there is no operator {}; did you mean {ours}? Write '{field}{ours}{value}'",
            foreign.trim()
        ));
    }
    let Some(&(spelling, operator, is_negated)) = OPERATORS.iter().find(|(spelling, ..)| rest.starts_with(spelling))
    else {
        return Err(format!(
            "expected =, !=, <, >, ~ or !~ after the field, in quotes for the shell, as in '{field}=VALUE'"
        ));
    };
    let rest = &rest[spelling.len()..];
    if let Some((value, joiner)) = quoted_value(rest.trim_start()) {
        return Ok((Typed { field, operator, is_negated, value, is_quoted: true }, joiner));
    }
    let (value, joiner) = bare_value(rest, operator, is_field);
    if let Some(second) =
        second_comparison(value, operator, is_field).filter(|_| !matches!(field, "log" | "message" | "error" | "url"))
    {
        let first = value[..value.len() - second.len()].trim_end_matches([' ', ',', ';', '&', '|']);
        return Err(format!(
            "did you mean '{field}{spelling}{first} AND {second}'? If all of it is the value, put that in double quotes"
        ));
    }
    Ok((Typed { field, operator, is_negated, value, is_quoted: false }, joiner))
}

/// The name that starts `text`, and what follows it.
fn field_name(text: &str) -> (&str, &str) {
    let text = text.strip_prefix("klog.").unwrap_or(text);
    let end = text.find(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.' | '-')).unwrap_or(text.len());
    (&text[..end], text[end..].trim_start())
}

fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

fn starts_ignoring_case(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
}

fn starts_comparison(text: &str, is_field: impl Fn(&str) -> bool) -> bool {
    let (field, rest) = field_name(text);
    !field.is_empty() && is_field(field) && OPERATORS.iter().any(|(spelling, ..)| rest.starts_with(spelling))
}

/// What follows a leading `NOT`, `!` or `-`.
fn negation(text: &str) -> Option<&str> {
    let word = ["not ", "not(", "!", "-"].into_iter().find(|word| starts_ignoring_case(text, word))?;
    Some(text[word.len()..].trim().trim_matches(['(', ')']))
}

fn explain_negation(negated: &str) -> String {
    let (field, rest) = field_name(negated);
    let opposites = [
        ("!=", "="),
        ("!~", "~"),
        ("==", "!="),
        ("<=", ">"),
        (">=", "<"),
        ("=", "!="),
        ("<", ">="),
        (">", "<="),
        ("~", "!~"),
    ];
    let opposite =
        opposites.iter().find_map(|(typed, opposite)| Some(format!("{opposite}{}", rest.strip_prefix(typed)?)));
    format!("there is no NOT; did you mean '{field}{}'?", opposite.as_deref().unwrap_or("!=VALUE"))
}

/// Every place where an AND or an OR may be, in any case.
fn joiners(text: &str) -> impl Iterator<Item = (regex::Match<'_>, Joiner<'_>)> {
    static JOINER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)\s+(?:and|or)(?:\s+|$)|\s*(?:&&|\|\|)\s*").expect("it is valid"));
    JOINER.find_iter(text).map(|found| {
        let is_or = found.as_str().trim().starts_with(['o', 'O', '|']);
        (found, Joiner { is_or, after: &text[found.end()..] })
    })
}

/// A value in quotes ends at the first quote that the end or a joiner follows.
fn quoted_value(text: &str) -> Option<(&str, Option<Joiner<'_>>)> {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let inner = &text[1..];
    inner.match_indices(quote).find_map(|(end, _)| {
        let after = &inner[end + 1..];
        let joiner = joiners(after).next().filter(|(found, _)| found.start() == 0).map(|(_, joiner)| joiner);
        (after.is_empty() || joiner.is_some()).then_some((&inner[..end], joiner))
    })
}

/// A lower-case `and` or `or` is part of the value, as in prose, unless a comparison follows it.
fn bare_value<'a>(
    text: &'a str,
    operator: Operator,
    is_field: &impl Fn(&str) -> bool,
) -> (&'a str, Option<Joiner<'a>>) {
    let is_joiner = |(found, joiner): &(regex::Match, Joiner)| {
        let after = negation(joiner.after).unwrap_or(joiner.after).trim_start_matches('(');
        !found.as_str().contains(char::is_lowercase)
            || starts_comparison(after, |field| operator != Operator::Matches || is_field(field))
    };
    match joiners(text).find(is_joiner) {
        Some((found, joiner)) => (text[..found.start()].trim(), Some(joiner)),
        None => (text.trim(), None),
    }
}

/// A comparison inside a value, as in `verb=list resource=pods`.
fn second_comparison<'a>(value: &'a str, operator: Operator, is_field: &impl Fn(&str) -> bool) -> Option<&'a str> {
    // In a regular expression, `&` and `|` are more likely part of a query or an alternative.
    let separators: &[char] = if operator == Operator::Matches { &[' '] } else { &[' ', ',', ';', '&', '|'] };
    let mut starts = value.match_indices(separators).map(|(at, _)| &value[at + 1..]);
    starts.find(|rest| starts_comparison(rest, is_field))
}
