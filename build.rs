//! Generates the C header, and names the shared library so that Fluent Bit can find its second plugin.

use std::env;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src/ffi/capi.rs");
    println!("cargo::rerun-if-changed=include/cbindgen.toml");
    let header = PathBuf::from(env::var("OUT_DIR")?).join("klog_filter.h");
    let config = cbindgen::Config::from_file("include/cbindgen.toml")?;
    cbindgen::Builder::new().with_config(config).with_src("src/ffi/capi.rs").generate()?.write_to_file(header);

    // Fluent Bit derives a plugin's symbol from the name of its file, so one file can hold only one plugin. But the
    // loader also matches a name against the sonames of what it has loaded, which gives this file a second name.
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,flb-in_klog_flush.so");
    }
    Ok(())
}
