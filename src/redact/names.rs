//! The names before a value that matter, such as `password` in `--db-password=…`, and what each stands for.

use super::bytes::{head, is_name_byte, run_back, tail};

/// What the value after a name may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Password,
    Token,
    /// A secret, or the name of a Secret or of a file.
    SecretOrName,
    /// A secret or not, depending on the word before it.
    Key,
    /// A secret in a URL's query, and nothing elsewhere.
    Signature,
    Authorization,
    Cookie,
    /// The password in a k3s token.
    NodePassword,
    /// A program and its arguments.
    Command,
    Arguments,
    Environment,
    /// The content of a Secret or a ConfigMap, or an encoded object.
    Data,
    Value,
    /// A whole object, in an audit event or an annotation.
    Object,
    Body,
    /// These come after a secret, and show that a line has lost its start.
    AuditTime,
    ValueFrom,
    Harmless,
}

/// How names end, in lower case. The first that fits counts, so a longer one comes before its own ending.
/// The most frequent in logs are first, and a harmless one among those ends the search early.
const ENDINGS: &[(&str, Role)] = &[
    ("metadata", Role::Harmless),
    ("etimestamp", Role::Harmless),
    ("dtimestamp", Role::AuditTime),
    ("k8s.io/authorization", Role::Harmless),
    ("authorization", Role::Authorization),
    ("last-applied-configuration", Role::Object),
    ("tion", Role::Harmless),
    (" key", Role::Key),
    ("valuefrom", Role::ValueFrom),
    ("from", Role::Harmless),
    ("::server", Role::NodePassword),
    ("::node", Role::NodePassword),
    ("node", Role::Harmless),
    ("password", Role::Password),
    ("password_in", Role::Password),
    ("passwd", Role::Password),
    ("passphrase", Role::Password),
    ("_pass", Role::Password),
    ("-pass", Role::Password),
    ("pwd", Role::Password),
    ("pass", Role::SecretOrName),
    // etcd's name for a cluster, and the positions in a paged list.
    ("initial-cluster-token", Role::Harmless),
    ("initial_cluster_token", Role::Harmless),
    ("continuetoken", Role::Harmless),
    ("continue token", Role::Harmless),
    ("pagetoken", Role::Harmless),
    ("nexttoken", Role::Harmless),
    ("token", Role::Token),
    ("keydata", Role::Token),
    ("key-data", Role::Token),
    ("dockerconfigjson", Role::Token),
    ("dockercfg", Role::Token),
    ("clientsecret", Role::Token),
    ("_secret", Role::Token),
    ("client-secret", Role::Token),
    ("token-secret", Role::Token),
    ("secret", Role::SecretOrName),
    ("credential", Role::SecretOrName),
    ("credentials", Role::SecretOrName),
    ("auth", Role::SecretOrName),
    ("-key", Role::Key),
    ("_key", Role::Key),
    (".key", Role::Key),
    ("apikey", Role::Token),
    ("accesskey", Role::Token),
    ("accountkey", Role::Token),
    ("secretkey", Role::Token),
    ("privatekey", Role::Token),
    ("certificatekey", Role::Token),
    ("encryptionkey", Role::Token),
    ("?key", Role::Signature),
    ("&key", Role::Signature),
    ("u0026key", Role::Signature),
    ("sig", Role::Signature),
    ("signature", Role::Signature),
    ("cookie", Role::Cookie),
    ("command", Role::Command),
    ("cmd", Role::Command),
    ("cmdline", Role::Command),
    ("exec", Role::Command),
    ("args", Role::Arguments),
    ("env", Role::Environment),
    ("envs", Role::Environment),
    ("data", Role::Data),
    ("raw", Role::Data),
    ("secrets", Role::Data),
    ("value", Role::Value),
    ("requestobject", Role::Object),
    ("responseobject", Role::Object),
    ("body", Role::Body),
];

/// What may come before an ending of three letters. `6` ends an escaped ampersand, and `c` is in `execCmd`.
const BEFORE_SHORT: &[u8] = b" \t\"'{[(,;_-?&6c";
const SLOTS: usize = 4096;

/// Four bytes as one number, the same for either case of a letter.
const fn folded(bytes: [u8; 4]) -> u32 {
    u32::from_le_bytes(bytes) | 0x2020_2020
}

const fn slot(folded: u32) -> usize {
    (folded.wrapping_mul(0x9e37_79b1) >> (u32::BITS - SLOTS.ilog2())) as usize
}

