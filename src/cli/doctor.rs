use serde_json::json;

use super::terminal::{self, GREEN, RED, heading, say, styled};
use crate::admin::connect::{Client, Standing};
use crate::catalog::Catalog;
use crate::environment::Interpreter;
use crate::error::{Kind, Result};
use crate::runtime::python::{discovery, uv};
use crate::sandbox::{Description, Finding, Sandbox};
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    Catalog::new(home).require_usable_config()?;
    let scratch = home.scratch_folder()?;
    let sandbox = Sandbox::examine(&scratch);
    let mut pythons: Vec<_> = discovery::installed().collect();
    pythons.sort_by_key(|python| std::cmp::Reverse(python.version));
    let user = super::connect::user_folders().ok();
    let standing = |client: Client| Standing::of(client, &client.config_file(user.as_ref()?), home);
    let is_connected = |client: &Client| standing(*client) == Some(Standing::SetUp);
    let clients: Vec<_> = Client::ALL.into_iter().filter(is_connected).map(Client::title).collect();
    if args.json {
        let pythons: Vec<_> =
            pythons.iter().map(|python| json!({"version": python.version_text(), "path": python.executable})).collect();
        let (description, findings) =
            sandbox.as_ref().map_or((None, &[][..]), |(description, findings)| (Some(description), findings));
        terminal::json(
            &json!({"sandbox": description, "protections": findings, "pythons": pythons, "uv": uv::find(), "clients": clients}),
        );
    } else {
        print_sandbox(sandbox.as_ref().ok());
        print_tools(&pythons);
        heading("Clients");
        say(&if clients.is_empty() {
            "  None is connected. `skillgate connect --help` lists them.".to_owned()
        } else {
            format!("  Connected: {}", text::list(clients))
        });
    }
    let failed: Vec<_> =
        sandbox?.1.into_iter().filter(|finding| finding.failure.is_some()).map(|finding| finding.protection).collect();
    if failed.is_empty() {
        return Ok(());
    }
    Err(Kind::Sandbox
        .because(format!("these do not hold here: {}", text::list(failed)))
        .hint("Do not run scripts on private files on this machine, and please report this output as a bug."))
}

fn print_sandbox(sandbox: Option<&(Description, Vec<Finding>)>) {
    let Some((description, findings)) = sandbox else { return styled(RED, "Sandbox: none, so no script runs") };
    styled(terminal::BOLD, &format!("Sandbox: {}", description.layers));
    for Finding { protection, failure } in findings {
        match failure {
            None => styled(GREEN, &format!("  ok      {protection}")),
            Some(why) => styled(RED, &format!("  FAILED  {protection}: {why}")),
        }
    }
    if !description.gaps.is_empty() {
        heading("Not available here");
        for gap in &description.gaps {
            say(&format!("  - {gap}"));
        }
    }
}

fn print_tools(pythons: &[Interpreter]) {
    heading("Python");
    for python in pythons {
        terminal::field(&python.version_text(), &python.executable.to_string_lossy());
    }
    if pythons.is_empty() {
        say("  None was found. Install Python 3, or uv, which can supply one.");
    }
    heading("uv");
    say(&uv::find().map_or_else(
        || format!("  Not found; only skills with packages need it. {}", uv::INSTALL_UV),
        |uv| format!("  {}", uv.display()),
    ));
}
