//! The ways to load the plugin, with the demonstration's configurations.

use crate::support::fluent_bit::{FluentBit, in_each, plugin, printed};
use crate::support::process::output;
use crate::support::*;
use libtest_mimic::Trial;

pub fn trials(hosts: &[FluentBit]) -> Vec<Trial> {
    let loads = in_each(hosts, "loads_by_flag_plugins_file_and_yaml", "tail stdout", loads);
    loads.into_iter().chain(in_each(hosts, "help_lists_the_options", "", help)).collect()
}

fn loads(host: &FluentBit) {
    let (folder, plugin) = (tempfile::tempdir().unwrap(), plugin().display().to_string());
    let write = |name: &str, text: String| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).display().to_string()
    };
    let list = write("plugins.conf", format!("[PLUGINS]\n    Path {plugin}\n"));
    let classic = write(
        "demo.conf",
        read("plugin-conf/demo.conf").replace("[SERVICE]\n", &format!("[SERVICE]\n    Plugins_File {list}\n")),
    );
    let yaml = write("demo.yaml", format!("plugins:\n  - {plugin}\n{}", read("plugin-conf/demo.yaml")));
    let by_flag = |config| vec!["-e", &plugin, "-c", config];
    for arguments in
        [by_flag("plugin-conf/demo.conf"), by_flag("plugin-conf/demo.yaml"), vec!["-c", &classic], vec!["-c", &yaml]]
    {
        let stdout = output(host.command().args(arguments).env("KLOG_INPUT", "plugin-conf/sample.log"));
        assert_eq!(
            texts(&printed(stdout.as_bytes()).collect::<Vec<_>>()),
            texts(&run(&[], &read("plugin-conf/sample.log")))
        );
    }
}

fn help(host: &FluentBit) {
    let help = output(host.command().arg("-e").arg(plugin()).args(["-F", "klog", "-h"]));
    for option in klog_filter::OPTIONS {
        assert!(help.contains(option.name) && help.contains(&option.help[..15]), "{}: {help}", option.name);
    }
}
