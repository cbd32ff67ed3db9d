//! Files arrive whole, and nothing is overwritten.

use serde_json::{Value, json};

use crate::support::{Ran, World, files_in, read, write};

/// Writes one file for each name, with the parameter `text` in it.
fn writer() -> World {
    let keys = "parameters: { properties: { names: { type: string }, text: { type: string, default: new } } }\noutputs: { extensions: [.xml, .png] }";
    World::with(keys, "for name in parameters['names'].split(): write(name, parameters['text'])\ndone()")
}

fn deliver(world: &World, names: &str) -> Value {
    world.run(&["-p", &format!("names={names}")]).json()
}

#[test]
fn only_declared_visible_files_are_delivered() {
    let world = writer();
    let result = deliver(&world, "a.XML charts/b.png secret-name.txt .hidden.xml .git/c.xml");
    assert_eq!(result["files"], json!(["a.XML", "charts/b.png"]));
    assert_eq!(
        result["warnings"],
        json!([
            "The user did not get 3 files, which `skillgate log` names: 1 of a type that the script does not declare \
            (.xml, .png); 2 hidden, and not in the manifest's `hidden` list."
        ])
    );
    assert_eq!(files_in(&world.work), ["a.XML", "charts/b.png"]);
}

#[test]
fn a_taken_name_gets_a_number_and_the_first_warning_gives_both() {
    let world = writer();
    write(world.work.join("report.xml"), "mine");
    let result = deliver(&world, "report.xml");
    assert_eq!(result["files"], json!(["report-2.xml"]));
    assert_eq!(result["warnings"][0], "The name report.xml was taken, so this run's file is report-2.xml.");
    assert_eq!(deliver(&world, "report.xml")["files"], json!(["report-3.xml"]));
    assert_eq!(
        (read(world.work.join("report.xml")), read(world.work.join("report-2.xml"))),
        ("mine".into(), "new".into())
    );
}

#[test]
fn if_one_of_several_clashes_all_go_into_a_new_folder() {
    let world = writer();
    write(world.work.join("b.xml"), "mine");
    let result = deliver(&world, "a.xml b.xml");
    assert_eq!(result["files"], json!(["main-2/a.xml", "main-2/b.xml"]));
    assert!(result["warnings"][0].as_str().unwrap().contains("b.xml was taken, so this run's file is main-2/b.xml"));
    assert_eq!(files_in(&world.work), ["b.xml", "main-2/a.xml", "main-2/b.xml"]);
}

#[test]
fn a_script_cannot_add_to_an_existing_folder_such_as_the_home() {
    let world = writer();
    let ran = world.cli(&["run", "t/main", "--workdir", ".", "-p", "names=home/skills/t/x.xml"]);
    assert_eq!(ran.json()["files"], json!(["home-2/skills/t/x.xml"]));
    assert_eq!(world.status("t"), "approved");
}

#[test]
fn repeating_a_run_warns_and_names_the_earlier_file() {
    let world = writer();
    assert_eq!(deliver(&world, "pay.xml")["warnings"], json!([]));
    let again = deliver(&world, "pay.xml");
    assert!(again["warnings"][1].as_str().unwrap().contains("That made pay.xml; use only one"), "{again}");
    assert!(deliver(&world, "pay.xml")["warnings"][1].as_str().unwrap().contains("That made pay.xml, pay-2.xml;"));
    world.run(&["-p", "names=pay.xml", "--output-dir", "elsewhere"]).ok().says("pay-3.xml in another folder");
    let other = world.run(&["-p", "names=pay.xml", "-p", "text=other"]).json();
    assert_eq!(other["warnings"].as_array().unwrap().len(), 1);
}

#[test]
fn runs_that_end_together_each_get_their_own_name() {
    let world = writer();
    std::thread::scope(|scope| {
        for number in 0..6 {
            let world = &world;
            scope.spawn(move || {
                let result = world.run(&["-p", "names=a.xml", "-p", &format!("text={number}")]).json();
                assert_eq!(read(world.work.join(result["files"][0].as_str().unwrap())), number.to_string());
            });
        }
    });
    assert_eq!(files_in(&world.work).len(), 6);
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_folder_files_go_to_the_documents_folder() {
    let world = writer();
    let mut run = world.command(&["run", "t/main", "-p", "names=a.xml"]);
    let ran = Ran::from(run.env("HOME", &world.root).env_remove("XDG_CONFIG_HOME").output().unwrap());
    assert_eq!(ran.json()["files"], json!(["out:a.xml"]));
    assert_eq!(read(world.root.join("Documents/skillgate/a.xml")), "new");
}

#[cfg(unix)]
#[test]
fn links_pipes_and_modes_are_not_delivered() {
    use std::os::unix::fs::PermissionsExt;
    let code = "os.symlink(parameters['secret'], out + '/link.xml')
os.symlink(os.path.dirname(parameters['secret']), out + '/folder')
if sys.platform == 'linux': os.link(os.environ['CW_REQUEST'], out + '/twin.xml')
os.mkfifo(out + '/pipe.xml')
os.close(os.open(out + '/plain.xml', os.O_CREAT | os.O_WRONLY, 0o4777 if sys.platform == 'linux' else 0o777))
if parameters['swap']: os.rename(out, 'old'); os.symlink(os.path.dirname(parameters['secret']), out)
done()";
    let world = World::with(
        "parameters: { properties: { secret: { type: string }, swap: { type: boolean } } }\noutputs: { extensions: [.xml] }",
        code,
    );
    write(world.root.join("private/secret.xml"), "private");
    let secret = format!("secret={}", world.root.join("private/secret.xml").display());
    assert_eq!(world.run(&["-p", &secret, "-p", "swap=true"]).json()["files"], json!([]));
    assert_eq!(world.run(&["-p", &secret, "-p", "swap=false"]).json()["files"], json!(["plain.xml"]));
    assert_eq!(world.work.join("plain.xml").metadata().unwrap().permissions().mode() & 0o7111, 0);
    assert_eq!(files_in(world.root.join("private")), ["secret.xml"]);
}
