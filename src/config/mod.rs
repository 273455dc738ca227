//! Options. Plugin properties, C API pairs and command flags all become one validated [`Config`].

mod key_path;
mod needs;
mod options;

pub use options::{OPTIONS, OptionInfo};

use crate::classify::{UserRule, UserRules};
use crate::event::{FieldSet, LogFormat};
use crate::format::Formats;
use crate::merge::{self, Hold, SplitJoined};
use jiff::tz::{Offset, TimeZone};
use key_path::{KeyPath, Keys, MAX_STREAM_KEYS};
use needs::Needs;
use std::fmt;
use std::path::{Path, PathBuf};

/// What is wrapped around each line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Envelope {
    None,
    Cri,
    Docker,
    Auto,
}

/// Which entries `collapse_after` takes to be alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CollapseBy {
    Fingerprint,
    Text,
}

/// The fields that are written whatever `fields` says: without them, a record would mislead.
const ALWAYS_WRITTEN: [&str; 6] = ["repeats", "last_time", "incomplete", "continued", "truncated", "redacted"];
const PLACE_FIELDS: [&str; 3] = ["cluster", "node", "component"];
/// The longest name of a cluster, a node or a group of filters. It is the longest DNS name.
const MAX_NAME: usize = 253;

/// Checked options, with the rules compiled and the time zone loaded.
#[derive(Clone, Debug)]
pub struct Config {
    pub(crate) keys: Keys,
    pub(crate) keep_original: bool,
    pub(crate) envelope: Envelope,
    pub(crate) hold: Hold,
    pub(crate) merge: merge::Options,
    pub(crate) timezone: TimeZone,
    pub(crate) set_timestamp: bool,
    pub(crate) rules: UserRules,
    pub(crate) formats: Formats,
    pub(crate) collapse_after: u64,
    pub(crate) collapse_window_ms: u64,
    pub(crate) collapse_by: CollapseBy,
    pub(crate) collapse_routine: bool,
    pub(crate) redacts: bool,
    pub(crate) cluster: String,
    pub(crate) node: String,
    pub(crate) incidents: Option<String>,
    pub(crate) fields: FieldSet,
    pub(crate) needs: Needs,
    state_file: Option<PathBuf>,
}

/// Names the key, the value and what is accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError(String);

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for ConfigError {}

impl Default for Config {
    fn default() -> Self {
        Self::from_pairs([]).expect("every option's default is valid")
    }
}

impl Config {
    /// Builds a configuration from keys and values, as listed in [`OPTIONS`]. Of a repeated key, the last counts.
    /// An empty value, which an unset variable gives, is the default; but an empty `stream_keys` is no keys.
    ///
    /// This reads `rules_file` and the time zone database. Nothing after it does any I/O.
    pub fn from_pairs<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, ConfigError> {
        let given = Given(pairs.into_iter().collect());
        if let Some((key, _)) = given.0.iter().find(|(key, _)| OptionInfo::named(key).is_none()) {
            let names: Vec<_> = OPTIONS.iter().map(|option| option.name).collect();
            return Err(ConfigError(format!("unknown option {key:?}: the options are {}", names.join(", "))));
        }
        let text = given.read("key", KeyPath::parse)?;
        let is_free = |name: &&str| !name.is_empty() && !name.starts_with('$') && *name != text.top;
        let target = given.read("target_key", |name| Some(name).filter(is_free).map(String::from))?;
        let rules = match given.read("rules_file", Some)? {
            "" => UserRules::default(),
            path => UserRules::load(path).map_err(|cause| ConfigError(format!("rules_file {cause}")))?,
        };
        let cluster = given.read("cluster", name)?;
        let node = given.read("node", name)?;
        let names_place = !cluster.is_empty() || !node.is_empty();
        let fields = given.read("fields", |list| field_list(list, names_place))?;
        let config = Self {
            keys: Keys { text, target, stream: given.read("stream_keys", key_list)? },
            keep_original: given.read("keep_original", switch)?,
            envelope: given.read("envelope", envelope)?,
            hold: given
                .read("hold", |text| one_of(text, &[("open", Hold::Open), ("all", Hold::All), ("none", Hold::None)]))?,
            merge: merge::Options {
                flush_timeout_ms: given.read("flush_timeout_ms", |text| count(text, 3_600_000))? as u64,
                max_entry_bytes: given.read("max_entry_bytes", size)?,
                max_held_bytes: given.read("max_held_bytes", size)?,
                max_streams: given.read("max_streams", |text| count(text, 1_000_000))?,
                split_joined: given.read("split_joined", split_joined)?,
            },
            timezone: given.read("timezone", timezone)?,
            set_timestamp: given.read("set_timestamp", switch)?,
            rules,
            formats: given.read("formats", formats)?,
            collapse_after: given
                .read("collapse_after", |text| text.parse().ok().filter(|after| *after <= 1_000_000))?,
            collapse_window_ms: given.read("collapse_window_ms", |text| count(text, 3_600_000))? as u64,
            collapse_by: given.read("collapse_by", |text| {
                one_of(text, &[("fingerprint", CollapseBy::Fingerprint), ("text", CollapseBy::Text)])
            })?,
            collapse_routine: given.read("collapse_routine", switch)?,
            redacts: given.read("redact", |text| one_of(text, &[("secrets", true)]).or(switch(text)))?,
            cluster,
            node,
            incidents: Some(given.read("incidents", name)?).filter(|name| !name.is_empty()),
            fields,
            needs: Needs::default(),
            state_file: given.read("state_file", |path| Some((!path.is_empty()).then(|| path.into())))?,
        };
        let compares = config.incidents.is_some() || config.collapse_after > 0 || config.collapse_routine;
        Ok(Self { needs: Needs::of(fields, compares, config.set_timestamp), ..config })
    }

