//! The launcher process: confines one job, supervises it, and reports how it ended.

use std::io;
use std::os::fd::AsFd;

use super::channel::Channel;
use super::messages::{Failure, Report, Step};
use super::processes::exit;
use super::watchdog::Watchdog;
use super::{confine, supervisor};
use crate::sandbox::Ending;

pub fn launch() -> ! {
    // Whatever started the server may have left descriptors open in it. The supervisor follows paths for the script,
    // and one through /dev/fd could leave the sandbox by them.
    // SAFETY: the process has just started, and nothing in it owns a descriptor.
    let closed = unsafe { confine::close_other_descriptors(0) };
    let Ok(socket) = io::stdin().as_fd().try_clone_to_owned() else { std::process::exit(1) };
    let mut server = Channel::over(socket.into());
    let report = run_job(&mut server, closed).map_or_else(Report::Failed, Report::Ended);
    exit(i32::from(server.send(&report, None).is_err()))
}

fn run_job(server: &mut Channel, closed: io::Result<()>) -> Result<Ending, Failure> {
    let (order, null_device) = confine::isolate_launcher(server)?;
    // The failure has waited for the order, so that the server is there to hear it.
    closed.step("closing inherited descriptors")?;
    // The watchdog measures the run folder before the script can write to it.
    let watchdog = Watchdog::new(&order);
    let script = confine::start_script(&order, server, &null_device)?;
    supervisor::supervise(script, watchdog, &order, server)
}
