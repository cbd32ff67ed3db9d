//! Approval by a second person, with real SSH keys and a real repository.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{Ran, Repository, WAITER, World, assert_fails, command, files_in, read, write};

pub struct Team {
    /// The author and the reviewer take turns in this one.
    pub office: World,
    pub repository: Repository,
}

fn keygen(folder: &Path, arguments: &[&str]) -> Ran {
    command("ssh-keygen").current_dir(folder).args(arguments).output().unwrap().into()
}

impl Team {
    pub fn new() -> Self {
        let office = World::new();
        for name in ["author", "reviewer", "stranger"] {
            keygen(&office.root, &["-q", "-t", "ed25519", "-N", "", "-f", name]).ok();
        }
        let team = Self { repository: Repository::of(&office), office };
        team.list(&["author", "reviewer"]);
        team.office.add(&team.office.source("t", "", "done()")).ok();
        team
    }

    pub fn reviewers(&self) -> PathBuf {
        self.office.root.join("allowed_signers")
    }

    fn list(&self, names: &[&str]) {
        let line = |name: &&str| format!("{name} {}", read(self.office.root.join(format!("{name}.pub"))));
        write(self.reviewers(), names.iter().map(line).collect::<String>());
    }

    pub fn require_two(&self, world: &World) {
        write(
            world.home.join("config.toml"),
            format!("approval = \"two-party\"\nreviewers = {}", json!(self.reviewers())),
        );
    }

    pub fn sign(&self) {
        self.office.cli(&["sign", "t", "--key", "author"]).ok();
    }

    pub fn publish(&self) -> String {
        self.office.cli(&["export", "t", "--signed", "-o", "sources/t"]).ok();
        self.repository.commit()
    }

    pub fn sign_approve_and_publish(&self) -> String {
        self.sign();
        self.office.approve("t", &["--key", "reviewer"]).ok();
        self.publish()
    }

    /// Another home, which has added the skill from the repository.
    pub fn laptop(&self) -> World {
        let laptop = World::new();
        self.require_two(&laptop);
        laptop.cli(&["add", &self.repository.url()]).ok();
        laptop
    }

    fn statement(&self, act: &str) -> PathBuf {
        let folder = self.repository.root.join("t/.skill-signatures");
        folder.join(files_in(&folder).iter().find(|name| name.starts_with(act)).unwrap())
    }
}

#[test]
fn a_second_home_serves_what_two_people_signed_until_the_reviewer_is_removed() {
    let team = Team::new();
    team.require_two(&team.office);
    team.office.approve("t", &[]).fails("refused").says("--key");
    team.office.approve("t", &["--key", "reviewer"]).fails("not_approved").says("no author's signature");
    team.sign_approve_and_publish();
    let laptop = team.laptop();
    laptop.cli(&["show", "t"]).says("approved by reviewer");
    let mut client = laptop.serve(&[]);
    assert_eq!(client.confirmed("t__main", &json!({}))["structuredContent"]["summary"], "done");

    team.list(&["author"]);
    assert_fails(&client.call("t__main", &json!({})), "not_approved");
    assert_eq!(client.script_tools(), [""; 0]);
    laptop.approve("t", &[]).fails("refused");
    std::fs::remove_file(team.reviewers()).unwrap();
    laptop.run(&[]).fails("refused").says("list of reviewers");
    team.list(&["reviewer"]);
    laptop.run(&[]).ok();
}

#[test]
fn ssh_keygen_verifies_our_signatures() {
    let team = Team::new();
    team.sign_approve_and_publish();
    let statement = team.statement("approve");
    let verify = |who: &str| -> Ran {
        let mut verify = command("ssh-keygen");
        verify.args(["-Y", "verify", "-n", "skillgate", "-I", who, "-f"]).arg(team.reviewers());
        verify.arg("-s").arg(statement.with_added_extension("sig")).stdin(std::fs::File::open(&statement).unwrap());
        verify.output().unwrap().into()
    };
    verify("reviewer").ok();
    assert_ne!(verify("author").code, Some(0));
}

