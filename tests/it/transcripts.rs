//! All that the main commands print: exit code, stdout and stderr. `cargo insta review` updates the snapshots.

use insta::assert_snapshot;

use crate::support::{World, write};

const MANIFEST: &str = "\
scripts:
  - name: count
    description: Counts the lines of a file
    entry: count.sh
    parameters:
      properties:
        source: { type: file, extensions: [.csv] }
      required: [source]
    args: [{ param: source }]
";

/// A skill whose digest is the same everywhere, and that needs no environment.
fn world_with_source() -> World {
    let world = World::new();
    write(world.root.join("lines/SKILL.md"), "---\nname: lines\ndescription: Counts lines\n---\nCall count.\n");
    write(world.root.join("lines/skill-scripts.yaml"), MANIFEST);
    write(world.root.join("lines/count.sh"), "wc -l < \"$1\" | tr -d ' '\n");
    write(world.work.join("list.csv"), "a\nb\n");
    world
}

fn approved_world() -> World {
    let world = world_with_source();
    world.cli(&["add", "lines"]).ok();
    world.approve("lines", &[]).ok();
    world
}

/// Runs each command, and replaces what differs from one test run to the next.
fn transcript(world: &World, commands: &[&str]) -> String {
    let mut all = Vec::new();
    for command in commands {
        let ran = world.cli(&command.split(' ').collect::<Vec<_>>());
        let stream =
            |name: &str, text: &str| if text.is_empty() { String::new() } else { format!("--- {name}\n{text}") };
        let (stdout, stderr) = (stream("stdout", &ran.stdout), stream("stderr", &ran.stderr));
        all.push(format!("$ skillgate {command}\nexit {}\n{stdout}{stderr}", ran.code.unwrap()));
    }
    let user = regex::escape(&skillgate::store::log::user_name());
    let replacements = [
        (regex::escape(world.root.to_str().unwrap()), "ROOT"),
        (r"\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)?".to_owned(), "TIME"),
        (format!(r"(by |TIME +){user}\b"), "${1}USER"),
        (r"(run |log )[0-9a-f]{12}\b".to_owned(), "${1}RUN"),
        (r"[0-9a-f]{12} ok".to_owned(), "RUN ok"),
        // The width of the log's columns follows the user's name.
        (r"(WHO|USER|\(cli\))  +".to_owned(), "$1  "),
    ];
    replacements.into_iter().fold(all.join("\n"), |text, (pattern, replacement)| {
        regex::Regex::new(&pattern).unwrap().replace_all(&text, replacement).into_owned()
    })
}