    /// Whether every record is to name its cluster, node and component.
    #[inline]
    pub(crate) fn names_place(&self) -> bool {
        !self.cluster.is_empty() || !self.node.is_empty()
    }

    /// Where the host is to keep held lines, if anywhere. The engine itself never opens it.
    pub fn state_file(&self) -> Option<&Path> {
        self.state_file.as_deref()
    }

    /// The rules from `rules_file`.
    pub fn user_rules(&self) -> &[UserRule] {
        self.rules.all()
    }

    /// The keys that lead to the text, outermost first.
    pub fn text_path(&self) -> impl Iterator<Item = &str> {
        [&self.keys.text.top].into_iter().chain(&self.keys.text.below).map(String::as_str)
    }

    /// Whether wrappers are recognised without being named, as with `envelope auto`.
    pub fn finds_wrappers(&self) -> bool {
        self.envelope == Envelope::Auto
    }

    /// Whether `line` may start an entry in one of the formats that are read.
    pub fn starts_entry(&self, line: &[u8]) -> bool {
        self.formats.kind_of(line).stands_alone()
    }

    /// Whether the entry's own time is to be the record's timestamp.
    pub fn sets_timestamp(&self) -> bool {
        self.set_timestamp
    }

    /// The key that the fields go under.
    pub fn target_key(&self) -> &str {
        &self.keys.target
    }
}

struct Given<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Given<'a> {
    fn read<T>(&self, name: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Result<T, ConfigError> {
        let option = OptionInfo::named(name).expect("every option that is read is in the table");
        let given = self.0.iter().rev().find(|(key, _)| key.eq_ignore_ascii_case(name));
        let value = given.map(|(_, value)| value.trim()).filter(|value| !value.is_empty() || name == "stream_keys");
        let value = value.unwrap_or(option.default);
        parse(value).ok_or_else(|| ConfigError(format!("bad value {value:?} for {name}: expected {}", option.accepts)))
    }
}

fn one_of<T: Copy>(text: &str, choices: &[(&str, T)]) -> Option<T> {
    choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|(_, choice)| *choice)
}

fn switch(text: &str) -> Option<bool> {
    one_of(text, &[("on", true), ("true", true), ("yes", true), ("off", false), ("false", false), ("no", false)])
}

fn envelope(text: &str) -> Option<Envelope> {
    one_of(
        text,
        &[("none", Envelope::None), ("cri", Envelope::Cri), ("docker", Envelope::Docker), ("auto", Envelope::Auto)],
    )
}

fn split_joined(text: &str) -> Option<SplitJoined> {
    one_of(text, &[("auto", SplitJoined::Auto)])
        .or(switch(text).map(|on| if on { SplitJoined::On } else { SplitJoined::Off }))
}

fn formats(text: &str) -> Option<Formats> {
    let named = |name: &str| match name.eq_ignore_ascii_case("all") {
        true => Some(LogFormat::ALL),
        false => LogFormat::ALL.chunks(1).find(|format| format[0].name().eq_ignore_ascii_case(name)),
    };
    let lists: Vec<_> = text.split([',', ' ']).filter(|name| !name.is_empty()).map(named).collect::<Option<_>>()?;
    (!lists.is_empty()).then(|| lists.concat().into_iter().collect())
}