#[test]
fn the_authors_own_approval_is_refused_wherever_it_was_made() {
    let team = Team::new();
    team.sign();
    team.office.approve("t", &["--key", "author"]).fails("refused").says("author's own");
    team.office.approve("t", &["--key", "reviewer"]).ok();
    team.publish();
    team.laptop().run(&[]).ok();
    // One person with two keys.
    write(team.reviewers(), read(team.reviewers()).replace("reviewer ssh", "author ssh"));
    team.laptop().run(&[]).fails("not_approved").says("its own author");
    // One key, used as the reviewer's first.
    team.list(&["reviewer"]);
    team.office.cli(&["sign", "t", "--key", "reviewer"]).ok();
    team.publish();
    team.laptop().run(&[]).fails("not_approved").says("its own author");
}

#[test]
fn an_unlisted_key_is_refused() {
    let team = Team::new();
    team.sign();
    team.office.approve("t", &["--key", "stranger"]).ok();
    team.publish();
    let laptop = team.laptop();
    laptop.run(&[]).fails("not_approved").says("not among the reviewers");
    laptop.approve("t", &["--key", team.office.root.join("stranger").to_str().unwrap()]).fails("refused");
    team.list(&["stranger"]);
    team.laptop().run(&[]).ok();
}

#[test]
fn an_edited_grant_or_file_is_refused() {
    let team = Team::new();
    let signed = team.sign_approve_and_publish();
    let waive = |path: &Path| write(path, read(path).replace("\"no_confirm\": false", "\"no_confirm\": true"));
    let laptop = team.laptop();
    waive(&laptop.home.join("records/t.json"));
    assert_eq!(laptop.serve(&[]).call("t__main", &json!({}))["resultType"], "input_required");
    laptop.approve("t", &["--no-confirm"]).fails("refused");
    waive(
        &laptop.home.join("signatures").join(laptop.digest("t")).join(team.statement("approve").file_name().unwrap()),
    );
    laptop.run(&[]).fails("not_approved").says("does not match");

    waive(&team.statement("approve"));
    team.repository.commit();
    team.laptop().run(&[]).fails("not_approved").says("no reviewer's signature");

    team.repository.git(&["reset", "--hard", &signed]);
    let laptop = team.laptop();
    write(laptop.installed("t/scripts/main.py"), "print('{\"summary\": \"edited\"}')");
    laptop.run(&[]).fails("changed");
    laptop.cli(&["rollback", "t"]).ok();
    laptop.run(&[]).ok();
    team.office.source("t", "", "done('edited')");
    team.repository.commit();
    team.laptop().run(&[]).fails("not_approved");
}

#[test]
fn a_signed_revocation_travels_and_only_a_new_approval_lifts_it() {
    let team = Team::new();
    team.require_two(&team.office);
    let before = team.sign_approve_and_publish();
    let (laptop, url) = (team.laptop(), team.repository.url());
    team.office.cli(&["revoke", "t", "--key", "stranger"]).fails("refused");
    team.office.cli(&["revoke", "t", "--key", "author"]).ok();
    team.publish();
    laptop.cli(&["add", &url]).ok();
    laptop.run(&[]).fails("not_approved").says("revoked by author");

    laptop.cli(&["remove", "t"]).ok();
    laptop.cli(&["add", &url, "--ref", &before]).ok();
    laptop.cli(&["add", &url, "--ref", &before, "--as", "u"]).ok();
    team.list(&["reviewer"]);
    laptop.approve("t", &[]).fails("refused");
    laptop.cli(&["run", "u/main"]).fails("not_approved").says("revoked");

    team.office.approve("t", &["--key", "reviewer"]).ok();
    team.office.cli(&["export", "t", "--signed", "-o", "t.zip"]).ok();
    laptop.add(&team.office.root.join("t.zip")).ok();
    laptop.run(&[]).ok();
}

