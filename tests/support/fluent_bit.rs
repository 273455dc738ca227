//! Real Fluent Bits, and the plugin to load into them.

use super::process::{Process, on_path, output};
use super::project;
use libtest_mimic::Trial;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

/// The library that cargo built with these tests, under the name that Fluent Bit needs.
pub fn test_plugin() -> &'static Path {
    static PATH: OnceLock<PathBuf> = OnceLock::new();
    PATH.get_or_init(|| {
        let link = Path::new(env!("CARGO_TARGET_TMPDIR")).join("flb-filter_klog.so");
        let _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(std::env::current_exe().unwrap().with_file_name("libklog_filter.so"), &link)
            .unwrap();
        link
    })
}

/// The release build, when `make` runs the tests.
pub fn plugin() -> PathBuf {
    std::env::var_os("KLOG_PLUGIN").map_or_else(|| test_plugin().into(), PathBuf::from)
}

#[derive(Clone)]
pub struct FluentBit {
    path: PathBuf,
    pub version: String,
    help: String,
}

impl FluentBit {
    /// Those in `FLUENT_BIT`, else the one on `PATH`.
    pub fn all() -> Vec<Self> {
        let named = std::env::var_os("FLUENT_BIT").filter(|paths| !paths.is_empty());
        let paths: Vec<_> = named.map_or_else(
            || on_path("fluent-bit").into_iter().collect(),
            |paths| std::env::split_paths(&paths).collect(),
        );
        let describe = |path: PathBuf| {
            let help = output(Command::new(&path).arg("--help"));
            let version = output(Command::new(&path).arg("--version"));
            let version = version.split_whitespace().nth(2).unwrap().to_owned()
                + if help.contains("JEMALLOC") { "-jemalloc" } else { "" };
            Self { path, version, help }
        };
        paths.into_iter().map(describe).collect()
    }

    /// Whether it was built with a plugin or a feature.
    pub fn has(&self, name: &str) -> bool {
        self.help.split_whitespace().any(|word| word == name)
    }

    pub fn is_at_least(&self, major: u32, minor: u32) -> bool {
        let numbers =
            self.version.trim_start_matches('v').split('.').take(2).map(|number| number.parse::<u32>().unwrap());
        numbers.ge([major, minor])
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.current_dir(project(""));
        command
    }

    /// Starts it in `folder` with the plugin and a YAML configuration.
    pub fn start(&self, folder: tempfile::TempDir, yaml: &str) -> Process {
        let config = folder.path().join("fluent-bit.yaml");
        std::fs::write(&config, yaml).unwrap();
        Process::start(self.command().current_dir(folder.path()).arg("-e").arg(plugin()).arg("-c").arg(config), folder)
    }
}

/// The whole lines of JSON among what was printed.
pub fn printed(stdout: &[u8]) -> impl Iterator<Item = Value> {
    let lines =
        stdout.split_inclusive(|byte| *byte == b'\n').filter(|line| line.starts_with(b"{") && line.ends_with(b"\n"));
    lines.map(|line| serde_json::from_slice(line).unwrap())
}

/// A case that runs if nothing is `missing`. Otherwise it says what is, and counts as ignored.
pub fn trial(name: String, missing: Option<String>, case: impl FnOnce() + Send + 'static) -> Trial {
    let name = missing.as_ref().map_or(name.clone(), |missing| format!("{name} (NOT RUN: no {missing})"));
    Trial::test(name, || {
        case();
        Ok(())
    })
    .with_ignored_flag(missing.is_some())
}

/// One case for each real Fluent Bit that has the plugins it `needs`, separated by spaces.
pub fn in_each(
    hosts: &[FluentBit],
    name: &str,
    needs: &str,
    case: impl Fn(&FluentBit) + Clone + Send + 'static,
) -> Vec<Trial> {
    if hosts.is_empty() {
        return vec![trial(
            format!("fluent-bit::{name}"),
            Some("Fluent Bit on PATH or in FLUENT_BIT".into()),
            || unreachable!(),
        )];
    }
    let of_host = |host: &FluentBit| {
        let missing = needs.split_whitespace().find(|need| !host.has(need)).map(|need| format!("{need} in this build"));
        let (host, case) = (host.clone(), case.clone());
        trial(format!("fluent-bit-{}::{name}", host.version), missing, move || case(&host))
    };
    hosts.iter().map(of_host).collect()
}
