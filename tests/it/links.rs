//! Links in a source: one that stays inside its skill is read as its target, and any other is left out.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use zip::write::SimpleFileOptions;

use crate::support::{PackageIndex, Repository, World, files_in, read, skill_md, write};

const SECRET: &str = "not part of any skill";

fn link(skill: &Path, path: &str, target: impl AsRef<Path>) {
    let path = skill.join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, path).unwrap();
}

/// The skill `t` with nothing but its SKILL.md.
fn bare_skill(world: &World) -> PathBuf {
    let skill = world.root.join("sources/t");
    write(skill.join("SKILL.md"), skill_md("t"));
    skill
}

/// All the sources, as `zip --symlinks` packs them.
fn zipped(world: &World) -> PathBuf {
    let (sources, path) = (world.root.join("sources"), world.root.join("sources.zip"));
    let mut zip = zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
    for name in files_in(&sources).into_iter().filter(|name| !name.starts_with(".git/")) {
        if let Ok(target) = sources.join(&name).read_link() {
            zip.add_symlink(name, target.to_str().unwrap(), SimpleFileOptions::default()).unwrap();
        } else {
            zip.start_file(&name, SimpleFileOptions::default()).unwrap();
            zip.write_all(&std::fs::read(sources.join(&name)).unwrap()).unwrap();
        }
    }
    zip.finish().unwrap();
    path
}

/// The same sources as a folder, a ZIP file and a repository.
fn every_form(world: &World) -> [String; 3] {
    let repository = Repository::of(world);
    repository.commit();
    [repository.root.display().to_string(), zipped(world).display().to_string(), repository.url()]
}

fn home_holds_the_secret(world: &World) -> bool {
    files_in(&world.home).iter().any(|file| std::fs::read(world.home.join(file)).unwrap() == SECRET.as_bytes())
}

#[test]
fn a_link_inside_the_skill_is_installed_as_a_copy_of_its_target() {
    let world = World::new();
    let skill = world.root.join("sources/t");
    write(skill.join("README.md"), skill_md("t"));
    write(skill.join("deep/data/a.txt"), "a");
    write(skill.join("deep/b.txt"), "b");
    write(skill.join("café.txt"), "c");
    write(skill.join("b.txt"), "not the one beside the linked folder");
    let links = [
        ("SKILL.md", "README.md"),
        ("chain", "./file"),
        ("file", "deep/data/a.txt"),
        ("folder", "deep/data/"),
        ("deep/data/inner", "../b.txt"),
        ("through", "folder/a.txt"),
        ("parent", "folder/../b.txt"),
        ("back", "../t/deep/b.txt"),
        ("accent", "cafe\u{301}.txt"),
    ];
    for (path, target) in links {
        link(&skill, path, target);
    }
    let mut digests = Vec::new();
    for source in every_form(&world) {
        world.cli(&["add", &source]).ok().says("Added t").omits("left out");
        let copies = ["chain", "file", "folder/a.txt", "through", "folder/inner", "parent", "back", "accent"];
        assert_eq!(copies.map(|path| read(world.installed("t").join(path))).concat(), "aaaabbbc", "{source}");
        let installed = files_in(world.installed("t"));
        assert!(installed.iter().all(|file| !world.installed("t").join(file).is_symlink()));
        assert_eq!(installed.len(), 15);
        digests.push(world.digest("t"));
        world.cli(&["remove", "t"]).ok();
    }
    let checked = world.cli(&["check", "sources/t", "--json"]).json();
    assert!(digests.iter().all(|digest| checked["digest"] == *digest));
}

#[test]
fn any_other_link_is_left_out_and_named() {
    let world = World::new();
    let skill = bare_skill(&world);
    write(world.root.join("sources/shared/secret"), SECRET);
    write(skill.join("__pycache__/secret"), SECRET);
    write(skill.join("docs/page.md"), "kept");
    let absolute = world.root.join("sources/shared/secret").display().to_string();
    let (leaves, dangles, circle) = ("that leaves the skill", "to no file of the skill", "that leads in a circle");
    let links = [
        ("absolute", &*absolute, leaves),
        ("beside", "../shared/secret", leaves),
        ("folder", "../shared", leaves),
        ("above", "..", leaves),
        ("chain", "beside", leaves),
        ("through", "folder/secret", leaves),
        ("docs/climbs", "../docs/../../shared/secret", leaves),
        ("dangling", "absent", dangles),
        ("litter", "__pycache__/secret", dangles),
        ("below-a-file", "SKILL.md/x", dangles),
        ("itself", "itself", circle),
        ("ping", "pong", circle),
        ("pong", "ping", circle),
        ("docs/top", "..", circle),
    ];
    for (path, target, _) in links {
        link(&skill, path, target);
    }
    for source in every_form(&world) {
        let added = world.cli(&["add", &source]);
        for (path, _, why) in links {
            added.ok().says(&format!("warning: t: \"{path}\" is a link {why}"));
        }
        assert_eq!(files_in(world.installed("t")), ["SKILL.md", "docs/page.md"]);
        world.cli(&["remove", "t"]).ok();
    }
    assert!(!home_holds_the_secret(&world));
    write(skill.join("copy"), SECRET);
    world.add(&skill).ok();
    assert!(home_holds_the_secret(&world), "a copy would have been found");
}

#[test]
fn an_absolute_link_into_a_folders_own_skill_stays_inside() {
    let world = World::new();
    let skill = bare_skill(&world);
    link(&skill, "docs/readme", skill.join("SKILL.md"));
    link(&skill, "escapes", skill.join("../secret"));
    write(world.root.join("sources/secret"), SECRET);
    world.add(&skill).ok().says("\"escapes\" is a link that leaves");
    assert_eq!(files_in(world.installed("t")), ["SKILL.md", "docs/readme"]);
}

