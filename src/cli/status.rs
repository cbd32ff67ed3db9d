use super::terminal::{self, say};
use crate::error::Result;
use crate::store::Home;
use crate::store::activity::{self, UnderWay};
use crate::text::local_time;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let calls = activity::under_way(home)?;
    if args.json {
        terminal::json(&calls);
    } else if calls.is_empty() {
        say("Nothing runs or waits.");
    } else {
        terminal::table(&["SINCE", "RUN", "WHAT", "FROM", "PID", "STAGE"], calls.iter().map(row).collect());
    }
    Ok(())
}

fn row(UnderWay { call, stage }: &UnderWay) -> Vec<String> {
    let from = call.client.as_ref().map_or_else(|| call.via.to_string(), |client| format!("{} ({client})", call.via));
    vec![local_time(call.since), call.run.to_string(), call.title(), from, call.pid.to_string(), stage.words().into()]
}