/// For the hash of a name's last four bytes, one more than the index of the first ending that may fit, or zero.
/// It also has each ending with the backslashes of an escaped quote after it.
static FIRST_ENDING: [u8; SLOTS] = {
    const ESCAPE: u8 = b'\\';
    let mut table = [0; SLOTS];
    let mut index = ENDINGS.len();
    table[slot(folded([ESCAPE; 4]))] = 1;
    while index > 0 {
        let [ref start @ .., b, c, d] = *ENDINGS[index - 1].0.as_bytes() else { panic!("an ending is too short") };
        table[slot(folded([b, c, d, ESCAPE]))] = index as u8;
        table[slot(folded([d, ESCAPE, ESCAPE, ESCAPE]))] = index as u8;
        let mut before = if let [.., last] = start { std::slice::from_ref(last) } else { BEFORE_SHORT };
        while let [a, rest @ ..] = before {
            table[slot(folded([*a, b, c, d]))] = index as u8;
            before = rest;
        }
        index -= 1;
    }
    table
};

/// The last eight bytes of each ending, folded, and the mask of those that it has.
static LAST_BYTES: [(u64, u64); ENDINGS.len()] = {
    let mut table = [(0, 0); ENDINGS.len()];
    let mut index = 0;
    while index < ENDINGS.len() {
        let mut rest = ENDINGS[index].0.as_bytes();
        while let [byte, after @ ..] = rest {
            let (bytes, mask) = table[index];
            table[index] = (bytes >> 8 | ((*byte | 0x20) as u64) << 56, mask >> 8 | 0xff << 56);
            rest = after;
        }
        index += 1;
    }
    table
};

/// The last three of them, which can be compared all at once.
static LAST_THREE: [u32; ENDINGS.len()] = {
    let mut table = [0; ENDINGS.len()];
    let mut index = 0;
    while index < ENDINGS.len() {
        table[index] = (LAST_BYTES[index].0 >> 40) as u32;
        index += 1;
    }
    table
};

/// Whether a name that ends in these bytes may have a role. Nearly every name is turned away by this look at a table.
#[inline(always)]
pub fn may_have_role(last: [u8; 4]) -> bool {
    FIRST_ENDING[slot(folded(last))] != 0
}

/// The role of the name that ends `text`.
#[inline]
pub fn role(text: &[u8]) -> Option<Role> {
    let last = match text.last_chunk() {
        Some(last) => u64::from_le_bytes(*last),
        None => text.iter().fold(0, |last, byte| last >> 8 | u64::from(*byte) << 56),
    } | 0x2020_2020_2020_2020;
    match FIRST_ENDING[slot((last >> 32) as u32)] {
        0 => None,
        first => compare_endings(text, last, usize::from(first) - 1),
    }
}

#[inline(never)]
fn compare_endings(text: &[u8], last: u64, first: usize) -> Option<Role> {
    let last_three = (last >> 40) as u32;
    if LAST_THREE[first] != last_three && !LAST_THREE.contains(&last_three) {
        return None;
    }
    let fits = |(ending, _): &(&str, Role)| {
        let start = &ending.as_bytes()[..ending.len().saturating_sub(8)];
        start.is_empty() || head(tail(text, ending.len()), start.len()).eq_ignore_ascii_case(start)
    };
    let mut candidates = LAST_BYTES[first..].iter().zip(&ENDINGS[first..]);
    let (_, (_, role)) = candidates.find(|((bytes, mask), ending)| last & mask == *bytes && fits(ending))?;
    match role {
        Role::Harmless => None,
        Role::Key => key_role(&text[..text.len().saturating_sub("-key".len())]),
        role => Some(*role),
    }
}

/// The role of a name that is `before`, a separator and `key`.
fn key_role(before: &[u8]) -> Option<Role> {
    const SECRET_KEYS: &[&str] = &[
        "api",
        "access",
        "account",
        "secret",
        "private",
        "certificate",
        "encryption",
        "master",
        "license",
        "signing",
        "ssh",
        "tls",
    ];
    let is_secret = SECRET_KEYS.iter().any(|kind| tail(before, kind.len()).eq_ignore_ascii_case(kind.as_bytes()));
    if is_secret { Some(Role::Token) } else { before.ends_with(b"-").then_some(Role::SecretOrName) }
}

/// Whether the name that ends `text` is that of a password, a token or a key.
pub fn is_secret(text: &[u8]) -> bool {
    matches!(role(text), Some(Role::Password | Role::Token | Role::SecretOrName | Role::Authorization))
}

/// The whole name that ends `text`.
pub fn last_name(text: &[u8]) -> &[u8] {
    let near = tail(text, 128);
    let name = tail(near, run_back(near, is_name_byte));
    if !near[..near.len() - name.len()].ends_with(b"\\") {
        return name;
    }
    // An escape comes before it: `\n`, or `\u0026`.
    name.get(if name.starts_with(b"u00") { 5 } else { 1 }..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_ending_is_hidden_by_an_earlier_one() {
        for (ending, want) in ENDINGS.iter().filter(|(_, role)| *role != Role::Key) {
            for name in [format!(" {ending}"), ending.to_uppercase()] {
                assert_eq!(role(name.as_bytes()), Some(*want).filter(|role| *role != Role::Harmless), "{name}");
            }
        }
    }
}
