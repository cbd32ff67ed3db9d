//! The launcher process: confines one job, supervises it, and reports how it ended.

use std::io;
use std::os::fd::AsFd;

use super::channel::Channel;
use super::messages::{Failure, Report};
use super::processes::exit;
use super::watchdog::Watchdog;
use super::{confine, supervisor};
use crate::sandbox::Ending;

pub fn launch() -> ! {
    let Ok(socket) = io::stdin().as_fd().try_clone_to_owned() else { std::process::exit(1) };
    let mut server = Channel::over(socket.into());
    let report = run_job(&mut server).map_or_else(Report::Failed, Report::Ended);
    exit(i32::from(server.send(&report, None).is_err()))
}

fn run_job(server: &mut Channel) -> Result<Ending, Failure> {
    let (order, null_device) = confine::isolate_launcher(server)?;
    // The watchdog measures the run folder before the script can write to it.
    let watchdog = Watchdog::new(&order);
    let script = confine::start_script(&order, server, &null_device)?;
    supervisor::supervise(script, watchdog, &order, server)
}