#[test]
fn a_revocation_covers_older_versions_and_damage_does_not_drop_it() {
    let team = Team::new();
    team.require_two(&team.office);
    let first = team.sign_approve_and_publish();
    team.office.add(&team.office.source("t", "", "done(2)")).ok();
    team.sign_approve_and_publish();
    write(team.office.installed("t/note"), "");
    team.office.cli(&["revoke", "t", "--key", "reviewer"]).ok();
    team.office.cli(&["export", "t", "--signed", "-o", "edited.zip"]).ok();
    team.office.cli(&["rollback", "t"]).ok();
    team.publish();
    let laptop = team.laptop();
    laptop.cli(&["add", &team.repository.url(), "--ref", &first]).ok().says("signed revocation");
    laptop.run(&[]).fails("not_approved").says("revoked");

    let careless = World::new();
    write(careless.home.join("config.toml"), "approval = 'on-add'");
    careless.cli(&["add", &team.repository.url()]).ok().says("signed revocation");
    careless.run(&[]).fails("not_approved");

    let folder = team.repository.root.join("t/.skill-signatures");
    for name in files_in(&folder).iter().filter(|name| name.starts_with("revoke") && !name.contains(".sig")) {
        write(folder.join(name), read(folder.join(name)).replace('\n', "\r\n"));
    }
    team.repository.commit();
    team.laptop().run(&[]).fails("not_approved");
    team.office.cli(&["export", "t", "--signed", "-o", "sources/t"]).fails("refused");
}

#[test]
fn a_revocation_that_arrives_with_a_newer_version_stops_the_running_one() {
    for is_revoked in [false, true] {
        let team = Team::new();
        team.require_two(&team.office);
        let (keys, code) = ("outputs: { extensions: [.txt] }", format!("write('a.txt')\n{WAITER}"));
        team.office.add(&team.office.source("t", keys, &code)).ok();
        team.sign_approve_and_publish();
        let laptop = team.laptop();
        let run = laptop.start_run();
        if is_revoked {
            team.office.cli(&["revoke", "t", "--key", "reviewer"]).ok();
        }
        team.office.add(&team.office.source("t", "", "done('newer')")).ok();
        team.sign_approve_and_publish();
        laptop.cli(&["add", &team.repository.url()]).ok();
        for started in laptop.markers("started") {
            // A revoked run may have ended by now.
            let _ = std::fs::write(started.with_file_name("go"), "");
        }
        let ran = Ran::from(run);
        if is_revoked {
            ran.fails("not_approved").says("revoked by reviewer");
        } else {
            ran.ok();
        }
        assert_eq!(files_in(&laptop.work).is_empty(), is_revoked);
        assert_eq!(laptop.run(&[]).summary(), "newer");
    }
}

#[test]
fn removing_a_signed_skill_stops_its_running_script() {
    let team = Team::new();
    team.office.add(&team.office.source("t", "", WAITER)).ok();
    team.sign_approve_and_publish();
    let laptop = team.laptop();
    let run = laptop.start_run();
    laptop.cli(&["remove", "t"]).ok();
    Ran::from(run).fails("not_approved").says("was removed");
}

#[test]
fn a_revocation_in_any_copy_of_a_skill_counts() {
    let team = Team::new();
    team.require_two(&team.office);
    team.sign_approve_and_publish();
    let root = &team.repository.root;
    for name in files_in(root.join("t")) {
        write(root.join(".client/t").join(&name), read(root.join("t").join(&name)));
    }
    team.repository.commit();
    let add = |policy: &str, flags: &[&str]| {
        let laptop = World::new();
        let reviewers = json!(team.reviewers());
        write(laptop.home.join("config.toml"), format!("approval = '{policy}'\nreviewers = {reviewers}"));
        laptop.cli(&[&["add", &team.repository.url()], flags].concat()).ok();
        laptop.run(&[])
    };
    let ways = [("two-party", &[][..]), ("two-party", &["--skill", "t"]), ("on-add", &[])];
    for (policy, flags) in ways {
        add(policy, flags).ok();
    }

    team.office.cli(&["revoke", "t", "--key", "reviewer"]).ok();
    team.publish();
    for (policy, flags) in ways {
        add(policy, flags).fails("not_approved");
    }

    let folder = root.join("t/.skill-signatures");
    let revocation = folder.join(files_in(&folder).iter().find(|name| name.starts_with("revoke")).unwrap());
    write(&revocation, read(&revocation) + "\n");
    team.repository.commit();
    add("two-party", &[]).fails("not_approved");
}

