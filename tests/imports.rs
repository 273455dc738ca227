//! No module imports one that imports it.
//!
//! This reads the `crate::` and `super::` paths in the source, apart from its tests and comments. A name that a
//! `mod.rs` only re-exports counts as imported from the file that defines it.

use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

type Module = Vec<String>;
type Graph = BTreeMap<Module, BTreeSet<Module>>;

/// The code of every module under `folder`.
fn read_modules(folder: &Path, parent: &Module, modules: &mut BTreeMap<Module, String>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let child = [&parent[..], &[name.into()]].concat();
        if path.is_dir() {
            read_modules(&path, &child, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") && name != "main" {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let code: Vec<_> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            modules.insert(if matches!(name, "mod" | "lib") { parent.clone() } else { child }, code.join("\n"));
        }
    }
}

/// `a::{b, c::{d, e}}` as `a::b`, `a::c::d` and `a::c::e`.
fn expand(tree: &str) -> Vec<Module> {
    let (mut paths, mut stack, mut path) = (Vec::new(), Vec::new(), Module::new());
    static TOKENS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\bas \w+|\w+|[{},]").unwrap());
    for token in TOKENS.find_iter(tree).map(|token| token.as_str()).chain([","]) {
        match token {
            "{" => stack.push(path.len()),
            "," | "}" => {
                let start = stack.last().copied().unwrap_or(0);
                paths.extend((path.len() > start).then(|| path.clone()));
                if token == "}" {
                    stack.pop();
                }
                path.truncate(stack.last().copied().unwrap_or(0));
            }
            name if !name.starts_with("as ") => path.push(name.into()),
            _ => {}
        }
    }
    paths
}

/// The path from the crate's root, if `path` starts there, at a parent, or at a child of `from`.
fn absolute(from: &Module, path: &[String], modules: &BTreeMap<Module, String>) -> Option<Module> {
    let parents = path.iter().take_while(|name| *name == "super").count();
    let path: Vec<_> = path.iter().filter(|name| *name != "self").cloned().collect();
    match path.first()?.as_str() {
        "crate" => Some(path[1..].to_vec()),
        "super" => Some([&from[..from.len() - parents], &path[parents..]].concat()),
        _ => modules.contains_key(&[&from[..], &path[..1]].concat()).then(|| [&from[..], &path].concat()),
    }
}

fn import_graph() -> Graph {
    let mut modules = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Module::new(), &mut modules);
    let reexport = Regex::new(r"pub(?:\(\w+\))? use ([^;]+);").unwrap();
    let mention = Regex::new(r"(?-u:\b)use ([^;]+);|([[:word:]]+(?:::[[:word:]]+)+)").unwrap();
    let mut reexports = BTreeMap::new();
    for (module, code) in &modules {
        for path in reexport.captures_iter(code).flat_map(|found| expand(&found[1])) {
            let name = [&module[..], &path[path.len() - 1..]].concat();
            reexports.extend(absolute(module, &path, &modules).map(|target| (name, target)));
        }
    }
    let defining_module = |mut path: Module| loop {
        let length = (0..=path.len()).rev().find(|length| modules.contains_key(&path[..*length])).unwrap();
        match path.get(..length + 1).and_then(|name| reexports.get(name)) {
            Some(target) => path = [target, &path[length + 1..]].concat(),
            None => return path[..length].to_vec(),
        }
    };
    let imports = |(module, code): (&Module, &String)| {
        let code = reexport.replace_all(code, "");
        let paths =
            mention.captures_iter(&code).flat_map(|found| expand(found.get(1).or(found.get(2)).unwrap().as_str()));
        let targets = paths.filter_map(|path| absolute(module, &path, &modules)).map(defining_module);
        (module.clone(), targets.filter(|target| target != module).collect())
    };
    modules.iter().map(imports).collect()
}

/// The imports that are part of a cycle.
fn cycles(graph: &Graph) -> Vec<String> {
    let reaches = |from: &Module, goal: &Module| {
        let (mut seen, mut next) = (BTreeSet::new(), vec![from]);
        while let Some(module) = next.pop() {
            next.extend(graph.get(module).into_iter().flatten().filter(|target| seen.insert(*target)));
        }
        seen.contains(goal)
    };
    let edges = graph.iter().flat_map(|(from, targets)| targets.iter().map(move |to| (from, to)));
    edges
        .filter(|(from, to)| reaches(to, from))
        .map(|(from, to)| format!("{} -> {}", from.join("::"), to.join("::")))
        .collect()
}

fn top_level(graph: &Graph) -> Graph {
    let top = |module: &Module| module.iter().take(1).cloned().collect::<Module>();
    let mut folded = Graph::new();
    for (from, targets) in graph {
        folded.entry(top(from)).or_default().extend(targets.iter().map(top).filter(|to| *to != top(from)));
    }
    folded
}

#[test]
fn no_file_imports_one_that_imports_it() {
    let found = cycles(&import_graph());
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn no_top_level_module_imports_one_that_imports_it() {
    let found = cycles(&top_level(&import_graph()));
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn the_merger_knows_nothing_of_what_reads_its_entries() {
    let graph = top_level(&import_graph());
    let imports: Vec<_> = graph[&vec!["merge".to_owned()]].iter().map(|module| module.join("::")).collect();
    assert_eq!(imports, ["event", "fault", "line", "parse", "scan"]);
}

#[test]
fn a_cycle_is_found() {
    let name = |name: &str| vec![name.to_owned()];
    let graph = [("a", "b"), ("b", "c"), ("c", "b")].map(|(from, to)| (name(from), BTreeSet::from([name(to)])));
    assert_eq!(cycles(&graph.into()), ["b -> c", "c -> b"]);
    assert_eq!(
        expand("a::{self, b as x, c::{d, e}}"),
        [&["a", "self"][..], &["a", "b"], &["a", "c", "d"], &["a", "c", "e"]]
    );
}
