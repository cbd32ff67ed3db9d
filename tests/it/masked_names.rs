//! A delivered file's masked name stays masked, and stays usable.

use serde_json::{Value, json};

use crate::support::{Client, PAYROLL, READS_PAYROLL, World, assert_no_payroll, with_hashes, write};

fn listed(client: &mut Client, path: &Value) -> Value {
    let answer = client.call("list_files", &json!({"path": path}))["structuredContent"].clone();
    assert_no_payroll(&answer);
    answer
}

fn names(listing: &Value) -> Vec<Value> {
    let mut names: Vec<_> =
        listing["files"].as_array().unwrap().iter().map(|file| with_hashes(&file["name"])).collect();
    names.sort_by_key(Value::to_string);
    names
}

fn world(code: &str) -> World {
    let keys = "inputs: { extensions: [.csv] }\noutputs: { extensions: [.txt], whole_folders: true }";
    let world = World::with(keys, &format!("{READS_PAYROLL}{code}\ndone()"));
    world.install("size", "inputs: { extensions: [.txt] }", "done(os.path.getsize(inputs[0]))");
    write(world.work.join("pay.csv"), PAYROLL);
    world
}

#[test]
fn in_listings_and_warnings_after_a_restart_too() {
    let world = world("write(f\"payslip {row['name']}.txt\", 'abc')");
    write(world.work.join("letter to Svensson.txt"), "");
    for _ in 0..3 {
        let result = world.serve(&[]).confirmed("t__main", &json!({"inputs": ["pay.csv"]}));
        assert_no_payroll(&result);
    }
    let warnings = with_hashes(&world.run(&["-i", "pay.csv"]).json())["warnings"].clone();
    assert_eq!(warnings[0], "The name payslip #.txt was taken, so this run's file is payslip #-4.txt.");
    assert!(warnings[1].as_str().unwrap().contains("That made payslip #.txt, payslip #-2.txt, "), "{warnings}");

    std::fs::create_dir(world.work.join("old")).unwrap();
    std::fs::rename(world.work.join("payslip Ingrid Okafor-3.txt"), world.work.join("old/payslip Ingrid Okafor-3.txt"))
        .unwrap();
    let mut client = world.serve(&[]);
    let expected = ["letter to Svensson.txt", "pay.csv", "payslip #-2.txt", "payslip #-4.txt", "payslip #.txt"];
    assert_eq!(names(&listed(&mut client, &Value::Null)), expected);
    let moved = listed(&mut client, &json!("old"))["files"][0]["name"].clone();
    assert_eq!(client.confirmed("size__main", &json!({"inputs": [moved]}))["structuredContent"]["summary"], "3");
}

#[test]
fn a_number_that_a_killed_run_never_noted_hides_the_whole_name() {
    let world = world("write(f\"payslip {row['name']}.txt\")");
    world.run(&["-i", "pay.csv"]).ok();
    write(world.work.join("payslip Ingrid Okafor-7.txt"), "");
    assert_eq!(names(&listed(&mut world.serve(&[]), &Value::Null)), ["#.txt", "pay.csv", "payslip #.txt"]);
}

#[test]
fn folders_empty_ones_and_odd_extensions_are_masked_too() {
    let world = world(
        "write(f\"{row['name']}/{row['salary']}.txt\"); write(f\"{row['name']}/{row['name'].replace(' ', '.')[:-1]}\")
os.mkdir(f\"{out}/{row['name']}/{rows[1]['name']}\")",
    );
    world.run(&["-i", "pay.csv"]).ok();
    let mut client = world.serve(&[]);
    let folder = listed(&mut client, &Value::Null)["folders"][0].clone();
    let inside = listed(&mut client, &folder);
    assert_eq!((with_hashes(&inside["folders"]), names(&inside)), (json!(["#/#/"]), vec![json!("#/#.txt")]));
    assert_eq!(inside["left_out"], json!(["1 other file (no script takes this type)"]));
    std::fs::rename(world.work.join("Ingrid Okafor"), world.work.join("renamed")).unwrap();
    assert_eq!(names(&listed(&mut client, &json!("renamed"))), ["renamed/#.txt"]);
}

#[test]
fn the_copy_of_an_edited_folder_shows_each_name_as_the_original_does() {
    let world = world("write(f\"slips/{row['name']}.txt\")");
    let keys = "parameters: { properties: { folder: { type: folder } } }\nargs: [{ param: folder }]";
    let renames = "os.chdir(sys.argv[1]); os.rename('scan.txt', open('scan.txt').read() + '.txt')";
    world.install("edit", keys, renames);
    world.run(&["-i", "pay.csv"]).ok();
    write(world.work.join("slips/Svensson.txt"), "");
    write(world.work.join("slips/scan.txt"), "Tomasz Bianchi");
    let mut client = world.serve(&[]);
    assert_no_payroll(&client.confirmed("edit__main", &json!({"folder": "slips"})));
    assert_eq!(
        names(&listed(&mut client, &json!("slips-2"))),
        ["slips-2/#.txt", "slips-2/#.txt", "slips-2/Svensson.txt"]
    );
}
