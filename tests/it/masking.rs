//! What a model is told of a careless script's result, and what a person sees beside it.

use serde_json::{Value, json};

use crate::support::{
    PAYROLL, READS_PAYROLL, World, assert_fails, assert_no_payroll, placeholders_in, text_of, with_hashes, write,
};

fn world(keys: &str, code: &str) -> World {
    let world = World::with(&format!("inputs: {{ min: 0 }}\n{keys}"), &format!("{READS_PAYROLL}{code}"));
    write(world.work.join("pay.csv"), PAYROLL);
    world
}

fn told(world: &World) -> Value {
    world.serve(&[]).confirmed("t__main", &json!({"inputs": ["pay.csv"]}))
}

const CARELESS: &str = "write(f\"payslip {row['name']}.txt\")
done(f\"Paid {row['name'].upper()} {float(row['salary']):,.2f} EUR\", warnings=[f\"bad IBAN {row['iban']} for {row['name']}\"],
     metrics={'by_name': {one['name']: float(one['salary']) for one in rows}, 'rows': len(rows), 'total': 8085.75})";
const OUTPUTS: &str = "outputs: { extensions: [.txt] }";

#[test]
fn no_channel_of_a_result_carries_a_value() {
    let world = world(OUTPUTS, CARELESS);
    let result = told(&world);
    assert_no_payroll(&result);
    let result = &result["structuredContent"];
    let shape = with_hashes(result);
    assert_eq!((&shape["summary"], &shape["files"]), (&json!("Paid # # EUR"), &json!(["payslip #.txt"])));
    assert_eq!(shape["warnings"][0], "bad IBAN # for #");
    assert_eq!(shape["metrics"], json!({"by_name": {"#": "#"}, "rows": 2, "total": 8085.75}));
    assert_eq!(result["metrics"]["by_name"].as_object().unwrap().len(), 2);
    assert_eq!(placeholders_in(&result["warnings"][0])[1], placeholders_in(&result["files"])[0]);
    let notes =
        shape["warnings"].as_array().unwrap().iter().filter(|warning| warning.to_string().contains("are masked"));
    assert_eq!(notes.count(), 1);
    assert!(world.work.join("payslip Ingrid Okafor.txt").exists());
}

#[test]
fn nor_does_a_failure() {
    for (code, word, expected) in [
        (
            "print(json.dumps({'error': f'cannot parse {row}'}))",
            "error",
            "cannot parse {'name': '#', '#': '#', '#': '#'}",
        ),
        (
            "try: float(row['iban'])\nexcept Exception as e: print(json.dumps({'error': str(e)}))",
            "error",
            "string to float: '#'",
        ),
        (
            "def parse(): float(row['name'])\nparse()",
            "exit",
            "failed with ValueError at scripts/main.py line 11 (exit code 1",
        ),
        ("json.loads(row['name'])", "exit", "failed with JSONDecodeError at scripts/main.py line 11 (exit code 1"),
        ("sys.exit(row['name'])", "exit", "the script failed (exit code 1"),
        (
            "open('crashed', 'w').write(row['name'] + '\\n1 ' + row['iban']); os._exit(1)",
            "exit",
            "the script failed (exit",
        ),
    ] {
        let result = told(&world("", code));
        assert_fails(&result, word);
        assert_no_payroll(&result);
        assert!(text_of(&with_hashes(&result)).contains(expected), "{result}");
    }
}

#[test]
fn a_value_is_masked_before_its_text_is_cut() {
    let result = told(&world("", "done(warnings=['.' * 496 + row['salary'] + ' and so on'])"));
    assert!(!result.to_string().contains(".421"), "{result}");
}

#[test]
fn a_run_that_got_nothing_of_the_users_passes_as_it_is() {
    let world = World::with("inputs: { min: 0 }", "done('rofakO'[::-1] + ' ' + '7' * 12)");
    write(world.work.join("pay.csv"), "");
    assert_eq!(
        world.run(&[]).json(),
        json!({"summary": "Okafor 777777777777", "warnings": [], "metrics": {}, "files": []})
    );
    assert_eq!(with_hashes(&world.run(&["-i", "pay.csv"]).json())["summary"], "# #");
}

#[test]
fn data_files_and_tests_are_not_the_authors_words() {
    for (file, summary) in [
        ("scripts/helper.py", "Okafor"),
        ("example.csv", "#"),
        ("references/people.md", "#"),
        ("tests/people.py", "#"),
        ("scripts/test_main.py", "#"),
    ] {
        let world = World::new();
        let source = world.source("t", "inputs: {}", &format!("{READS_PAYROLL}done(row['name'].split()[1])"));
        write(source.join(file), "# Okafor\n");
        write(world.work.join("pay.csv"), PAYROLL);
        world.add(&source).ok();
        world.approve("t", &[]).ok();
        assert_eq!(with_hashes(&world.run(&["-i", "pay.csv"]).json())["summary"], summary, "{file}");
    }
}

