//! Calls as clients really send them, and results as scripts really print them.

use serde_json::{Value, json};

use crate::support::{World, assert_fails, text_of, write};

const PARAMETERS: &str = "parameters:
  properties:
    count: { type: integer, enum: [1, 2], default: 1 }
    rate: { type: number }
    loud: { type: boolean }
    note: { type: string }
    mode: { type: string, enum: [a, b] }
    tags: { type: array, items: { type: string } }
    sizes: { type: array, items: { type: integer, enum: [3, 4] } }
inputs: { min: 0, max: 2 }";

#[test]
fn a_value_with_one_reading_is_converted_and_any_other_is_refused() {
    let world = World::with(PARAMETERS, "done(json.dumps({**parameters, 'inputs': len(inputs)}))");
    write(world.work.join("a.csv"), "");
    let mut client = world.serve(&["--agent", "--script", "t/main"]);
    for (name, sent, expected) in [
        ("count", json!("2"), json!(2)),
        ("count", json!(""), json!(1)),
        ("rate", json!("-1.5"), json!(-1.5)),
        ("rate", json!(""), Value::Null),
        ("loud", json!("true"), json!(true)),
        ("loud", json!("False"), json!(false)),
        ("note", json!(2024), json!("2024")),
        ("note", json!(1.5), json!("1.5")),
        ("note", json!(""), json!("")),
        ("note", json!("[1]"), json!("[1]")),
        ("mode", json!(""), Value::Null),
        ("tags", json!("[\"a\", 7]"), json!(["a", "7"])),
        ("tags", json!("a, b"), json!(["a, b"])),
        ("sizes", json!("3"), json!([3])),
        ("sizes", json!(["3", 4]), json!([3, 4])),
        ("inputs", json!("a.csv"), json!(1)),
        ("inputs", json!("[\"a.csv\", \"a.csv\"]"), json!(2)),
        ("inputs", json!(""), json!(0)),
    ] {
        let result = client.call("t__main", &json!({name: sent}));
        let summary = result["structuredContent"]["summary"].as_str().unwrap_or_else(|| panic!("{sent}: {result}"));
        assert_eq!(serde_json::from_str::<Value>(summary).unwrap()[name], expected, "{name}: {sent}");
    }
    for sent in [
        json!({"count": "3"}),
        json!({"count": "1.5"}),
        json!({"rate": "1,5"}),
        json!({"loud": "yes"}),
        json!({"loud": 1}),
        json!({"note": 8.937_040_044_053_201e19}),
        json!({"tags": "['a', 'b']"}),
        json!({"tags": "[\"a\", \"b\""}),
    ] {
        assert_fails(&client.call("t__main", &sent), "bad_input");
    }
    for (sent, may_have_lost_zeros) in [
        (json!({"note": 3.10}), true),
        (json!({"tags": "[3.10]"}), true),
        (json!({"note": "3.10", "tags": "3.10", "rate": 3.10}), false),
        (json!({"note": 310}), false),
    ] {
        assert_eq!(text_of(&client.call("t__main", &sent)).contains("trailing zeros"), may_have_lost_zeros, "{sent}");
    }
    let advertised = &world.show("t")["scripts"][0]["arguments"]["properties"];
    assert!(advertised["count"]["enum"].is_null() && advertised["sizes"]["items"]["enum"].is_null());
    assert!(advertised["count"]["description"].as_str().unwrap().contains("one of 1, 2"));
    assert_eq!(advertised["mode"]["enum"], json!(["a", "b"]));
}

#[test]
fn our_own_tools_convert_too() {
    let world = World::with(PARAMETERS, "done(parameters['count'])");
    let mut client = world.serve(&["--agent", "--script", "t/main", "--compact"]);
    assert_eq!(client.call("list_skills", &json!({"page": "1", "query": ""}))["structuredContent"]["matches"], 1);
    assert_eq!(client.call("list_files", &json!({"page": ""}))["isError"], false);
    for (arguments, summary) in [(json!("{\"count\": \"2\"}"), "2"), (json!(""), "1")] {
        let result = client.call("run_skill_script", &json!({"skill": "t", "script": "main", "arguments": arguments}));
        assert_eq!(result["structuredContent"]["summary"], summary, "{}", text_of(&result));
    }
}

#[test]
fn nan_is_named_and_warnings_are_capped() {
    for value in ["nan", "inf", "-inf"] {
        let world = World::with("", &format!("done(metrics={{'mean': float('{value}')}})"));
        world.run(&[]).fails("bad_result").says("NaN or Infinity");
    }
    World::with("", "print('{\"summary\": \"NaN\",}')").run(&[]).fails("bad_result").omits("Infinity");
    let result = World::with("", "done(warnings=[f'line {n}' for n in range(900)])").run(&[]).json();
    let warnings = result["warnings"].as_array().unwrap();
    assert_eq!((warnings.len(), &warnings[49]), (51, &json!("line 49")));
    assert!(warnings[50].as_str().unwrap().contains("850 more"));
}

#[test]
fn a_shell_script_that_bash_would_misread_is_a_problem() {
    let check = |main: &str, helper: &str| {
        let world = World::new();
        let source = world.source("t", "", "");
        write(source.join("skill-scripts.yaml"), "scripts: [{ name: main, description: x, entry: main.sh }]");
        write(source.join("main.sh"), main);
        write(source.join("helper.sh"), helper);
        world.cli(&["check", source.to_str().unwrap()])
    };
    check("rate=2\r\n", "").fails("bad_input").says("main.sh: it has Windows line endings");
    check("\u{feff}rate=2\n", "").fails("bad_input").says("byte order mark");
    check(". helper.sh\n", "rate=2\r\n").fails("bad_input").says("helper.sh: it has Windows");
    check("rate=2\n", "never=run\r\n").ok();
}
