//! The two hosts behind one interface. Events go in as Lua expressions, and come out as JSON in which a string such
//! as `timestamp:…`, `bytes:…` or `float:inf` stands for a value that JSON does not have.

use crate::support::fluent_bit::{plugin, printed};
use crate::support::process::Process;
use crate::support::{READ_AT, project, read};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// What `demo.yaml` gives the module.
const DEMO_OPTIONS: &str = r#"{ envelope = "auto" }"#;

/// Transforms that go around those of `demo.yaml`.
const AROUND: &str = r#"
  events:
    type: lua
    version: "2"
    inputs: [lines]
    hooks:
      process: function(event, emit) emit(load("return " .. event.log.message)()) end
  shown:
    type: remap
    inputs: [klog]
    source: |
      if !exists(.kind) {
        . = map_values(., recursive: true) -> |value| {
          if is_timestamp(value) {
            "timestamp:" + format_timestamp!(value, "%Y-%m-%dT%H:%M:%S%.9fZ")
          } else if is_string(value) && parse_json!(encode_json(value)) != value {
            "bytes:" + encode_base16!(value)
          } else if is_float(value) && encode_json(value) == "null" {
            "float:" + to_string!(value)
          } else {
            value
          }
        }
      }
sinks:"#;

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Lua,
    Vector,
}

pub fn vector_path() -> Option<PathBuf> {
    std::env::var_os("VECTOR").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// A folder with `library` in it where `make` puts the module.
pub fn folder_with(library: &Path) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("target/release")).unwrap();
    std::os::unix::fs::symlink(library, folder.path().join("target/release/klog.so")).unwrap();
    folder
}

pub fn lua(folder: &TempDir) -> Command {
    let mut command = Command::new("lua5.4");
    command.env("LUA_CPATH", folder.path().join("target/release/?.so"));
    command
}

pub fn vector(folder: &TempDir) -> Command {
    let mut command = Command::new(vector_path().unwrap());
    command.current_dir(folder.path()).env("VECTOR_THREADS", "2").env("VECTOR_COLOR", "never");
    command
}

/// `demo.yaml` with other options, between the transforms that make and show events.
pub fn configuration(options: &str) -> String {
    let demo = read("plugin-conf/vector/demo.yaml");
    assert!(demo.contains(DEMO_OPTIONS));
    let demo = demo.replace("inputs: [lines]", "inputs: [events]").replace("inputs: [klog]", "inputs: [shown]");
    demo.replace("data_dir: /tmp", "data_dir: .").replace("\nsinks:", AROUND).replace(DEMO_OPTIONS, options)
}

/// A Lua string with any bytes in it.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    format!("\"{}\"", text.as_ref().escape_ascii())
}

/// An event of the `file` source, read at 2026-05-11T05:41:00Z and some nanoseconds.
pub fn line(file: &str, text: impl AsRef<[u8]>, nanos: i32) -> String {
    line_at(file, text, jiff::Timestamp::new(READ_AT.into(), nanos).unwrap())
}

pub fn line_at(file: &str, text: impl AsRef<[u8]>, time: jiff::Timestamp) -> String {
    let time = time.strftime("{year=%Y,month=%m,day=%d,hour=%H,min=%M,sec=%S,nanosec=%N,yday=%j,wday=2,isdst=false}");
    format!("{{log={{message={},file={},timestamp={time}}}}}", quoted(text), quoted(file))
}

pub struct Running {
    host: Host,
    pub process: Process,
}

impl Host {
    pub fn start(self, options: &str) -> Running {
        self.start_with(&plugin(), options)
    }

    pub fn start_with(self, library: &Path, options: &str) -> Running {
        let folder = folder_with(library);
        let mut command = if self == Self::Lua { lua(&folder) } else { vector(&folder) };
        if self == Self::Lua {
            command.arg(project("tests/vector/host.lua")).arg(options);
        } else {
            std::fs::write(folder.path().join("vector.yaml"), configuration(options)).unwrap();
            command.args(["-c", "vector.yaml"]);
        }
        Running { host: self, process: Process::start(&mut command, folder) }
    }

