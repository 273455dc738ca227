//! The rules: each decides about one kind of hit, and marks what is to go.
//!
//! A rule that removes nothing looks only at a bounded stretch of text around its hit, so that a pass stays linear.

mod addresses;
mod bodies;
mod commands;
mod credentials;
mod kinds;
mod objects;
mod pair;
mod queries;
mod tokens;
mod torn;

pub use addresses::remove_cut_password;
pub use tokens::remove_key_line;

use super::names::Role;
use super::scope::Scope;
use super::search::{Clue, Hit};
use pair::Pair;

pub fn apply(hit: &Hit, scope: &mut Scope) {
    match hit.clue {
        Clue::Separator(role, gap) => {
            after_name(role, &Pair::new(scope, hit.start - usize::from(gap), hit.start), scope)
        }
        Clue::At => addresses::password(hit.start, scope),
        Clue::Name => {
            tokens::bootstrap(scope);
            credentials::without_separator(hit.end, scope);
        }
        Clue::Jwt => tokens::jwt(hit.start, scope),
        Clue::Encoded => tokens::encoded(hit.start, scope),
        Clue::PrivateKey => tokens::private_key(hit.start, hit.end, scope),
        Clue::Bearer => tokens::bearer(hit.end, scope),
        Clue::Basic => tokens::basic(hit.end, scope),
        Clue::Command if !scope.before(hit.start, 3).eq_ignore_ascii_case(b"com") => {}
        Clue::Command => {
            queries::encoded_command(hit.end, scope);
            commands::in_sentence(hit.end, scope);
        }
        Clue::Exec => commands::after_exec(hit.end, scope),
        Clue::Proxy => queries::proxied(hit.end, scope),
        Clue::Quotation => bodies::quotation(hit.start, hit.end, scope),
        Clue::Bytes => bodies::decimal_bytes(hit.start, scope),
        Clue::TransactionEnd => torn::transaction(hit.start, scope),
    }
}

fn after_name(role: Role, pair: &Pair, scope: &mut Scope) {
    if pair.is_cut_before_content(scope) {
        return;
    }
    match role {
        Role::Password | Role::Token | Role::SecretOrName => credentials::named(role, pair, scope),
        Role::Signature => queries::signature(pair, scope),
        Role::Authorization => credentials::authorization(pair, scope),
        Role::Cookie => credentials::cookie(pair, scope),
        Role::NodePassword => tokens::k3s(pair, scope),
        Role::Command if queries::is_parameter(pair, scope) => queries::command(pair, scope),
        Role::Command | Role::Arguments => commands::named(role, pair, scope),
        Role::Environment => objects::environment(pair, scope),
        Role::Data => objects::data(pair, scope),
        Role::Value => objects::value(pair, scope),
        Role::Object => bodies::object(pair, scope),
        Role::Body => bodies::dump(pair, scope),
        Role::AuditTime => torn::audit_event(pair, scope),
        Role::ValueFrom => torn::variable(pair, scope),
        Role::Key | Role::Harmless => {}
    }
}
