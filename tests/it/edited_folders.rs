//! Folders go in and come out whole, and whatever the user does not get is counted and logged.

use serde_json::{Value, json};

use crate::support::{World, files_in, read, write};

/// The script gets the copy of the folder `docs` as `folder`.
fn editor(keys: &str, code: &str) -> World {
    let keys = format!("parameters: {{ properties: {{ d: {{ type: folder }} }} }}\nargs: [{{ param: d }}]\n{keys}");
    let world = World::with(&keys, &format!("import pathlib\nfolder = pathlib.Path(sys.argv[1])\n{code}"));
    for name in ["a.txt", "old.bak", "media/private-name.wav", "_rels/.rels", ".env", ".git/HEAD"] {
        write(world.work.join("docs").join(name), name);
    }
    std::fs::create_dir(world.work.join("docs/empty")).unwrap();
    world
}

fn edit(world: &World) -> Value {
    world.run(&["-p", "d=docs"]).json()
}

#[test]
fn an_edited_folder_arrives_whole_with_additions_and_without_deletions() {
    let code = "(folder / 'a.txt').write_text('new')\n(folder / 'old.bak').unlink()\n(folder / 'index.md').touch()";
    let world = editor("outputs: { extensions: [.md] }", code);
    let before = files_in(world.work.join("docs"));
    let result = edit(&world);
    assert_eq!(result["files"], json!(["docs-2/", "docs-2/index.md"]));
    assert!(
        result["warnings"][0].as_str().unwrap().contains("docs-2/ (1 file changed or moved, 1 deleted)"),
        "{result}"
    );
    assert!(!result.to_string().contains("private-name"), "{result}");
    let delivered = world.work.join("docs-2");
    assert_eq!(files_in(&delivered), ["_rels/.rels", "a.txt", "index.md", "media/private-name.wav"]);
    assert_eq!((read(delivered.join("a.txt")), delivered.join("empty").is_dir()), ("new".into(), true));
    assert_eq!((files_in(world.work.join("docs")), read(world.work.join("docs/a.txt"))), (before, "a.txt".into()));
    world.run(&["-p", "d=docs-2/"]).fails("exit");
}

#[test]
fn each_kind_of_edit_delivers_the_folder_and_reading_does_not() {
    let same_size_and_time = "file = folder / 'a.txt'; was = file.stat(); file.write_text('A.TXT'); \
        os.utime(file, ns=(was.st_atime_ns, was.st_mtime_ns))";
    for (code, is_edit) in [
        ("(folder / 'old.bak').unlink()", true),
        ("(folder / 'empty').rmdir()", true),
        ("(folder / 'a.txt').rename(folder / 'b.md')", true),
        ("(folder / 'b.md').touch()", true),
        ("(folder / '2027/Q1').mkdir(parents=True)", true),
        ("(folder / 'a.txt').chmod(0o700)", cfg!(unix)),
        ("(folder / 'media').chmod(0o701)", cfg!(unix)),
        ("os.utime(folder / 'a.txt', (9e8, 9e8))", cfg!(unix)),
        (same_size_and_time, true),
        ("(folder / 'a.txt').write_text((folder / 'a.txt').read_text())", false),
        ("(folder / '__pycache__').mkdir(); (folder / '__pycache__/a.pyc').touch()", false),
    ] {
        let world = editor("outputs: { extensions: [.md] }", code);
        assert_eq!(edit(&world)["files"][0] == "docs-2/", is_edit, "{code}");
        assert_eq!(world.work.join("docs-2").exists(), is_edit, "{code}");
    }
}

#[test]
fn a_moved_file_arrives_whatever_its_type_and_only_declared_types_are_named() {
    let code = "(folder / 'media').rename(folder / 'sound'); (folder / 'old.bak').rename(folder / '.old')\n\
        os.utime(folder / 'a.txt', (9e8, 9e8))";
    let world = editor("outputs: { extensions: [.txt] }", code);
    let result = world.run(&["-p", "d=docs"]).omits("private-name").says("2 files changed or moved, 1 deleted").json();
    assert_eq!(result["files"], json!(["docs-2/", "docs-2/a.txt"]));
    assert_eq!(files_in(world.work.join("docs-2")), ["_rels/.rels", "a.txt", "sound/private-name.wav"]);
    let modified = world.work.join("docs-2/a.txt").metadata().unwrap().modified().unwrap();
    assert_eq!(modified.duration_since(std::time::UNIX_EPOCH).unwrap().as_secs(), 900_000_000);
}

#[test]
fn a_flood_of_folders_is_refused() {
    let code = "for number in range(parameters['n']): os.makedirs(f'{out}/all/{number}')\nwrite('all/a.txt'); done()";
    let world =
        World::with("parameters: { properties: { n: { type: integer } } }\noutputs: { extensions: [.txt] }", code);
    world.run(&["-p", "n=5"]).ok();
    world.run(&["-p", "n=5001"]).fails("limit").says("5,000 folders");
}

