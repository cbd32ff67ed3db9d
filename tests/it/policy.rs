//! The setting `approval`, and the machine's policy above it.

use crate::support::{World, write};

#[test]
fn on_add_approves_each_added_version_but_no_edit_and_no_revoked_script() {
    let world = World::new();
    write(world.home.join("config.toml"), "approval = \"on-add\"");
    world.add(&world.source("t", "", "done(1)")).ok();
    assert_eq!(world.run(&[]).summary(), "1");
    write(world.installed("t/note"), "");
    world.run(&[]).fails("changed");
    world.add(&world.source("t", "", "done(2)")).ok();
    assert_eq!(world.run(&[]).summary(), "2");
    write(world.home.join("config.toml"), "approval = \"local\"");
    world.run(&[]).fails("not_approved");
    write(world.home.join("config.toml"), "approval = \"on-add\"");
    world.cli(&["revoke", "t"]).ok();
    world.add(&world.source("t", "", "done(3)")).ok();
    world.run(&[]).fails("not_approved");
}

#[test]
fn a_local_approval_does_not_count_under_two_party_or_a_broken_setting() {
    let world = World::with("", "done()");
    write(world.home.join("nobody"), "");
    for (setting, word) in [
        ("approval = \"two-party\"\nreviewers = \"nobody\"", "not_approved"),
        ("approval = \"two-party\"", "refused"),
        ("approval = \"two-parties\"", "refused"),
    ] {
        write(world.home.join("config.toml"), setting);
        world.run(&[]).fails(word);
    }
    write(world.home.join("config.toml"), "approval = \"local\"");
    world.run(&[]).ok();
}

/// The policy's real path, on a layer over /etc that only the test's own namespace sees.
#[cfg(target_os = "linux")]
mod machine {
    use crate::support::{Ran, World, command, program, write};
    use crate::two_party::Team;

    fn under(policy: &str, team: &Team, world: &World, script: &str) -> Ran {
        let set_up = "umask 022; mkdir -p layer; mount -t tmpfs -o mode=755 tmpfs layer; mkdir layer/skillgate
            printf %s \"$POLICY\" > layer/skillgate/policy.toml; cat \"$REVIEWERS\" > layer/skillgate/reviewers
            mount -t overlay -o lowerdir=layer:/etc overlay /etc 2>/dev/null || { cp -a /etc/. layer 2>/dev/null; mount --bind layer /etc; }
            ";
        let mut shell = command("unshare");
        shell.args(["--map-root-user", "--mount", "sh", "-c", &format!("{set_up}{script}")]).current_dir(&world.root);
        shell.env("POLICY", policy).env("REVIEWERS", team.reviewers());
        shell.env("SKILLGATE_HOME", &world.home).env("SG", program()).output().unwrap().into()
    }

    const STRICT: &str = "approval = 'two-party'\nreviewers = 'reviewers'\n";

    #[test]
    fn a_users_own_settings_cannot_weaken_it() {
        let (team, world) = (Team::new(), World::with("", "done('unsigned')"));
        team.sign_approve_and_publish();
        let own_list = team.reviewers().display().to_string();
        write(world.home.join("config.toml"), format!("approval = 'on-add'\nreviewers = '{own_list}'"));
        world.run(&[]).ok();
        let approve = format!("$SG approve t --digest {}", world.digest("t"));
        under(STRICT, &team, &world, "$SG run t/main").fails("not_approved");
        under(STRICT, &team, &world, &approve).fails("refused");
        under(STRICT, &team, &world, "$SG add sources/t --home new; $SG run t/main --home new").fails("not_approved");
        under(STRICT, &team, &world, "$SG try sources/t main").fails("not_approved").says("allow_try");
        under(&format!("{STRICT}allow_try = true"), &team, &world, "$SG try sources/t main").ok();

        let signed = format!("$SG add {} && $SG run t/main", team.repository.url());
        under(STRICT, &team, &world, &signed).ok().says("\"done\"");
        under("approval = 'two-party'", &team, &world, &signed).fails("refused").says("names no reviewers");
    }

    #[test]
    fn nor_can_they_let_the_model_ask_to_read() {
        let (team, world) = (Team::new(), World::with("", "done()"));
        write(world.home.join("config.toml"), "allow_reading = true");
        let meta = r#"{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}"#;
        let request = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{{"_meta":{meta}}}}}"#);
        // The server's input stays open until its answer has been read.
        let list =
            format!("rm -f go; mkfifo go; {{ echo '{request}'; cat go; }} | $SG serve | {{ head -n 1; : > go; }}");
        under("", &team, &world, &list).ok().says("ask_to_read");
        under("allow_reading = false", &team, &world, &list).ok().says("draft_input").omits("ask_to_read");
    }

    #[test]
    fn a_policy_that_is_broken_or_open_to_users_lets_nothing_run() {
        let (team, world) = (Team::new(), World::with("", "done()"));
        under("approval = 'local'", &team, &world, "$SG run t/main").ok();
        under("approval = ", &team, &world, "$SG run t/main").fails("refused").says("policy.toml");
        let open = format!("approval = 'two-party'\nreviewers = '{}'", team.reviewers().display());
        under(&open, &team, &world, "$SG run t/main").fails("refused").says("others than root");
    }
}