    /// All that comes of some events. No timeout cuts an entry, however slow the machine is.
    pub fn run(self, options: &str, events: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Value> {
        let mut running = self.start(&format!("{{flush_timeout_ms=3600000,{options}}}"));
        running.send(events);
        running.finish()
    }

    /// What is printed when the options are refused. In Vector, that is by `vector validate`.
    pub fn refusal(self, options: &str) -> String {
        let folder = folder_with(&plugin());
        std::fs::write(folder.path().join("vector.yaml"), configuration(options)).unwrap();
        let done = match self {
            Self::Lua => lua(&folder).arg(project("tests/vector/host.lua")).arg(options).output(),
            Self::Vector => vector(&folder).args(["validate", "vector.yaml"]).output(),
        };
        let done = done.unwrap();
        assert!(done.status.code().is_some_and(|code| code != 0), "{options}: {}", done.status);
        String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into()
    }
}

impl Running {
    pub fn send(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        for line in lines {
            let written = writeln!(self.process.child.stdin.as_ref().unwrap(), "{}", line.as_ref());
            written.unwrap_or_else(|error| panic!("{error}:\n{}", self.process.stderr()));
        }
    }

    /// Waits, with the timer running, until that many events have left.
    pub fn wait_for(&mut self, count: usize) -> Vec<Value> {
        let host = self.host;
        self.process.wait_for("the events", |process| {
            if host == Host::Lua {
                writeln!(process.child.stdin.as_ref()?, "tick").ok()?;
            }
            Some(events(host, process)).filter(|events| events.len() >= count)
        })
    }

    /// Ends the input, and returns all that has left.
    pub fn finish(&mut self) -> Vec<Value> {
        drop(self.process.child.stdin.take());
        self.process.succeed();
        assert!(!self.process.stderr().contains("ERROR"), "{}", self.process.stderr());
        self.events()
    }

    pub fn events(&self) -> Vec<Value> {
        events(self.host, &self.process)
    }
}

fn events(host: Host, process: &Process) -> Vec<Value> {
    let stdout = process.stdout();
    if host == Host::Vector {
        return printed(&stdout).collect();
    }
    let lines = stdout.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
    let unpack = |line: &[u8]| match serde_json::from_slice(line).unwrap() {
        batch @ Value::Array(_) => restore(serde_json::from_value(batch).unwrap()),
        event => vec![event],
    };
    lines.flat_map(unpack).collect()
}

/// What the `remap` does.
fn restore([mut records, inexact, times]: [BTreeMap<String, Value>; 3]) -> Vec<Value> {
    let time = |time: jiff::Timestamp| json!(format!("timestamp:{time:.9}"));
    for (key, pair) in inexact {
        let record = records.entry(key).or_insert(pair[0].clone());
        for item in pair[1].as_array().unwrap() {
            let place = item[0].as_array().unwrap().iter().fold(&mut *record, |value, step| match step.as_str() {
                Some(key) => &mut value[key],
                None => &mut value[step.as_u64().unwrap() as usize],
            });
            let text = item[2].as_str().unwrap();
            *place = match item[1].as_str().unwrap() {
                "timestamp" => time(text.parse().unwrap()),
                "bytes" => json!(format!("bytes:{text}")),
                _ if text.ends_with("inf") => json!(format!("float:{text}")),
                _ => serde_json::from_str(&json!(text.parse::<f64>().unwrap()).to_string()).unwrap(),
            };
        }
    }
    for (key, nanos) in times {
        let nanos = nanos.as_i64().unwrap().into();
        records.get_mut(&key).unwrap()["timestamp"] = time(jiff::Timestamp::from_nanosecond(nanos).unwrap());
    }
    records.into_values().collect()
}
