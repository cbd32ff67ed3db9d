use std::process::ExitCode;

use skillgate::{cli, sandbox};

fn main() -> ExitCode {
    match std::env::args_os().nth(1) {
        Some(first) if first == sandbox::LAUNCH_ARGUMENT => sandbox::launch(),
        Some(first) if first == sandbox::ATTEMPT_ARGUMENT => sandbox::make_attempt(),
        _ => cli::main(),
    }
}