fn name(text: &str) -> Option<String> {
    (text.len() <= MAX_NAME && !text.contains(char::is_control)).then(|| text.into())
}

fn field_list(text: &str, names_place: bool) -> Option<FieldSet> {
    if text.eq_ignore_ascii_case("all") {
        return Some(FieldSet::ALL);
    }
    let names = text.split([',', ' ']).filter(|name| !name.is_empty());
    FieldSet::of(names.chain(ALWAYS_WRITTEN).chain(PLACE_FIELDS.into_iter().filter(|_| names_place)))
}

fn count(text: &str, max: usize) -> Option<usize> {
    text.parse().ok().filter(|count| (1..=max).contains(count))
}

fn size(text: &str) -> Option<usize> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.to_ascii_uppercase().as_str() {
        "" | "B" => 0,
        "K" | "KB" | "KIB" => 10,
        "M" | "MB" | "MIB" => 20,
        "G" | "GB" | "GIB" => 30,
        _ => return None,
    };
    Some(count(digits, 1 << (30 - shift))? << shift)
}

fn key_list(text: &str) -> Option<Vec<KeyPath>> {
    let keys: Vec<_> =
        text.split(',').map(str::trim).filter(|key| !key.is_empty()).map(KeyPath::parse).collect::<Option<_>>()?;
    (keys.len() <= MAX_STREAM_KEYS).then_some(keys)
}

fn timezone(text: &str) -> Option<TimeZone> {
    if text.eq_ignore_ascii_case("UTC") || text == "Z" {
        return Some(TimeZone::UTC);
    }
    if text.eq_ignore_ascii_case("local") {
        return Some(TimeZone::try_system().unwrap_or(TimeZone::UTC));
    }
    if !text.starts_with(['+', '-']) {
        return TimeZone::get(text).ok().filter(|zone| !zone.is_unknown());
    }
    let offset = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(text).ok()?.to_fixed_offset().ok()?;
    (offset.seconds().abs() <= Offset::constant(18).seconds()).then(|| TimeZone::fixed(offset))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_value_names_the_key_the_value_and_what_is_accepted() {
        for (key, value) in [
            ("key", "$a[b"),
            ("target_key", "log"),
            ("keep_original", "maybe"),
            ("envelope", "podman"),
            ("stream_keys", "a,b,c,d,e,f,g,h,i"),
            ("hold", "some"),
            ("flush_timeout_ms", "-1"),
            ("max_entry_bytes", "0"),
            ("max_held_bytes", "99999999999999999999G"),
            ("max_streams", "1.5"),
            ("split_joined", "2"),
            ("timezone", "Mars/Olympus"),
            ("timezone", "+25:00"),
            ("set_timestamp", "1h"),
            ("formats", "klog,syslog"),
            ("collapse_after", "-1"),
            ("collapse_window_ms", "0"),
            ("collapse_by", "words"),
            ("collapse_routine", "1"),
            ("redact", "all"),
            ("cluster", "a\nb"),
            ("fields", "severity,latency"),
        ] {
            let message = Config::from_pairs([(key, value)]).unwrap_err().to_string();
            assert_eq!(
                message,
                format!("bad value {value:?} for {key}: expected {}", OptionInfo::named(key).unwrap().accepts)
            );
        }
    }

    #[test]
    fn an_empty_value_is_the_default() {
        let empty = OPTIONS.iter().filter(|option| option.name != "stream_keys").map(|option| (option.name, ""));
        assert_eq!(format!("{:?}", Config::from_pairs(empty)), format!("{:?}", Config::from_pairs([])));
    }

    #[test]
    fn an_unknown_key_lists_the_known_ones() {
        let message = Config::from_pairs([("holt", "all")]).unwrap_err().to_string();
        assert!(message.starts_with(r#"unknown option "holt": the options are key, target_key, "#), "{message}");
    }

    #[test]
    fn values_are_read_as_fluent_bit_users_write_them() {
        let pairs = [
            ("Max_Entry_Bytes", "2kb"),
            ("keep_original", "False"),
            ("timezone", "-0330"),
            ("stream_keys", "a, $b['c']"),
        ];
        let config = Config::from_pairs(pairs).unwrap();
        assert_eq!(
            (config.merge.max_entry_bytes, config.merge.max_held_bytes, config.keep_original),
            (2048, 16 << 20, false)
        );
        assert_eq!(config.timezone.to_fixed_offset().unwrap().seconds(), -12_600);
        assert_eq!(config.keys.stream[1], KeyPath { top: "b".into(), below: vec!["c".into()] });
    }
}
