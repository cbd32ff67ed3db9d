//! A placeholder works as its value, and the value never comes back.

use serde_json::json;

use crate::support::{
    Client, PAYROLL, READS_PAYROLL, World, assert_fails, assert_no_payroll, placeholders_in, read, text_of,
    with_hashes, write,
};

/// A world whose script `t/main` gives placeholders for a name, an IBAN and a salary.
pub fn world() -> World {
    let code = "done(f\"{row['name']}, {row['iban']}, {float(row['salary']):,.2f}\")";
    let world = World::with("inputs: {}", &format!("{READS_PAYROLL}{code}"));
    write(world.work.join("pay.csv"), PAYROLL);
    world
}

pub fn three(client: &mut Client) -> [String; 3] {
    let result = client.confirmed("t__main", &json!({"inputs": ["pay.csv"]}));
    placeholders_in(&result["structuredContent"]["summary"]).try_into().unwrap()
}

const TAKES_TEXT: &str = "parameters: { properties: { text: { type: string } } }\noutputs: { extensions: [.txt] }";

#[test]
fn one_value_has_one_placeholder_which_ends_with_its_server() {
    let world = world();
    world.install("use", TAKES_TEXT, "write('letter.txt', parameters['text']); done()");
    let (mut first, mut second) = (world.serve(&[]), world.serve(&[]));
    let [name, iban, _] = three(&mut first);
    assert_eq!(three(&mut first)[..2], [name.clone(), iban.clone()]);
    assert_ne!(three(&mut second)[0], name);

    let arguments = json!({"text": format!("Pay {name} at {iban}, <<client>>")});
    assert_fails(&second.call("use__main", &arguments), "bad_input");
    let question = first.question("use__main", &arguments);
    assert_no_payroll(&question);
    assert!(question.contains(&name) && question.contains("stands for a value of yours"), "{question}");
    first.confirmed("use__main", &arguments);
    assert_eq!(read(world.work.join("letter.txt")), "Pay Ingrid Okafor at DE89370400440532013000, <<client>>");
}

#[test]
fn what_went_in_as_a_placeholder_is_masked_even_under_reveal() {
    let code = "name, iban, pay = parameters['text'].split('|'); write(name.replace(' ', '_') + '.txt')
grouped = ' '.join(iban[at:at + 4] for at in range(0, 22, 4))
done(f'{name}, {name.split()[1].upper()}, {grouped}, {pay.replace(\",\", \"\")[:-1]}, ' + 'nossnevS'[::-1], metrics={'to': name})";
    for (reveal, other) in [("all", "Svensson"), ("[to]", "#")] {
        let world = world();
        world.install("use", &format!("{TAKES_TEXT}\nreveal: {reveal}"), code);
        let mut client = world.serve(&[]);
        let values = three(&mut client);
        let result = &client.confirmed("use__main", &json!({"text": values.join("|")}))["structuredContent"];
        assert_no_payroll(result);
        assert_eq!(with_hashes(&result["summary"]), format!("#, #, #, #, {other}"));
        assert_eq!(result["metrics"]["to"], values[0]);
    }
}

#[test]
fn no_refusal_or_warning_of_ours_quotes_the_value() {
    let world = world();
    let keys = "parameters: { properties: { code: { type: string, pattern: '^[0-9]$' }, kind: { type: string, enum: [a] }, \
        count: { type: integer }, few: { type: array, items: { type: string }, maxItems: 1 }, \
        file: { type: file, extensions: [.csv], text: true }, folder: { type: folder }, to: { type: output } } }\n\
        args: [{ param: code, flag: -a }, { param: kind, flag: -b }, { param: count, flag: -c }, { param: few, flag: -d }, \
        { param: file, flag: -e }, { param: folder, flag: -f }, { param: to, flag: -g }]\noutputs: { extensions: [.txt] }";
    world.install("use", keys, "");
    world.approve("use", &["--no-confirm"]).ok();
    write(world.work.join("Ingrid Okafor.pdf"), "");
    write(world.work.join("Ingrid Okafor zeros.csv"), [0xFF, 0]);
    write(world.work.join("Ingrid Okafor.csv"), b"B\xE4ckerei M\xFCller");
    let mut client = world.serve(&[]);
    let [name, ..] = three(&mut client);
    let files = ["?.pdf", "? zeros.csv", "?.csv", "? gone.csv", "../?.csv", ".?.csv", "kb:?/a.csv", "draft:?.csv"];
    let others =
        [("code", "?"), ("kind", "?"), ("count", "?"), ("few", r#"["?", "?"]"#), ("folder", "?.pdf"), ("to", "?.txt")];
    for (key, value) in files.map(|file| ("file", file)).into_iter().chain(others) {
        let result = client.call("use__main", &json!({key: value.replace('?', &name)}));
        assert_no_payroll(&result);
        assert!(text_of(&result).contains(&name), "{result}");
    }
    for (tool, arguments) in [
        ("use__main", json!({"file": format!("{name}.csv"), "encoding": name})),
        ("list_files", json!({"path": name})),
        ("ask_to_read", json!({"path": format!("{name}.csv"), "reason": ""})),
        ("draft_input", json!({"name": format!("{name}/a.csv"), "text": ""})),
    ] {
        let result = client.call(tool, &arguments);
        assert_fails(&result, "bad_input");
        assert_no_payroll(&result);
    }
}

#[test]
fn a_placeholder_is_a_number_only_if_it_has_one_reading() {
    let world = World::with("inputs: {}", "done(open(inputs[0]).read())");
    let keys = "parameters: { properties: { one: { type: number }, many: { type: array, items: { type: number } } } }";
    world.install("use", keys, "print(parameters, file=sys.stderr); done()");
    write(world.work.join("pay.csv"), "4210; 1.200; 4,210.50");
    let mut client = world.serve(&[]);
    let [whole, german, grouped] = three(&mut client);
    client.confirmed("use__main", &json!({"one": whole, "many": [whole]}));
    assert_eq!(world.last_run()["stderr"], "{'one': 4210, 'many': [4210]}\n");
    for arguments in [
        json!({"one": german}),
        json!({"many": format!("[{grouped}]")}),
        json!({"many": format!("[{whole}, \"{grouped}\"]")}),
    ] {
        let refused = client.call("use__main", &arguments);
        assert_fails(&refused, "bad_input");
        assert_no_payroll(&refused);
    }
    for (text, is_refused) in [
        (format!("[{whole}, \"\\\"{grouped}\"]"), false),
        (format!("[{grouped}]"), true),
        (format!("[{german}]"), true),
    ] {
        assert_eq!(client.call("draft_input", &json!({"name": "a.json", "text": text}))["isError"], is_refused);
    }
}
