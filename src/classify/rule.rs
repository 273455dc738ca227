//! A row of the table of error rules, and the macro that rows are written with.

use super::class::{Class, Dependency, Rank};

/// One built-in error rule.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Rule {
    /// Its name.
    pub id: &'static str,
    pub(super) class: Class,
    pub(super) rank: Rank,
    pub(super) dependency: Option<Dependency>,
    /// Any one of these is enough. They match whole words, in either case.
    pub phrases: &'static [&'static str],
    /// Errors that this rule decides.
    pub matches: &'static [&'static str],
    /// Near misses, which do not get its class.
    pub misses: &'static [&'static str],
}

impl Rule {
    /// The `error_class` that it gives.
    pub fn class(&self) -> &'static str {
        self.class.name()
    }

    /// The `dependency` that it shows, if any.
    pub fn dependency(&self) -> Option<&'static str> {
        self.dependency.map(Dependency::name)
    }

    /// Its rank: `hint`, `word`, `wrapper`, `cause`, `origin`, `forbidden`, `outcome` or `denied`, from lowest to highest.
    pub fn rank(&self) -> &'static str {
        self.rank.name()
    }

    /// Whether it decides in place of `best`. `is_later` says that its phrase ends after that one's.
    #[inline]
    pub(super) fn beats(&self, best: &Self, is_later: bool) -> bool {
        // A lookup that its caller gave up is no fault of DNS.
        let cancels_lookup = self.class == Class::Canceled && best.class == Class::Dns;
        self.rank > best.rank || is_later && (self.rank == best.rank || cancels_lookup)
    }
}

/// Defines a topic's `RULES`. A row is `id => class, rank[, dependency];` and then its three lists.
macro_rules! rules {
    (@dependency) => { None };
    (@dependency $name:ident) => { Some(crate::classify::class::Dependency::$name) };
    ($($id:literal => $class:ident, $rank:ident $(, $dependency:ident)?;
        phrases $phrases:tt matches $matches:tt misses $misses:tt)*) => {
        pub(super) const RULES: &[crate::classify::rule::Rule] = &[$(crate::classify::rule::Rule {
            id: $id,
            class: crate::classify::class::Class::$class,
            rank: crate::classify::class::Rank::$rank,
            dependency: rules!(@dependency $($dependency)?),
            phrases: &$phrases, matches: &$matches, misses: &$misses,
        }),*];
    };
}