#[test]
fn other_hidden_files_pass_only_if_the_manifest_names_them() {
    let code = "print(sorted(path.name for path in folder.rglob('.*')))\n(folder / '.env').write_text('new')";
    let world = editor("stdout: summary", code);
    let result = edit(&world);
    assert_eq!((&result["summary"], &result["files"]), (&json!("['.rels']"), &json!([])));
    assert!(result["warnings"][0].as_str().unwrap().contains("1 hidden"), "{result}");

    let world = editor("stdout: summary\nhidden: [.env]", code);
    world.cli(&["approve", "t"]).says("hidden      .env").says("may read and deliver hidden files");
    assert_eq!(edit(&world)["summary"], "['.env', '.rels']");
    assert_eq!((read(world.work.join("docs-2/.env")), world.work.join("docs-2/.git").exists()), ("new".into(), false));
    world.add(&world.source("u", "hidden: [env, ../.ssh]", "")).says("\"env\" is not a hidden name").says("../.ssh");
}

#[test]
fn an_unpacked_folder_can_be_packed_again_with_every_part() {
    let parts = ["[Content_Types].xml", "_rels/.rels", "media/film.mp4", "mimetype"];
    let world = World::new();
    let unpack = format!("for name in {parts:?}: write('parts/' + name)\nwrite('loose.exe')\ndone()");
    world.install("t", "outputs: { extensions: [.xml], whole_folders: true }", &unpack);
    let keys = "parameters: { properties: { d: { type: folder } } }\nargs: [{ param: d }]\nstdout: summary";
    world.install("pack", keys, "print(sum(len(files) for _, _, files in os.walk(sys.argv[1])))");
    world.run(&[]).ok().says("did not get 1 file");
    assert_eq!(files_in(world.work.join("parts")), parts);
    assert_eq!(world.cli(&["run", "pack/main", "--workdir", "work", "-p", "d=parts"]).summary(), "4");
}

#[cfg(unix)]
#[test]
fn private_files_stay_private_and_the_users_programs_stay_programs() {
    use std::os::unix::fs::PermissionsExt;
    let code = "for name, text in [('made.md', '#!/bin/sh'), ('template.md', '# Title')]:\n    \
        (folder / name).write_text(text); (folder / name).chmod(0o700)\n(folder / 'media').chmod(0o500)";
    let world = editor("outputs: { extensions: [.md] }", code);
    for (name, mode) in [("docs", 0o700), ("docs/a.txt", 0o600), ("docs/old.bak", 0o700)] {
        std::fs::set_permissions(world.work.join(name), PermissionsExt::from_mode(mode)).unwrap();
    }
    assert!(edit(&world).to_string().contains("marked 1 file as executable"));
    let found = |name: &str| world.work.join(name).metadata().unwrap();
    let modes = ["docs-2", "docs-2/a.txt", "docs-2/old.bak", "docs-2/made.md"]
        .map(|name| found(name).permissions().mode() & 0o777);
    assert_eq!(modes, [0o700, 0o600, 0o700, 0o600]);
    assert_eq!(found("docs-2/a.txt").modified().unwrap(), found("docs/a.txt").modified().unwrap());
    assert_eq!(files_in(world.home.join("runs")), [""; 0]);
}

#[test]
fn all_that_the_user_does_not_get_is_counted_first_and_named_in_the_log() {
    let code = "import pathlib\nhome = pathlib.Path.home()\n(home / 'secret-notes.json').touch()\n\
        (home / '.cache/tool').mkdir(parents=True); (home / '.cache/tool/index').touch()\n\
        pathlib.Path(os.environ['TMPDIR'], 'scratch.tmp').touch()\n\
        open('secret.log', 'w').close(); open('kept.txt', 'w').close(); os.mkdir('secret-empty'); os.remove(sys.argv[1])";
    let keys =
        "parameters: { properties: { f: { type: file } } }\nargs: [{ param: f }]\noutputs: { extensions: [.txt] }";
    let world = World::with(keys, code);
    write(world.work.join("in.csv"), "");
    write(world.work.join("kept.txt"), "mine");
    let result = world.run(&["-p", "f=in.csv"]).omits("secret").json();
    let first = result["warnings"][0].as_str().unwrap();
    for part in
        ["did not get 4 files", "1 of a type", "1 with nothing in it", "1 written to HOME", "deleted", "kept-2.txt"]
    {
        assert!(first.contains(part), "{first}");
    }
    let logged = world.last_run()["undelivered"].clone();
    let names: Vec<_> = logged.as_array().unwrap().iter().map(|one| &one["name"]).collect();
    assert_eq!(names, ["here/secret.log", "here/secret-empty", "in/in.csv", "home/secret-notes.json"]);
}

#[test]
fn files_beside_the_output_folder_or_of_a_failed_run_are_in_the_log_too() {
    let world = World::with("outputs: { extensions: [.txt] }", "open('secret.txt', 'w').close(); done()");
    world.run(&[]).ok().says("1 written outside the output folder").omits("secret");
    let world = World::with("outputs: { extensions: [.txt] }", "write('half.txt'); sys.exit(1)");
    world.run(&[]).fails("exit").omits("half");
    world
        .cli(&["log", world.last_run()["run"]["id"].as_str().unwrap()])
        .says("out/half.txt (left by a run that failed)");
}

#[cfg(target_os = "linux")]
#[test]
fn hard_links_among_the_outputs_arrive_as_copies() {
    let world = World::with(
        "outputs: { extensions: [.txt] }",
        "write('a.txt'); os.link(out + '/a.txt', out + '/b.txt'); done()",
    );
    assert_eq!(world.run(&[]).json()["files"], json!(["a.txt", "b.txt"]));
}
