use std::process::ExitCode;

use skillgate::{cli, sandbox};

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == sandbox::LAUNCH_ARGUMENT) {
        sandbox::launch();
    }
    cli::main()
}
