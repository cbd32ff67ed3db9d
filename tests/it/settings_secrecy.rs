//! A saved value reaches the script, and never the model.

use serde_json::json;

use crate::settings::{ACCOUNT, PAYS, with_account};
use crate::support::{World, assert_fails, assert_no_payroll, files_in, text_of, with_hashes};

const WRITES: &str = "outputs: { extensions: [.txt] }";

#[test]
fn a_careless_script_cannot_give_a_saved_value_away_even_under_reveal() {
    let code = "account, name, limit = parameters['account'], parameters['tags'][0], parameters['limit']
write(f'{account} {name}.txt')
grouped = ' '.join(account[at:at + 4] for at in range(0, 22, 4))
done(f'{grouped.lower()}, {name.split()[1].upper()}, {limit:,.2f}, {parameters[\"note\"]}',
     warnings=[name], metrics={'from': account, 'most': limit, name: 1})";
    for reveal in ["[]", "[from, most]", "all"] {
        let world = with_account(&format!("{PAYS}\n{WRITES}\nreveal: {reveal}"), code);
        world.set(&["tags=Ingrid Okafor", "limit=4210"]).ok();
        let (mut client, arguments) = (world.serve(&[]), json!({"note": "Svensson"}));
        let question = client.question("t__main", &arguments);
        assert!(question.contains("Saved by you: account, tags, limit") && question.contains("Svensson"), "{question}");
        let result = client.confirmed("t__main", &arguments)["structuredContent"].clone();
        assert_eq!(with_hashes(&result["summary"]), "#, #, #, Svensson");
        assert_eq!(with_hashes(&result["metrics"]), json!({"from": "#", "most": "#", "#": 1}));
        assert_eq!(files_in(&world.work), [format!("{ACCOUNT} Ingrid Okafor.txt")]);

        let repeat = client.confirmed("t__main", &arguments);
        assert!(text_of(&repeat).contains("This repeats"), "{repeat}");
        let release = client.question("ask_to_read", &json!({"path": result["files"][0], "reason": "to check"}));
        assert!(release.contains("Made from: your saved account, tags, limit"), "{release}");
        let told = json!([
            question,
            result,
            repeat,
            release,
            client.instructions(),
            client.request("tools/list", json!({})),
            client.call("list_skills", &json!({})),
            client.call("read_skill", &json!({"skill": "t"})),
            client.call("list_files", &json!({})),
            client.call("t__main", &json!({"unknown": 1})),
        ]);
        assert_no_payroll(&told);
        assert!(world.last_run()["original"].as_str().unwrap().contains(ACCOUNT));
    }
}

#[test]
fn no_failure_or_printed_text_quotes_a_saved_value() {
    let as_words =
        "args: [{ param: account }, { param: limit, flag: -l }, { param: tags, flag: -t }, { param: note, flag: -n }]";
    for (keys, code, word) in [
        (PAYS.to_owned(), "print(json.dumps({'error': 'no account ' + parameters['account']}))", "error"),
        (PAYS.to_owned(), "raise KeyError(parameters['account'])", "exit"),
        (format!("{PAYS}\n{as_words}\nstdout: masked"), "print('no account', sys.argv[1]); sys.exit(3)", "exit"),
    ] {
        let world = with_account(&keys, code);
        let failed = world.serve(&[]).confirmed("t__main", &json!({}));
        assert_fails(&failed, word);
        assert_no_payroll(&failed);
        let logged = world.last_run();
        assert!(json!([logged["original"], logged["stderr"]]).to_string().contains(ACCOUNT), "{logged}");
    }
    let world = with_account(&format!("{PAYS}\n{as_words}\nstdout: summary"), "print('paid from', sys.argv[1])");
    assert_eq!(with_hashes(&world.run(&[]).json()["summary"]), "paid from #");
}

#[test]
fn a_saved_value_is_masked_even_if_it_is_made_of_the_authors_words() {
    let world = with_account(PAYS, "# black, white and savings\ndone('for ' + parameters['note'] + ', in white')");
    for (note, told) in [("savings", "for #, in white"), ("Black & \"White\"", "for # & \"#\", in white")] {
        world.set(&[&format!("note={note}")]).ok();
        assert_eq!(with_hashes(&world.run(&[]).json()["summary"]), told);
    }
}

#[test]
fn a_tiny_value_masks_no_count_and_no_ordinary_word() {
    let keys = "parameters: { properties: { copies: { type: integer }, loud: { type: boolean }, \
        words: { type: array, items: { type: string } } } }";
    let sentence = "Wrote a file in EUR with 1 row of 12, which is true.";
    let code =
        format!("done('{sentence} ' + parameters['words'][-1], metrics={{'rows': 1, 'loud': parameters['loud']}})");
    for reveal in ["[]", "all"] {
        let world = World::with(&format!("{keys}\nreveal: {reveal}"), &code);
        let tiny = ["copies=1", "loud=true", "words=a", "words=12", "words=in", "words=EUR", "words=true", "words="];
        // A short word that nobody else uses is still the user's.
        world.set(&[&tiny[..], &["words=Xu"]].concat()).ok();
        let result = with_hashes(&world.run(&[]).json());
        assert_eq!(result["summary"], format!("{sentence} #"));
        assert_eq!(result["metrics"], json!({"rows": 1, "loud": true}));
    }
}

#[test]
fn a_setting_makes_a_run_private_and_is_not_among_the_models_words() {
    let world = World::with(PAYS, "done(parameters['note'][:3] + ' ' + 'nossnevS'[::-1].lower())");
    assert_eq!(world.run(&["-p", "account=DE1", "-p", "note=Qux"]).summary(), "Qux svensson");
    world.set(&["note=Qux"]).ok();
    assert_eq!(with_hashes(&world.run(&["-p", "account=DE1"]).json()["summary"]), "#");
}

#[test]
fn an_export_is_the_same_with_and_without_settings() {
    let world = World::with(PAYS, "done()");
    let export = |name: &str| {
        world.cli(&["export", "t", "-o", name]).ok();
        std::fs::read(world.root.join(name)).unwrap()
    };
    let before = export("before.zip");
    world.set(&[&format!("account={ACCOUNT}")]).ok();
    assert_eq!(export("after.zip"), before);
}
