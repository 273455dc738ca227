//! The real command, on files, folders, archives and pipes.

#[path = "../support/mod.rs"]
mod support;

mod bounds;
mod clients;
mod exports;
mod filters;
mod incidents;
mod inputs;
mod live;
mod parse;
mod places;
mod report;
mod show;
mod stored;

use serde_json::{Value, json};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use support::*;

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_klog-filter"));
    command
        .args(arguments)
        .current_dir(project(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

fn on_file(arguments: &[&str], content: impl AsRef<[u8]>) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    file.as_file().set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(READ_AT.into())).unwrap();
    command(arguments).arg(file.path()).output().unwrap()
}

#[track_caller]
fn stdout(done: Output) -> String {
    assert!(done.status.success() && done.stderr.is_empty(), "{done:?}");
    String::from_utf8(done.stdout).unwrap()
}

#[track_caller]
fn fails_with(done: &Output, code: i32, part: &str) {
    let message = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.code() == Some(code) && message.lines().count() == 1 && message.contains(part), "{done:?}");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn on_path(arguments: &[&str], path: impl AsRef<Path>) -> Output {
    command(arguments).arg(path.as_ref()).output().unwrap()
}

/// A folder with these files in it.
fn folder(files: &[(&str, impl AsRef<[u8]>)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        let read_at = std::time::UNIX_EPOCH + std::time::Duration::from_secs(READ_AT.into());
        std::fs::File::open(path).unwrap().set_modified(read_at).unwrap();
    }
    folder
}

fn on_disk(files: &[(String, Vec<u8>)]) -> tempfile::TempDir {
    folder(&files.iter().map(|(name, content)| (name.as_str(), content)).collect::<Vec<_>>())
}

fn tar(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, &content[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn zip(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn table(delimiter: u8, header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    writer.write_record(header).unwrap();
    rows.for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn on_pipe(arguments: &[&str], content: impl AsRef<[u8]>) -> Output {
    let mut child = command(arguments).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let content = content.as_ref().to_vec();
    std::thread::spawn(move || input.write_all(&content));
    child.wait_with_output().unwrap()
}

#[track_caller]
fn document(done: Output) -> Value {
    serde_json::from_str(&stdout(done)).unwrap()
}

/// The time of day, this many milliseconds after 05:00.
fn clock(ms: u64) -> String {
    format!("{:02}:{:02}:{:02}.{:03}", 5 + ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000)
}

/// A klog entry at that time.
fn entry(ms: u64, severity: char, source: &str, message: &str) -> String {
    format!("{severity}0511 {}000       1 {source}] {message}\n", clock(ms))
}

/// A request's trace that ends at that time, and that waited for etcd all along.
fn slow_trace(ms: u64, took: u64) -> String {
    let (id, start) = (ms + 1, clock(ms - took));
    let head =
        format!(r#"Trace[{id}]: "Update" audit-id:id-{ms},url:/api/v1/nodes/n{ms},user-agent:kubelet/v1,verb:PUT"#);
    entry(ms, 'I', "trace.go:236", &format!("{head} (11-May-2026 {start}) (total time: {took}ms):"))
        + &format!("Trace[{id}]: [\"GuaranteedUpdate etcd3\" key:/minions/n {took}ms ({start})\n")
        + &format!("Trace[{id}]:  ---\"Txn call completed\" {took}ms ({})]\n", clock(ms))
        + &format!("Trace[{id}]: [{took}ms] [{took}ms] END\n")
}

/// An audit event of a request for secrets that ends at that time.
fn audit(ms: u64, took: u64, verb: &str, user: &str, status: u16, annotations: Value) -> String {
    let [start, end] = [ms - took, ms].map(|ms| format!("2026-05-11T{}000Z", clock(ms)));
    format!(
        r#"{{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"id-{ms}","stage":"ResponseComplete","requestURI":"/api/v1/secrets","verb":"{verb}","user":{{"username":"{user}"}},"objectRef":{{"resource":"secrets","apiVersion":"v1"}},"responseStatus":{{"code":{status}}},"requestReceivedTimestamp":"{start}","stageTimestamp":"{end}","annotations":{annotations}}}"#
    ) + "\n"
}
