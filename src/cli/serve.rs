use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::{FolderArgs, signals};
use crate::catalog::Catalog;
use crate::error::Result;
use crate::mcp;
use crate::run::Runner;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    folders: FolderArgs,
}

pub fn run(home: &Home, args: Args) -> Result<()> {
    let runner = Runner::new(home, &args.folders.into())?;
    // Only our own events: rmcp's quote the messages, and those hold the user's parameters.
    let ours = Targets::new().with_target("skillgate", Level::INFO);
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).finish().with(ours).init();
    let runtime = super::runtime()?;
    let served =
        runtime.block_on(async { mcp::serve(Catalog::new(home), runner, signals::cancelled_on_quit()?).await });
    runtime.shutdown_background();
    served
}
