//! Queries in LogQL. Every value goes through [`quote`], and every field gets a label whose name is made here.

use crate::cli::store::search::{Filter, Test};

/// A test that every line passes, and one that none does. No line has this label.
const ALWAYS: &str = r#"klog_never="""#;
const NEVER: &str = r#"klog_never!="""#;
/// A line that is not JSON, or a number that is absent, leaves these labels. They would fail a metric query.
const DROP_ERRORS: &str = "| drop __error__, __error_details__";

/// A string literal. LogQL and Go's templates both read JSON's escapes.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A stream selector with one more matcher. An empty value selects the streams that lack the label.
pub fn with_label(selector: &str, name: &str, value: &str) -> String {
    format!("{}, {name}={}}}", selector.trim_end_matches('}'), quote(value))
}

/// The fields that a query takes out of each line. Only those are parsed, which costs far less than a bare `| json`.
#[derive(Default)]
pub struct Fields(Vec<String>);

impl Fields {
    pub fn label(&mut self, path: &str) -> String {
        let number = self.0.iter().position(|known| known == path).unwrap_or_else(|| {
            self.0.push(path.into());
            self.0.len() - 1
        });
        format!("klog_{number}")
    }

    /// The stages that extract every field which has a label by now, and keep the lines that match `filter`.
    pub fn stages(&mut self, filter: &Filter) -> String {
        let test = self.expression(filter, false);
        let extraction = |(number, path): (usize, &String)| format!("klog_{number}={}", quote(path));
        match self.0.iter().enumerate().map(extraction).collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => format!("| {test}"),
            extractions => format!("| json {extractions} | {test} {DROP_ERRORS}"),
        }
    }

    /// LogQL has no negation, so it is pushed down to the tests.
    fn expression(&mut self, filter: &Filter, is_negated: bool) -> String {
        match filter {
            Filter::Not(inner) => self.expression(inner, !is_negated),
            Filter::Field(path, test) => field(&self.label(path), test, is_negated),
            Filter::All(filters) | Filter::Any(filters) => {
                let needs_all = matches!(filter, Filter::All(_)) != is_negated;
                let parts: Vec<_> = filters.iter().map(|filter| self.expression(filter, is_negated)).collect();
                match (parts.is_empty(), needs_all) {
                    (true, true) => ALWAYS.into(),
                    (true, false) => NEVER.into(),
                    (false, true) => format!("({})", parts.join(" and ")),
                    (false, false) => format!("({})", parts.join(" or ")),
                }
            }
        }
    }
}

/// An absent field is an empty label, which passes every comparison with a number.
fn field(label: &str, test: &Test, is_negated: bool) -> String {
    let (equals, differs) = if is_negated { ("!=", "=") } else { ("=", "!=") };
    let matches = |pattern: String| format!("{label}{}{}", if is_negated { "!~" } else { "=~" }, quote(&pattern));
    let compare = |operator: &str, opposite: &str, number: f64| match is_negated {
        false => format!(r#"({label}!="" and {label} {operator} {number})"#),
        true => format!(r#"({label}="" or {label} {opposite} {number})"#),
    };
    match test {
        Test::Exists => format!(r#"{label}{differs}"""#),
        Test::OneOf(values) => {
            let tests: Vec<_> = values.iter().map(|value| format!("{label}{equals}{}", quote(value))).collect();
            format!("({})", tests.join(if is_negated { " and " } else { " or " }))
        }
        Test::StartsWith(prefixes) => {
            let prefixes: Vec<_> = prefixes.iter().map(|prefix| regex::escape(prefix)).collect();
            matches(format!("(?s)^(?:{}).*", prefixes.join("|")))
        }
        Test::Contains(words) => matches(format!("(?s).*{}.*", regex::escape(words))),
        Test::AtLeast(least) => compare(">=", "<", *least),
        Test::AtMost(most) => compare("<=", ">", *most),
    }
}

/// The texts from `from` up to, and without, `to`. A query that is too large for Loki is cut into such parts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextRange {
    from: String,
    to: Option<String>,
}

impl TextRange {
    /// The stages that keep the lines for which `value`, a term of a template, is in this range.
    pub fn stages(&self, value: &str) -> String {
        if *self == Self::default() {
            return String::new();
        }
        let below = self.to.as_ref().map_or("true".into(), |to| format!("(lt {value} {})", quote(to)));
        let template = format!("{{{{ and (ge {value} {}) {below} }}}}", quote(&self.from));
        format!(r#"| label_format klog_in_range={} | klog_in_range="true" | drop klog_in_range"#, quote(&template))
    }

    /// Cuts it into about `parts` ranges, given a sample of its texts. Each range lacks some text that this one has.
    /// It is `None` if the range holds only one text.
    pub fn split(&self, mut sample: Vec<&str>, parts: usize) -> Option<Vec<Self>> {
        sample.sort_unstable();
        sample.dedup();
        let mut cuts: Vec<String> = match sample[..] {
            [] => return None,
            // No text lies between a text and the same text with a NUL after it.
            [only] => vec![only.into(), format!("{only}\0")],
            _ => {
                let step = sample.len().div_ceil(parts);
                (step..sample.len()).step_by(step).map(|at| shortest_cut(sample[at - 1], sample[at])).collect()
            }
        };
        cuts.retain(|cut| *cut > self.from && self.to.as_ref().is_none_or(|to| cut < to));
        let starts = [self.from.clone()].into_iter().chain(cuts.clone());
        let ends = cuts.iter().cloned().map(Some).chain([self.to.clone()]);
        (!cuts.is_empty()).then(|| starts.zip(ends).map(|(from, to)| Self { from, to }).collect())
    }
}

/// The shortest start of `higher` that sorts after `lower`. It keeps long lines out of the query.
fn shortest_cut(lower: &str, higher: &str) -> String {
    let shared = lower.chars().zip(higher.chars()).take_while(|(a, b)| a == b).count();
    higher.chars().take(shared + 1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_end_its_string() {
        let filter = Filter::one_of("klog.user", &["a\" or b=\"\\\n`"]);
        let want = r#"| json klog_0="klog.user" | (klog_0="a\" or b=\"\\\n`") | drop __error__, __error_details__"#;
        assert_eq!(Fields::default().stages(&filter), want);
        assert_eq!(with_label(r#"{job="klog"}"#, "cluster", "a\"}"), r#"{job="klog", cluster="a\"}"}"#);
    }

    #[test]
    fn splitting_ends_with_a_range_for_each_text() {
        let texts = ["", "a", "ab", "ab\0", "abc", "b", "µ", "µµ"];
        let holds =
            |range: &TextRange, text: &str| *range.from <= *text && range.to.as_deref().is_none_or(|to| text < to);
        let mut ranges = vec![TextRange::default()];
        let mut found = Vec::new();
        while let Some(range) = ranges.pop() {
            let inside: Vec<_> = texts.into_iter().filter(|text| holds(&range, text)).collect();
            match range.split(inside.iter().copied().take(2).collect(), 2) {
                Some(parts) => ranges.extend(parts.into_iter().rev()),
                None => found.push(inside),
            }
        }
        found.retain(|inside| !inside.is_empty());
        assert_eq!(found, texts.map(|text| vec![text]));
    }
}