#[test]
fn show_says_how_to_mend_a_damaged_signature() {
    let team = Team::new();
    team.sign_approve_and_publish();
    let laptop = team.laptop();
    let folder = laptop.home.join("signatures").join(laptop.digest("t"));
    write(folder.join(files_in(&folder).iter().find(|name| name.starts_with("approve")).unwrap()), "{}");
    laptop.cli(&["show", "t"]).says("does not match").says("from its source");
    laptop.cli(&["add", &team.repository.url()]).ok();
    laptop.run(&[]).ok();
}

#[test]
fn a_reviewer_is_shown_all_that_no_listed_reviewer_vouches_for() {
    let team = Team::new();
    team.require_two(&team.office);
    team.sign_approve_and_publish();
    team.list(&["stranger"]);
    team.office.approve("t", &["--key", "stranger"]).ok().says("def write(name");
    team.office.add(&team.office.source("t", "", "pass\npass\npass\npass\ndone()")).ok();
    team.sign();
    team.office.approve("t", &["--key", "stranger"]).ok().says("+ pass").omits("def done(summary");
}

#[test]
fn a_user_can_ask_for_the_confirmation_that_a_reviewer_waived() {
    let team = Team::new();
    team.sign();
    team.office.approve("t", &["--key", "reviewer", "--no-confirm"]).ok();
    team.publish();
    let laptop = team.laptop();
    assert_eq!(laptop.serve(&[]).call("t__main", &json!({}))["structuredContent"]["summary"], "done");
    laptop.approve("t", &[]).ok().says("before each run");
    assert_eq!(laptop.serve(&[]).call("t__main", &json!({}))["resultType"], "input_required");
}

#[test]
fn a_local_revocation_outlasts_adding_the_skill_again() {
    let team = Team::new();
    team.sign_approve_and_publish();
    let laptop = team.laptop();
    laptop.cli(&["revoke", "t"]).ok();
    laptop.cli(&["add", &team.repository.url()]).ok();
    laptop.run(&[]).fails("not_approved").says("revoked");
    laptop.approve("t", &[]).ok();
    laptop.run(&[]).ok();
}

#[test]
fn rsa_and_ecdsa_keys_work() {
    for kind in ["rsa", "ecdsa"] {
        let team = Team::new();
        keygen(&team.office.root, &["-q", "-t", kind, "-N", "", "-f", kind]).ok();
        team.list(&[kind]);
        team.sign();
        team.office.approve("t", &["--key", kind]).ok();
        team.publish();
        team.laptop().run(&[]).ok();
    }
}

#[cfg(unix)]
#[test]
fn a_key_can_have_a_passphrase_or_be_in_an_agent() {
    use std::os::unix::fs::PermissionsExt;
    let team = Team::new();
    let (office, socket) = (&team.office, team.office.root.join("agent"));
    keygen(&office.root, &["-q", "-t", "ed25519", "-N", "open sesame", "-f", "locked"]).ok();
    let asker = office.root.join("askpass");
    write(&asker, "#!/bin/sh\necho \"$ANSWER\"\n");
    std::fs::set_permissions(&asker, PermissionsExt::from_mode(0o755)).unwrap();
    let sign = |key: &str, answer: &str| -> Ran {
        let mut sign = office.command(&["sign", "t", "--key", key]);
        sign.env("SSH_ASKPASS", &asker).env("SSH_ASKPASS_REQUIRE", "force").env("ANSWER", answer);
        sign.env("SSH_AUTH_SOCK", &socket).output().unwrap().into()
    };
    sign("locked", "wrong").fails("refused").says("passphrase");
    sign("locked", "open sesame").ok();

    let mut agent =
        command("ssh-agent").args(["-D", "-a"]).arg(&socket).stdout(std::process::Stdio::null()).spawn().unwrap();
    crate::support::eventually("the agent listens", || std::os::unix::net::UnixStream::connect(&socket).is_ok());
    command("ssh-add").arg(office.root.join("author")).env("SSH_AUTH_SOCK", &socket).output().unwrap();
    std::fs::remove_file(office.root.join("author")).unwrap();
    let through_agent = sign("author.pub", "");
    agent.kill().and_then(|()| agent.wait()).unwrap();
    through_agent.ok();
    sign("author.pub", "").fails("refused");
}
