use super::terminal::{self, say};
use super::{progress, review};
use crate::admin::Admin;
use crate::approval::{Grant, Review};
use crate::catalog::Catalog;
use crate::error::{Kind, Result};
use crate::skill::{ScriptName, SkillName};
use crate::store::Home;
use crate::text;

/// More lines than this fit on no screen.
const LONG_REVIEW: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
    /// The scripts to approve [default: all]
    scripts: Vec<ScriptName>,
    /// Approve the version with this digest (32 or more hex digits) without being asked
    #[arg(long, value_name = "PREFIX", value_parser = review::digest_prefix)]
    digest: Option<String>,
    /// Let the scripts run without a confirmation each time
    #[arg(long)]
    no_confirm: bool,
    /// Sign the approval with this SSH key, or the .pub file of one in your agent
    #[arg(long, value_name = "FILE", value_parser = super::paths::expanded)]
    key: Option<std::path::PathBuf>,
}

pub fn run(home: &Home, Args { skill, scripts, digest, no_confirm, key }: Args) -> Result<()> {
    let admin = Admin::new(home);
    let review = match key {
        Some(_) => admin.review_to_sign(&skill)?,
        None => Catalog::new(home).review(&home.snapshot(&skill)?, &scripts)?,
    };
    let grant = Grant { scripts, no_confirm };
    let scripts = Admin::check_grant(&review, &grant)?;
    match key {
        Some(_) => drop(admin.require_author(review.snapshot())?),
        None => admin.check_policy(review.snapshot(), &scripts, &grant)?,
    }
    let actual = review.snapshot().digest();
    review::require_digest(review.snapshot(), digest.as_deref())?;
    print_review(home, &review, &scripts, no_confirm, digest.is_none());
    review::print_signatures(home, review.snapshot());
    if digest.is_none() {
        ask(&review, &grant, &scripts, key.is_some())?;
    }
    let build = admin.approve(&review, &grant, key.as_deref())?;
    say(&format!("Approved {} at {}.", subject(&skill, &scripts), actual.short()));
    if key.is_some() {
        say(&format!("To pass the signatures on: skillgate export {skill} --signed -o FILE"));
    }
    super::settings::warn_of_problems(home, &skill);
    super::needs::warn(home, review.snapshot());
    progress::wait_for(&build).map(drop)
}

fn subject(skill: &SkillName, scripts: &[ScriptName]) -> String {
    if scripts.is_empty() { format!("the text of {skill}") } else { format!("{skill}/{}", text::list(scripts)) }
}

/// Hints take a moment to make, so they are left out once the decision has been made.
fn print_review(home: &Home, review: &Review, scripts: &[ScriptName], no_confirm: bool, will_ask: bool) {
    let (lines, extent) = review::whole(review, |name| scripts.contains(name), will_ask.then_some(home));
    if will_ask {
        terminal::page(&lines)
    } else {
        terminal::print(&lines)
    }
    // The top of the review has scrolled away by the time of the question.
    let repeats_top = will_ask && (terminal::is_interactive() || lines.len() > LONG_REVIEW);
    if repeats_top {
        say("");
        terminal::print(&review::what_it_may_do(review, |name| scripts.contains(name)));
    }
    terminal::heading(&format!("To approve: {}", subject(review.snapshot().name(), scripts)));
    terminal::field("changes", &extent);
    if !scripts.is_empty() {
        terminal::field("confirm", if no_confirm { "NEVER: a model can run it unasked" } else { "before each run" });
    }
    if repeats_top {
        review::print_notices(&review.notices_for(|script| scripts.contains(&script.name)));
    }
}

fn ask(review: &Review, grant: &Grant, scripts: &[ScriptName], is_signed: bool) -> Result<()> {
    let (skill, digest) = (review.snapshot().name(), review.snapshot().digest());
    if !terminal::is_interactive() {
        let named = grant
            .scripts
            .iter()
            .map(ScriptName::as_str)
            .chain(grant.no_confirm.then_some("--no-confirm"))
            .chain(is_signed.then_some("--key FILE"));
        let named: String = named.flat_map(|word| [" ", word]).collect();
        return Err(Kind::NotConfirmed
            .because("there is no terminal to ask on, so nothing was approved")
            .hint(format!("Once a person has reviewed it: skillgate approve {skill}{named} --digest {digest}")));
    }
    if terminal::confirm(&format!("Approve {} at {}?", subject(skill, scripts), digest.short()))? {
        return Ok(());
    }
    Err(Kind::NotConfirmed
        .because("nothing was approved")
        .hint(format!("Run `skillgate approve {skill}` when you are ready.")))
}
