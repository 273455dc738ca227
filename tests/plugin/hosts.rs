//! One way to drive the stand-in host and a real one, call by call.

use crate::support::fluent_bit::{FluentBit, plugin, printed};
use crate::support::process::{Process, output};
use crate::support::{encode, project, to_json};
use rmpv::Value as Pack;
use serde_json::Value;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub fn compile(name: &str, sources: &[&str], flags: &[&str]) -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut compiler = Command::new(std::env::var("CC").unwrap_or("cc".into()));
    compiler
        .args(["-std=c11", "-g", "-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror", "-Iinclude", "-o"])
        .arg(&program);
    output(compiler.args(sources).args(flags).current_dir(project("")));
    program
}

pub fn valgrind(program: &Path) -> Command {
    let mut command = Command::new("valgrind");
    command.args([
        "-q",
        "--error-exitcode=9",
        "--leak-check=full",
        "--errors-for-leak-kinds=definite",
        "--show-leak-kinds=definite",
    ]);
    command.arg(program);
    command
}

const LINK: &[&str] = &["-rdynamic", "-ldl", "-Wl,-z,now"];
static HOST: LazyLock<PathBuf> = LazyLock::new(|| compile("host", &["tests/c/host.c", "tests/c/allocator.c"], LINK));
static PLAIN_HOST: LazyLock<PathBuf> = LazyLock::new(|| compile("plain-host", &["tests/c/host.c"], LINK));

pub enum Host<'a> {
    StandIn,
    StandInUnderValgrind,
    Real(&'a FluentBit),
}

impl Host<'_> {
    /// `options` are `key=value`, separated by spaces. The stand-in also takes its `+flags` here.
    pub fn start(&self, options: &str) -> Session {
        self.start_with(&plugin(), options)
    }

    pub fn start_with(&self, plugin: &Path, options: &str) -> Session {
        let (folder, options) = (tempfile::tempdir().unwrap(), options.split_whitespace());
        let mut command = match self {
            Self::StandIn => Command::new(&*HOST),
            Self::StandInUnderValgrind => valgrind(&PLAIN_HOST),
            Self::Real(host) => host.command(),
        };
        let is_real = matches!(self, Self::Real(_));
        if is_real {
            command
                .arg("-e")
                .arg(plugin)
                .args("-f 0.1 -i forward -p unix_path=socket -p buffer_max_size=16M -F klog -m *".split(' '));
            // With one input and one output, the output needs no `Match`. The plugin's own input must not spoil that.
            command
                .args(options.flat_map(|option| ["-p", option]))
                .args("-o stdout -p format=json_lines -p json_date_key=false".split(' '));
        } else {
            command.arg(plugin).args(options);
        }
        Session { process: Process::start(command.current_dir(folder.path()), folder), is_real }
    }
}

pub struct Session {
    pub process: Process,
    is_real: bool,
}

impl Session {
    /// Makes one filter call.
    pub fn call(&mut self, tag: &str, chunk: &[u8]) {
        if !self.is_real {
            let framed = [tag.as_bytes(), chunk].map(|part| [&(part.len() as u32).to_le_bytes(), part].concat());
            return self.process.child.stdin.as_mut().unwrap().write_all(&framed.concat()).unwrap();
        }
        let mut socket = self.process.wait_for("listening", |host| UnixStream::connect(host.path("socket")).ok());
        let message = vec![tag.into(), Pack::Binary(chunk.into()), Pack::Map(vec![("chunk".into(), "id".into())])];
        socket.write_all(&encode(&Pack::Array(message))).unwrap();
        socket.read_exact(&mut [0]).expect("the host acknowledges the chunk");
    }

    fn records(process: &Process, is_real: bool) -> Vec<Value> {
        let stdout = process.stdout();
        let mut rest = &stdout[..];
        let events = std::iter::from_fn(|| rmpv::decode::read_value(&mut rest).ok());
        if is_real { printed(&stdout).collect() } else { events.map(|event| to_json(&event[1])).collect() }
    }

    /// Waits for this many records while the host runs on.
    #[track_caller]
    pub fn wait(&mut self, count: usize) -> Vec<Value> {
        let is_real = self.is_real;
        self.process.wait_for("delivery", |process| {
            Some(Self::records(process, is_real)).filter(|records| records.len() >= count)
        })
    }

    /// Shuts the host down, and returns all its records.
    #[track_caller]
    pub fn stop(&mut self) -> Vec<Value> {
        if self.is_real {
            self.process.terminate();
        } else {
            self.process.child.stdin.take();
            self.process.succeed();
        }
        Self::records(&self.process, self.is_real)
    }
}