#[test]
fn check_add_and_review() {
    let world = world_with_source();
    assert_snapshot!(transcript(&world, &["check lines", "list", "add lines", "list", "run lines/count", "approve lines"]), @r#"
    $ skillgate check lines
    exit 0
    --- stdout
    lines
      digest      cfc8ef1bbb8a543a3b4384904c06e21ca66d8061f7ff68569763d82c0738b259
      tokens      about 3 for the instructions, and 5 to list it
      tool        lines__count

    No problems.

    $ skillgate list
    exit 0
    --- stdout
    No skills are installed. Try: skillgate add sample:sepa-transfers

    $ skillgate add lines
    exit 0
    --- stdout
    Added lines cfc8ef1bbb8a.
      To review and approve 1 script: skillgate approve lines

    $ skillgate list
    exit 0
    --- stdout
    SKILL/SCRIPT  STATUS        DIGEST        ENVIRONMENT  PACKAGES  HOSTS
    lines/count   not approved  cfc8ef1bbb8a  ready        0         none

    $ skillgate run lines/count
    exit 1
    --- stderr
    not_approved: lines/count is not approved
    hint: A person must review it with `skillgate approve lines`.

    $ skillgate approve lines
    exit 1
    --- stdout
    lines
      description Counts lines
      digest      cfc8ef1bbb8a543a3b4384904c06e21ca66d8061f7ff68569763d82c0738b259
      packages    none

    lines/count (tool lines__count)
      description Counts the lines of a file
      entry       count.sh
      parameters  source
      arguments   <source>
      stdout      delivered as a file
      inputs      source: 1 file (.csv) of at most 200 MB
      outputs     none
      hosts       none (no network)
      limits      60 s, 1024 MB memory, 64 processes, 1024 MB disk, 120 s CPU

    Files, with no reviewed version to compare with
      code              1 line   count.sh
      setup            9 lines   skill-scripts.yaml
      instructions     5 lines   SKILL.md

    Hints from reading the code
      Found by reading the code, not by running it. Code can do more than is listed here.
      programs    tr  in count.sh:1
                  wc  in count.sh:1

    added: count.sh
        1 + wc -l < "$1" | tr -d ' '

    added: skill-scripts.yaml
        1 + scripts:
        2 +   - name: count
        3 +     description: Counts the lines of a file
        4 +     entry: count.sh
        5 +     parameters:
        6 +       properties:
        7 +         source: { type: file, extensions: [.csv] }
        8 +       required: [source]
        9 +     args: [{ param: source }]

    added: SKILL.md
        1 + ---
        2 + name: lines
        3 + description: Counts lines
        4 + ---
        5 + Call count.

    To approve: lines/count
      changes     15 lines in 3 files, shown above
      confirm     before each run
    --- stderr
    not_confirmed: there is no terminal to ask on, so nothing was approved
    hint: Once a person has reviewed it: skillgate approve lines --digest cfc8ef1bbb8a543a3b4384904c06e21ca66d8061f7ff68569763d82c0738b259
    "#);
}

#[test]
fn show_run_and_log() {
    let run = "run lines/count --workdir work -p source=list.csv";
    let outside = "run lines/count --workdir work -p source=../list.csv";
    assert_snapshot!(transcript(&approved_world(), &["show lines", run, run, outside, "log"]), @r#"
    $ skillgate show lines
    exit 0
    --- stdout
    lines
      description Counts lines
      digest      cfc8ef1bbb8a543a3b4384904c06e21ca66d8061f7ff68569763d82c0738b259
      packages    none
      folder      ROOT/home/skills/lines
      source      ROOT/lines
      active      yes

    lines/count (tool lines__count)
      description Counts the lines of a file
      entry       count.sh
      parameters  source
      arguments   <source>
      stdout      delivered as a file
      inputs      source: 1 file (.csv) of at most 200 MB
      outputs     none
      hosts       none (no network)
      limits      60 s, 1024 MB memory, 64 processes, 1024 MB disk, 120 s CPU
      status      approved (cfc8ef1bbb8a was approved by USER on TIME)

    $ skillgate run lines/count --workdir work -p source=list.csv
    exit 0
    --- stdout
    {
      "summary": "count finished and made count.txt.",
      "warnings": [],
      "metrics": {
        "exit_code": 0
      },
      "files": [
        "count.txt"
      ]
    }

    $ skillgate run lines/count --workdir work -p source=list.csv
    exit 0
    --- stdout
    {
      "summary": "count finished and made count-2.txt.",
      "warnings": [
        "The name count.txt was taken, so this run's file is count-2.txt.",
        "This repeats run RUN of TIME UTC, with the same script, parameters and input. That made count.txt; use only one result."
      ],
      "metrics": {
        "exit_code": 0
      },
      "files": [
        "count-2.txt"
      ]
    }

    $ skillgate run lines/count --workdir work -p source=../list.csv
    exit 1
    --- stderr
    bad_input: "../list.csv" is outside the folders that skillgate may read
    hint: Name a file inside the working folder.

    $ skillgate log
    exit 0
    --- stdout
    WHEN                 WHO  ACTION   WHAT         DIGEST        DETAILS
    TIME  USER  add      lines        cfc8ef1bbb8a  ROOT/lines
    TIME  USER  approve  lines/count  cfc8ef1bbb8a
    TIME  USER (cli)  run      lines/count  cfc8ef1bbb8a  RUN ok
    TIME  USER (cli)  run      lines/count  cfc8ef1bbb8a  RUN ok
    TIME  USER (cli)  refuse   lines/count                bad_input: "../list.csv" is outside the folders that skillgate may read. Name a…
    "#);
}

#[test]
fn update_diff_and_rollback() {
    let world = approved_world();
    write(world.root.join("lines/skill-scripts.yaml"), MANIFEST.replace(", extensions: [.csv]", ""));
    assert_snapshot!(transcript(&world, &["add lines", "diff lines", "run lines/count", "rollback lines", "rollback lines"]), @r#"
    $ skillgate add lines
    exit 0
    --- stdout
    Updated lines to 9c48e6b7e4b5. The previous files are kept in ROOT/home/versions/cfc8ef1bbb8a543a3b4384904c06e21ca66d8061f7ff68569763d82c0738b259.
      To review and approve 1 script: skillgate approve lines

    $ skillgate diff lines
    exit 0
    --- stdout
    lines
      digest      9c48e6b7e4b5ba39aeb15de539f1452f2322dde4756e5f5a970c255557175819

    Permissions and packages, compared with the approved version cfc8ef1bbb8a
      - count: inputs: source: 1 file (.csv) of at most 200 MB
      + count: inputs: source: 1 file (any type) of at most 200 MB
      - count: parameters.properties.source.extensions: [".csv"]

    Changes in files
      changed      setup            9 lines   skill-scripts.yaml
      2 other files as approved. To see everything: skillgate diff lines --all

    Hints that are new in this version
      Found by reading the code, not by running it. Code can do more than is listed here.
      The code itself seems to name no new program, host, variable or import.

    changed: skill-scripts.yaml
        4       entry: count.sh
        5       parameters:
        6         properties:
        7 -         source: { type: file, extensions: [.csv] }
          ^ gone: ", extensions: [.csv]"
        7 +         source: { type: file }
        8         required: [source]
        9       args: [{ param: source }]

    $ skillgate run lines/count
    exit 1
    --- stderr
    changed: lines/count has changed since it was approved
    hint: A person must review it with `skillgate approve lines`, or `skillgate rollback lines` undoes the change.

    $ skillgate rollback lines
    exit 0
    --- stdout
    Restored lines to version cfc8ef1bbb8a. What it replaced is kept in ROOT/home/versions/9c48e6b7e4b5ba39aeb15de539f1452f2322dde4756e5f5a970c255557175819.

    $ skillgate rollback lines
    exit 0
    --- stdout
    lines is already at version cfc8ef1bbb8a.
    "#);
}

#[test]
fn disable_revoke_and_remove() {
    let commands =
        ["disable lines", "run lines/count", "enable lines", "revoke lines", "list", "remove lines", "show lines"];
    assert_snapshot!(transcript(&approved_world(), &commands), @r#"
    $ skillgate disable lines
    exit 0
    --- stdout
    Disabled lines.

    $ skillgate run lines/count
    exit 1
    --- stderr
    refused: the skill lines is disabled
    hint: A person can turn it on with `skillgate enable lines`.

    $ skillgate enable lines
    exit 0
    --- stdout
    Enabled lines.

    $ skillgate revoke lines
    exit 0
    --- stdout
    Revoked lines/count. Only `skillgate approve lines` undoes this.

    $ skillgate list
    exit 0
    --- stdout
    SKILL/SCRIPT  STATUS   DIGEST        ENVIRONMENT  PACKAGES  HOSTS
    lines/count   revoked  cfc8ef1bbb8a  ready        0         none

    $ skillgate remove lines
    exit 0
    --- stdout
    Removed lines. Its files are kept in ROOT/home/versions/cfc8ef1bbb8a543a3b4384904c06e21ca66d8061f7ff68569763d82c0738b259.

    $ skillgate show lines
    exit 1
    --- stderr
    not_approved: no skill named lines is installed
    hint: `skillgate list` shows the skills, and `skillgate add SOURCE` installs one.
    "#);
}
