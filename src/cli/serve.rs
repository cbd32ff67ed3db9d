use std::time::Duration;

use tracing::Level;
use tracing_appender::non_blocking::NonBlockingBuilder;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::{FolderArgs, signals};
use crate::error::Result;
use crate::mcp;
use crate::run::Folders;
use crate::session::{Agent, Caller, Selection, Session};
use crate::skill::{ScriptId, SkillName};
use crate::store::Home;

const MAX_UNREAD_LOG_LINES: usize = 256;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("destination").args(["workdir", "output_dir"]).multiple(true))]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub struct Args {
    #[command(flatten)]
    folders: FolderArgs,
    /// Serve only this skill (repeatable) [default: every active skill]
    #[arg(long, value_name = "NAME")]
    skill: Vec<SkillName>,
    /// Offer `run_skill_script` in place of one tool for each script, for big catalogs
    #[arg(long)]
    compact: bool,
    /// Ask even about scripts approved with --no-confirm
    #[arg(long, conflicts_with = "agent")]
    always_confirm: bool,
    /// Answer a call after this long, and let the model fetch the result with `wait_for_run`
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    detach_after: Option<u32>,
    /// Never ask, and offer only the scripts named with --script; needs --workdir or --output-dir
    #[arg(long, requires = "script", requires = "destination")]
    agent: bool,
    /// A script for --agent (repeatable)
    #[arg(long, value_name = "SKILL/SCRIPT", requires = "agent")]
    script: Vec<ScriptId>,
    /// Let --agent run scripts that have hosts
    #[arg(long, requires = "agent")]
    allow_network: bool,
    /// Let --agent write input files with `draft_input`
    #[arg(long, requires = "agent")]
    allow_drafts: bool,
}

pub fn run(home: &Home, args: Args) -> Result<()> {
    let folders = Folders::new(home, &args.folders.into())?;
    for missing in args.skill.iter().filter_map(|skill| home.require_installed(skill).err()) {
        super::terminal::warn(missing.cause());
    }
    let caller = if args.agent {
        Caller::Agent(Agent {
            scripts: args.script,
            allow_network: args.allow_network,
            allow_drafts: args.allow_drafts,
        })
    } else {
        Caller::Assistant { always_confirm: args.always_confirm }
    };
    let session = Session::new(home, caller, folders, Selection { skills: args.skill, is_compact: args.compact })?;
    let detach_after = args.detach_after.map(|seconds| Duration::from_secs(seconds.into()));
    // Only our own events: rmcp's quote the messages, and those hold the user's parameters.
    let ours = Targets::new().with_target("skillgate", Level::INFO);
    // A client may never read stderr. Lines are then dropped, and the end of the server does not wait for them either.
    let (stderr, flush_on_drop) =
        NonBlockingBuilder::default().buffered_lines_limit(MAX_UNREAD_LOG_LINES).finish(std::io::stderr());
    std::mem::forget(flush_on_drop);
    tracing_subscriber::fmt().with_writer(stderr).with_target(false).finish().with(ours).init();
    let runtime = super::runtime()?;
    let served = runtime.block_on(async { mcp::serve(session, detach_after, signals::cancelled_on_quit()?).await });
    runtime.shutdown_background();
    served
}
