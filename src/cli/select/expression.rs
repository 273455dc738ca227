//! One `--where`: comparisons joined by AND and OR.

use super::comparison::{Comparison, Requirement};
use super::syntax;
use super::vocabulary::Vocabulary;
use klog_filter::Event;

#[derive(Clone)]
pub struct Expression {
    /// It holds if all the comparisons of any one of these do.
    alternatives: Vec<Vec<Comparison>>,
}

impl Expression {
    pub fn parse(text: &str, vocabulary: &Vocabulary) -> Result<Self, String> {
        let mut alternatives = Vec::new();
        for typed in syntax::parse(text, |name| vocabulary.example(name).is_ok())? {
            let all = typed.iter().map(|typed| Comparison::new(typed, vocabulary)).collect::<Result<Vec<_>, _>>()?;
            check_satisfiable(&all.iter().collect::<Vec<_>>())?;
            alternatives.push(all);
        }
        Ok(Self { alternatives })
    }

    pub fn holds(&self, event: Option<&Event>, text: &[u8]) -> bool {
        self.alternatives.iter().any(|all| all.iter().all(|comparison| comparison.holds(event, text)))
    }

    pub fn comparisons(&self) -> impl Iterator<Item = &Comparison> {
        self.alternatives.iter().flatten()
    }

    /// The comparisons that must all hold. `None` if there are alternatives.
    pub fn conjunction(&self) -> Option<&[Comparison]> {
        if let [all] = &self.alternatives[..] { Some(all) } else { None }
    }
}

/// Refuses comparisons that no entry can meet together.
pub fn check_satisfiable(all: &[&Comparison]) -> Result<(), String> {
    for (index, first) in all.iter().enumerate() {
        let field = &first.field;
        // A trace has many steps, and each can meet another comparison.
        let on_same_value =
            all[index + 1..].iter().filter(|other| other.field == *field && !field.starts_with("trace.steps"));
        for second in on_same_value {
            match (first.requirement(), second.requirement()) {
                (Requirement::OneOf(a), Requirement::OneOf(b)) if !a.iter().any(|text| b.contains(text)) => {
                    let either = [a, b].concat().join(",");
                    return Err(format!(
                        "no entry can meet both tests of {field}; for either, write '{field}={either}'"
                    ));
                }
                (Requirement::Between(a_from, a_to), Requirement::Between(b_from, b_to))
                    if a_from > b_to || b_from > a_to =>
                {
                    return Err(format!("no entry can meet both tests of {field}; for either, join them with OR"));
                }
                _ => {}
            }
        }
    }
    Ok(())
}
