//! The `klog-filter` command: the engine on files and pipes.

#![forbid(unsafe_code)]

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
