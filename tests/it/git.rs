//! Adding from a git repository.

use crate::support::{Ran, Repository, World, read, skill_md, write};

#[test]
fn a_ref_chooses_the_commit_which_is_recorded() {
    let world = World::new();
    let repository = Repository::of(&world);
    world.source("t", "", "done(1)");
    let first = repository.commit();
    repository.git(&["tag", "--annotate", "--message=One", "v1"]);
    world.source("t", "", "done(2)");
    let second = repository.commit();
    let url = repository.url();
    for (reference, commit) in [("v1", &first), ("main", &second), (&first[..8], &first), (&second, &second)] {
        world.cli(&["add", &url, "--ref", reference]).ok();
        assert_eq!(world.show("t")["source"], serde_json::json!({"location": url, "commit": commit}));
    }
    world.cli(&["log"]).says(&first);
    world.add(&repository.root).says("installed already");
    world.cli(&["add", &url, "--ref", "absent"]).fails("bad_input").says("absent");
    world.cli(&["add", &url, "--ref=--upload-pack=x"]).fails("bad_input");
    world.cli(&["add", &format!("{url}-absent")]).fails("bad_input").says("could not be fetched");
}

#[test]
fn a_skill_is_chosen_by_name_or_path_wherever_it_lies() {
    let world = World::new();
    let repository = Repository::of(&world);
    for (folder, name) in [
        ("outer", "outer"),
        ("outer/inner", "inner"),
        (".a/b/c/d/folder", "deep"),
        ("x/twin", "twin"),
        ("y/twin", "twin"),
        ("z/deep", "other"),
    ] {
        write(repository.root.join(folder).join("SKILL.md"), skill_md(name));
    }
    write(repository.root.join("y/twin/more"), "");
    write(repository.root.join("copy/inner/SKILL.md"), skill_md("inner"));
    repository.commit();
    let add = |more: &[&str]| world.cli(&[&["add", &repository.url(), "--skill"], more].concat());
    add(&["inner", "--skill", "folder"]).ok().says("Added inner").says("Added deep");
    add(&["other"]).ok().says("Added other");
    add(&["twin"]).fails("bad_input").says("x/twin, y/twin");
    add(&["y/twin", "--as", "second"]).ok().says("Added second");
    add(&["absent"]).fails("bad_input").says("outer/inner");
    assert_eq!(world.cli(&["list", "--json"]).json().as_array().unwrap().len(), 4);
}

#[cfg(unix)]
#[test]
fn links_and_copies_for_other_clients_stand_for_the_same_skill() {
    let world = World::new();
    let repository = Repository::of(&world);
    let root = &repository.root;
    for folder in ["skills/t", ".one/skills/t"] {
        write(root.join(folder).join("SKILL.md"), skill_md("t"));
    }
    let alias = root.join(".other/skills/t");
    std::fs::create_dir_all(&alias).unwrap();
    std::os::unix::fs::symlink("../../../skills/t/SKILL.md", alias.join("SKILL.md")).unwrap();
    repository.commit();
    for source in [&repository.url(), root.to_str().unwrap()] {
        world.cli(&["add", source, "--skill", "t"]).ok().says("Added t");
        world.cli(&["add", source]).ok().says("passed over 1 folder with nothing but links: .other/skills/t");
        world.cli(&["add", source, "--skill", ".other/skills/t"]).fails("bad_input").says("is a link");
        world.cli(&["remove", "t"]).ok();
    }
    world.add(&alias).fails("bad_input").says("\"SKILL.md\" is a link");
    write(alias.join("notes.md"), "a file of its own");
    write(root.join("skills/t/notes.md"), "no longer a copy");
    repository.commit();
    for source in [&repository.url(), root.to_str().unwrap()] {
        world.cli(&["add", source]).fails("bad_input").says("is a link").says("also named t").says("2 of 3");
    }
}

#[cfg(unix)]
#[test]
fn nothing_from_the_repository_is_executed_or_converted() {
    let world = World::new();
    let repository = Repository::of(&world);
    let source = world.source("t", "", "done()");
    write(source.join("data.txt"), "a\n$Id$\n");
    write(repository.root.join(".gitattributes"), "*.txt filter=trap eol=crlf ident export-ignore\n");
    world.source("linked", "", "");
    std::os::unix::fs::symlink("../t/data.txt", repository.root.join("linked/link")).unwrap();
    repository.commit();
    let (trap, settings) = (world.root.join("sprung"), world.root.join("gitconfig"));
    write(&settings, format!("[filter \"trap\"]\nsmudge = touch {}\n", trap.display()));
    let ran = world.command(&["add", &repository.url()]).env("GIT_CONFIG_GLOBAL", &settings).output().unwrap();
    Ran::from(ran).ok().says("\"link\" is a link that leaves").says("Added t");
    assert_eq!(read(world.installed("t/data.txt")), "a\n$Id$\n");
    assert!(!trap.exists());
    repository.git(&[
        "-c",
        &format!("include.path={}", settings.display()),
        "checkout-index",
        "--all",
        "--prefix=../clone/",
    ]);
    assert!(trap.exists(), "a checkout would have run it");
}

#[test]
fn owner_and_name_are_short_for_github_unless_there_is_such_a_path() {
    let world = World::new();
    let repository = Repository::of(&world);
    world.source("t", "", "done(1)");
    repository.commit();
    // Every GitHub address leads into this world, so nothing reaches the network.
    let settings = world.root.join("gitconfig");
    let local = repository.url();
    let instead = |local: &str, remote: &str| format!("[url \"{local}\"]\ninsteadOf = https://github.com/{remote}\n");
    write(&settings, instead(&local, "owner/skills") + &instead(&format!("{local}-absent/"), ""));
    let cli = |arguments: &[&str]| {
        let mut command = world.command(arguments);
        Ran::from(command.env("GIT_CONFIG_GLOBAL", &settings).env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap())
    };
    cli(&["add", "owner/skills", "--ref", "main"]).ok().says("fetches https://github.com/owner/skills").says("Added t");
    assert_eq!(world.show("t")["source"]["location"], "https://github.com/owner/skills");
    cli(&["add", "sources/typo"]).fails("bad_input").says("fetches https://github.com/sources/typo").says("its path");
    for path in ["./absent", "../absent", "a/b/c", "downloads/t.zip", "t/SKILL.md", "a b/c", "owner/.."] {
        cli(&["add", path]).fails("bad_input").says("cannot be opened").omits("github");
    }

    write(world.root.join("owner/skills/SKILL.md"), skill_md("local"));
    cli(&["add", "owner/skills"]).ok().says("Added local").omits("github");
    world.source("t", "", "done(2)");
    repository.commit();
    cli(&["update", "t"]).ok().says("Updated t");
}

#[test]
fn a_repository_is_added_whichever_hash_it_and_the_users_git_prefer() {
    for (remote, default) in [("sha1", "sha256"), ("sha256", "sha1"), ("sha256", "sha256")] {
        let world = World::new();
        let repository = Repository::with_hash(&world, remote);
        world.source("t", "", "done()");
        let commit = repository.commit();
        for reference in [&[][..], &["--ref", &commit[..10]]] {
            let mut add = world.command(&[&["add", &repository.url()], reference].concat());
            Ran::from(add.env("GIT_DEFAULT_HASH", default).output().unwrap()).ok();
            assert_eq!(world.show("t")["source"]["commit"], commit);
        }
    }
}
