use clap::CommandFactory;

use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(Args { shell }: &Args) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(*shell, &mut super::Cli::command(), "skillgate", &mut script);
    Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
}
