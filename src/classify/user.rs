//! The user's own rules, from `rules_file`.

use super::class::Class;
use regex::{Regex, RegexSet};
use serde::de::{Error, MapAccess, SeqAccess, Visitor, value};
use serde::{Deserialize, Deserializer};

/// The version of the file format that this release reads.
const FORMAT_VERSION: u32 = 1;

/// One rule from `rules_file`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a rule: an object with a regex and a class")]
pub struct UserRule {
    #[serde(default)]
    id: Option<String>,
    #[serde(deserialize_with = "regex")]
    regex: String,
    #[serde(deserialize_with = "label")]
    class: String,
    #[serde(default, deserialize_with = "optional_label")]
    dependency: Option<String>,
    #[serde(skip)]
    pub(super) class_index: usize,
}

impl UserRule {
    /// The name that the user gave it.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The regular expression.
    pub fn regex(&self) -> &str {
        &self.regex
    }

    /// The `error_class` that it gives.
    pub fn class(&self) -> &str {
        &self.class
    }

    /// The `dependency` that it gives, if any.
    pub fn dependency(&self) -> Option<&str> {
        self.dependency.as_deref()
    }
}

#[derive(Clone, Debug, Default)]
pub struct UserRules {
    rules: Vec<UserRule>,
    /// The regular expressions of all the rules, in their order.
    patterns: RegexSet,
    added_classes: Vec<String>,
}

impl UserRules {
    /// The error names the file, the position and the cause.
    pub fn load(path: &str) -> Result<Self, String> {
        let text = std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
        Self::parse(text.trim_start_matches('\u{feff}')).map_err(|error| format!("{path}: {error}"))
    }

    fn parse(text: &str) -> Result<Self, serde_json::Error> {
        let mut json = serde_json::Deserializer::from_str(text);
        let mut rules = json.deserialize_any(File)?;
        json.end()?;
        let mut classes: Vec<String> = Class::NAMES.iter().map(|&name| name.into()).collect();
        for rule in &mut rules {
            rule.class_index = classes.iter().position(|known| *known == rule.class).unwrap_or(classes.len());
            if rule.class_index == classes.len() {
                classes.push(rule.class.clone());
            }
        }
        let patterns = RegexSet::new(rules.iter().map(UserRule::regex)).map_err(serde_json::Error::custom)?;
        Ok(Self { rules, patterns, added_classes: classes.split_off(Class::NAMES.len()) })
    }

    pub fn all(&self) -> &[UserRule] {
        &self.rules
    }

    /// The built-in classes, then those that the rules add. A class's place here is its index.
    pub fn classes(&self) -> impl Iterator<Item = &str> {
        Class::NAMES.iter().copied().chain(self.added_classes.iter().map(String::as_str))
    }

    /// The first rule that matches `text`, or `best` if that comes earlier.
    #[inline]
    pub fn first_match(&self, text: &str, best: Option<usize>) -> Option<usize> {
        // Most texts match no rule, which is quicker to find out than which rules match.
        if self.rules.is_empty() || !self.patterns.is_match(text) {
            return best;
        }
        self.patterns.matches(text).iter().next().into_iter().chain(best).min()
    }
}

/// Reads `[rule, …]` or `{"version": 1, "rules": [rule, …]}`.
struct File;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Versioned {
    #[serde(default, rename = "version", deserialize_with = "version")]
    _version: (),
    #[serde(deserialize_with = "list")]
    rules: Vec<UserRule>,
}

impl<'de> Visitor<'de> for File {
    type Value = Vec<UserRule>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(r#"a list of rules, or {"rules": [...]}"#)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut rules = Vec::new();
        let numbered = |number: usize| move |error| A::Error::custom(format_args!("rule {number}: {error}"));
        while let Some(rule) = list.next_element().map_err(numbered(rules.len() + 1))? {
            rules.push(rule);
        }
        Ok(rules)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        Versioned::deserialize(value::MapAccessDeserializer::new(map)).map(|file| file.rules)
    }
}

fn list<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<UserRule>, D::Error> {
    json.deserialize_seq(File)
}

fn version<'de, D: Deserializer<'de>>(json: D) -> Result<(), D::Error> {
    match u32::deserialize(json)? {
        FORMAT_VERSION => Ok(()),
        other => Err(D::Error::custom(format_args!("this release reads version {FORMAT_VERSION}, not {other}"))),
    }
}

fn regex<'de, D: Deserializer<'de>>(json: D) -> Result<String, D::Error> {
    let pattern = String::deserialize(json)?;
    let cause = match Regex::new(&pattern) {
        Ok(regex) if !regex.is_match("") => return Ok(pattern),
        Ok(_) => "it matches the empty string".into(),
        // The last line has the cause; those before it draw the pattern.
        Err(error) => error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned(),
    };
    Err(D::Error::custom(format_args!("bad regex {pattern:?}: {cause}")))
}

/// Classes and dependencies become metric labels and query terms, so they are kept plain.
fn label<'de, D: Deserializer<'de>>(json: D) -> Result<String, D::Error> {
    let name = String::deserialize(json)?;
    if (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
    {
        return Ok(name);
    }
    Err(D::Error::custom(format_args!("bad name {name:?}: expected 1 to 64 letters, digits, '_', '-' or '.'")))
}

fn optional_label<'de, D: Deserializer<'de>>(json: D) -> Result<Option<String>, D::Error> {
    label(json).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_rule_is_refused_with_its_position_and_cause() {
        for (text, want) in [
            (
                "[{\"regex\": \"a\", \"class\": \"a\"},\n {\"regex\": \"(\", \"class\": \"a\"}]",
                r#"rule 2: bad regex "(": unclosed group at line 2"#,
            ),
            (r#"{"rules": [{"regex": "a", "class": "a b"}]}"#, r#"rule 1: bad name "a b""#),
            (r#"[{"regex": "a*", "class": "a"}]"#, "rule 1: bad regex \"a*\": it matches the empty string"),
            (r#"[{"regex": "a"}]"#, "rule 1: missing field `class` at line 1"),
            (r#"[{"regexp": "a"}]"#, "rule 1: unknown field `regexp`"),
            (r#"{"version": 2, "rules": []}"#, "this release reads version 1, not 2 at line 1"),
            ("3", "invalid type: integer `3`, expected a list of rules"),
        ] {
            let message = UserRules::parse(text).unwrap_err().to_string();
            assert!(message.starts_with(want), "{message}");
            assert_eq!(message.matches(" at line ").count(), 1, "{message}");
        }
    }
}