#[test]
fn folders_that_link_to_each_other_are_copied_once() {
    let world = World::new();
    let skill = bare_skill(&world);
    for (folder, other) in [("a", "../b"), ("b", "../a")] {
        write(skill.join(folder).join("file"), folder);
        link(&skill, &format!("{folder}/other"), other);
    }
    world.add(&skill).ok().says("leads in a circle");
    assert_eq!(files_in(world.installed("t")), ["SKILL.md", "a/file", "a/other/file", "b/file", "b/other/file"]);
}

#[test]
fn links_that_multiply_are_refused_at_the_limits() {
    // Twelve levels of ten links stand for a million million copies, even if there is no file at the end.
    for end in ["../SKILL.md", "absent"] {
        let world = World::new();
        let skill = bare_skill(&world);
        for level in 0..12 {
            for number in 0..10 {
                link(&skill, &format!("{level}/{number}"), format!("../{}", level + 1));
            }
        }
        link(&skill, "12/end", end);
        for source in every_form(&world) {
            world.cli(&["add", &source]).fails("bad_input").says("more than 5,000 files (each link counts as a copy)");
        }
    }
    let world = World::new();
    let skill = bare_skill(&world);
    write(skill.join("large"), vec![0; 1 << 20]);
    link(&skill, "0", "large");
    world.add(&skill).ok();
    for number in 1..200 {
        link(&skill, &number.to_string(), "large");
    }
    world.add(&skill).fails("bad_input").says("more than 200 MB");
}

#[test]
fn a_submodule_is_left_out() {
    let world = World::new();
    let repository = Repository::of(&world);
    bare_skill(&world);
    let commit = repository.commit();
    repository.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},t/vendor")]);
    repository.git(&["commit", "--quiet", "--message=Add a submodule"]);
    world.cli(&["add", &repository.url()]).ok().says("\"vendor\" is a git submodule, so it is left out");
    assert_eq!(files_in(world.installed("t")), ["SKILL.md"]);
}

#[test]
fn a_linked_script_is_adopted_tried_and_run_until_a_link_appears_in_the_installed_copy() {
    let world = World::new();
    let skill = bare_skill(&world);
    write(skill.join("code.txt"), "import argparse\nargparse.ArgumentParser().parse_args()\nprint('linked')\n");
    link(&skill, "scripts/main.py", "../code.txt");
    link(&skill, "outside", "../elsewhere");
    world.cli(&["adopt", "sources/t"]).ok().says("Drafted 1 script: main");
    world.cli(&["try", "sources/t", "main", "--workdir", "work"]).ok().says("linked");
    world.add(&skill).ok();
    world.approve("t", &[]).ok();
    world.run(&[]).ok();

    // Read as its target, this link would even give the approved digest.
    std::fs::remove_file(world.installed("t/scripts/main.py")).unwrap();
    link(&world.installed("t"), "scripts/main.py", "../code.txt");
    world.run(&[]).fails("changed").says("\"scripts/main.py\" is a link");
}

#[test]
fn what_becomes_a_link_while_it_is_read_brings_nothing_from_outside() {
    let world = World::new();
    let skill = bare_skill(&world);
    write(world.root.join("outside/file"), SECRET);
    write(skill.join("folder/file"), "inside");
    write(skill.join("file"), "inside");
    link(&skill, "link", "folder/file");
    // These widen the gap between listing a name and opening it.
    for number in 0..100 {
        write(skill.join(format!("a/{number}")), "");
    }
    let spare = world.root.join("spare");
    link(&spare, "folder", world.root.join("outside"));
    link(&spare, "file", world.root.join("outside/file"));
    link(&spare, "link", world.root.join("outside/file"));
    let is_done = AtomicBool::new(false);
    let swap = |name: &str| {
        std::fs::rename(skill.join(name), spare.join("between")).unwrap();
        std::fs::rename(spare.join(name), skill.join(name)).unwrap();
        std::fs::rename(spare.join("between"), spare.join(name)).unwrap();
    };
    let codes = std::thread::scope(|scope| {
        scope.spawn(|| {
            for name in ["folder", "file", "link"].iter().cycle().take(1_000_000) {
                if is_done.load(Ordering::Relaxed) {
                    break;
                }
                swap(name);
                std::thread::sleep(std::time::Duration::from_micros(200));
            }
        });
        let codes: Vec<_> = (0..40).map(|_| world.add(&skill).code).collect();
        is_done.store(true, Ordering::Relaxed);
        codes
    });
    assert!(codes.iter().all(|code| matches!(code, Some(0 | 1))), "{codes:?}");
    world.add(&skill).ok();
    assert!(!home_holds_the_secret(&world));
}

#[test]
fn an_authors_commands_name_a_link_that_is_left_out_and_write_nothing_through_it() {
    let index = PackageIndex::new();
    index.wheel("tool", "", &[]);
    let (skill, outside) = (bare_skill(&index.world), index.world.root.join("outside"));
    write(skill.join("scripts/main.py"), "import argparse\nargparse.ArgumentParser().parse_args()\n");
    write(&outside, SECRET);
    // `lock` writes its files under these names first.
    for name in ["requirements.in.draft", "requirements.txt.draft"] {
        link(&skill, name, &outside);
    }
    for command in ["adopt sources/t", "check sources/t", "try sources/t main --workdir work", "lock sources/t tool"] {
        let arguments: Vec<_> = command.split(' ').collect();
        index.cli(&arguments).ok().says("\"requirements.in.draft\" is a link that leaves the skill");
    }
    assert_eq!(read(&outside), SECRET);
    assert!(read(skill.join("requirements.txt")).contains("tool==1.0"));
}