#[test]
fn what_is_revealed_passes_everywhere_and_the_person_is_told_first() {
    let code = "done(f\"{row['name']} gets {row['salary']}, and {rows[1]['name']} too\", \
        metrics={'first': {row['name']: row['salary']}, 'second': rows[1]['name']})";
    let named = world("reveal: [first]", code);
    let result = with_hashes(&told(&named)["structuredContent"]);
    assert_eq!(result["summary"], "Ingrid Okafor gets 4210.50, and # too");
    assert_eq!(result["metrics"], json!({"first": {"Ingrid Okafor": "4210.50"}, "second": "#"}));
    assert!(named.serve(&[]).question("t__main", &json!({})).contains("Reveals to the model: first"));
    named.approve("t", &[]).says("main reveals to the model: first.");

    let all = world("reveal: all", code);
    let result = &told(&all)["structuredContent"];
    assert_eq!((&result["metrics"]["second"], &result["warnings"]), (&json!("Tomasz Bianchi"), &json!([])));
    assert!(all.serve(&[]).question("t__main", &json!({})).contains("WHOLE RESULT, unmasked"));

    let misspelled = all.source("misspelled", "reveal: [totl]", "");
    all.cli(&["check", misspelled.to_str().unwrap()]).ok().says("main reveals totl, which is nowhere");
    for wrong in ["reveal: total", "reveal: [all]", "reveal: [total]\nargs: []"] {
        all.cli(&["check", all.source("wrong", wrong, "").to_str().unwrap()]).fails("bad_input").says("reveal: ");
    }
}

#[test]
fn an_error_may_quote_a_revealed_metric_and_no_other() {
    let code = "print(json.dumps({'error': f\"No {row['name']} or {rows[1]['name']}\", \
        'metrics': {'first': row['name'], 'second': rows[1]['name']}}))";
    let revealed = told(&world("reveal: [first]", code)).to_string();
    assert!(revealed.contains("No Ingrid Okafor or <<") && !revealed.contains("Bianchi"), "{revealed}");
    assert!(!told(&world("", code)).to_string().contains("Okafor"));
}

#[test]
fn masked_stdout_is_a_file_and_the_summary_even_of_a_failure() {
    let keys = "parameters: { properties: { list: { type: file }, code: { type: integer } } }\n\
        args: [{ param: list }, { param: code }]\nstdout: masked\noutputs: { extensions: [.txt] }\nexit_messages: { 3: Not valid }";
    let code = "name = open(sys.argv[1]).readlines()[1].split(',')[0]; open(f'page_{3 + 4}.txt', 'w').close()
print(f'\\033[31mFAILURE\\033[0m for {name}: {1 + 1} rows, 1 bad, see page_{3 + 4}.txt'); sys.exit(int(sys.argv[2]))";
    let world = World::with(keys, code);
    write(world.work.join("pay.csv"), PAYROLL);
    let mut client = world.serve(&[]);
    let mut call = |code: u8| with_hashes(&client.confirmed("t__main", &json!({"list": "pay.csv", "code": code})));

    let result = &call(0)["structuredContent"];
    assert_eq!(result["summary"], "FAILURE for #: # rows, 1 bad, see page_7.txt");
    assert_eq!(result["files"], json!(["main.txt", "page_7.txt"]));
    assert!(crate::support::read(world.work.join("main.txt")).contains("Ingrid Okafor: 2 rows"));
    assert!(call(3)["structuredContent"]["summary"].as_str().unwrap().starts_with("Not valid\nFAILURE for #"));
    let failed = call(9);
    assert_fails(&failed, "exit");
    assert!(text_of(&failed).contains("It printed:\nFAILURE for #: # rows"), "{failed}");
}

#[test]
fn run_try_and_log_show_the_original_beside_what_the_model_is_told() {
    let world = world(OUTPUTS, CARELESS);
    let original = "bad IBAN DE89370400440532013000 for Ingrid Okafor";
    let ran = world.run(&["-i", "pay.csv"]);
    assert_no_payroll(&ran.ok().stdout);
    assert!(ran.stderr.starts_with("Before masking") && ran.stderr.contains(original), "{ran:?}");

    assert!(ran.stderr.contains(">> is Ingrid Okafor\n"), "{ran:?}");
    let record = world.last_run();
    assert_eq!(serde_json::from_str::<Value>(record["answer"].as_str().unwrap()).unwrap(), ran.json());
    assert!(record["original"].as_str().unwrap().contains(original));
    let trial = ["try", "sources/t", "main", "--workdir", "work", "-i", "pay.csv"];
    for shown in [world.cli(&["log", record["run"]["id"].as_str().unwrap()]), world.cli(&trial)] {
        let (told, rest) = shown.ok().stdout.split_once("Before masking").unwrap();
        assert!(told.contains("bad IBAN <<") && rest.split("\nstdout").next().unwrap().contains(original), "{shown:?}");
    }

    let failing = self::world("", "print(json.dumps({'error': row['name']}))");
    let failed = failing.run(&["-i", "pay.csv"]);
    assert!(failed.fails("error").says("| error: Ingrid Okafor").stderr.starts_with("error: <<"));
}
