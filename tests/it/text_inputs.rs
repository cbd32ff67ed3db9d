//! A script gets a file as it was saved: whole, and under `text: true` as UTF-8.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::support::{World, write};

const PRINTS_ITS_INPUTS: &str =
    "done(json.dumps([parameters, *(open(name, 'rb').read().decode() for name in inputs)], ensure_ascii=False))";

fn utf_16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn each_file_is_decoded_by_itself_and_a_guess_is_said() {
    let world = World::with("inputs: { max: 4, text: true }\nreveal: all", PRINTS_ITS_INPUTS);
    let text = "Bäckerei Müller;30 €";
    write(world.work.join("plain"), text);
    write(world.work.join("marked"), format!("\u{feff}{text}"));
    write(world.work.join("excel"), utf_16(&format!("\u{feff}{text}")));
    write(world.work.join("legacy"), b"B\xe4ckerei M\xfcller;30 \x80");
    let all = ["-i", "plain", "-i", "marked", "-i", "excel", "-i", "legacy"];
    let guessed = world.run(&all).json();
    let expected = format!("[{{}}, \"{text}\", \"{text}\", \"{text}\", \"{text}\"]");
    assert_eq!(guessed["summary"], expected);
    assert!(guessed["warnings"][0].as_str().unwrap().contains("guessed: \"legacy\" as windows-1252."), "{guessed}");

    let named = world.run(&[&all[..], &["-p", "encoding=cp1252"]].concat()).json();
    assert_eq!((&named["summary"], &named["warnings"]), (&json!(expected), &json!([])));
    world.run(&["-i", "plain", "-i", "legacy", "-p", "encoding=windows-1251"]).says(text).says("Bдckerei");
    world.run(&["-i", "legacy", "-p", "encoding=mac-roman"]).says("B‰ckerei");
    world.run(&["-i", "legacy", "-p", "encoding=klingon"]).fails("bad_input").says("not a known encoding");
}

#[test]
fn a_file_in_two_encodings_is_refused_with_the_line() {
    let world = World::with("inputs: { text: true }\nreveal: all", PRINTS_ITS_INPUTS);
    let (unicode, legacy) = ("Müller\n".as_bytes(), &b"B\xe4ckerei\n"[..]);
    write(world.work.join("mostly"), [unicode, unicode, legacy].concat());
    write(world.work.join("partly"), [unicode, legacy, legacy].concat());
    world.run(&["-i", "mostly"]).fails("bad_input").says("partly UTF-8, but line 3 is not");
    world.run(&["-i", "mostly", "-p", "encoding=cp1252"]).fails("bad_input").says("line 3");
    world.run(&["-i", "partly"]).fails("bad_input").says("line 2");

    write(world.work.join("by-chance"), b"\xcd\xb3\n\xd2\xe0\xea\n\xd2\xe0\xea\n");
    world.run(&["-i", "by-chance", "-p", "encoding=cp1251"]).ok().says("Ні");
    write(world.work.join("mail"), b"\x1b$BF|K\\\x1b(B");
    world.run(&["-i", "mail", "-p", "encoding=iso-2022-jp"]).ok().says("日本");
}

#[test]
fn a_file_that_is_no_text_is_refused_and_without_the_key_nothing_is_decoded() {
    let world = World::with("inputs: { text: true }\nreveal: all", PRINTS_ITS_INPUTS);
    write(world.work.join("unmarked"), utf_16("a;b"));
    world.run(&["-i", "unmarked"]).fails("bad_input").says("cannot be read as text").says("`encoding`");
    assert_eq!(world.run(&["-i", "unmarked", "-p", "encoding=utf_16_le"]).summary(), r#"[{}, "a;b"]"#);

    let keys = |text| {
        format!(
            "parameters: {{ properties: {{ f: {{ type: file, text: {text} }} }} }}\nargs: [{{ param: f }}]\nstdout: summary"
        )
    };
    for (text, bytes) in [(true, "4dc3bc6c6c6572"), (false, "4dfc6c6c6572")] {
        let world = World::with(&keys(text), "print(open(sys.argv[1], 'rb').read().hex())");
        write(world.work.join("f"), b"M\xfcller");
        let result = world.run(&["-p", "f=f"]).json();
        assert_eq!((&result["summary"], &result["files"]), (&json!(bytes), &json!([])));
        assert_eq!(world.show("t")["scripts"][0]["arguments"]["properties"]["encoding"].is_object(), text);
    }
}

#[test]
fn a_letter_far_into_a_large_file_decides_its_encoding() {
    let world =
        World::with("inputs: { text: true }\nreveal: all", "done(open(inputs[0], encoding='utf-8').read()[-15:])");
    write(world.work.join("f"), [&b"plain;1\n".repeat(300_000)[..], b"B\xe4ckerei M\xfcller"].concat());
    assert_eq!(world.run(&["-i", "f"]).summary(), "Bäckerei Müller");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_writer_pauses_is_waited_for() {
    let world = World::with("inputs: {}\nreveal: all", "done(open(inputs[0]).read())");
    let mut file = std::fs::File::create(world.work.join("pay.csv")).unwrap();
    file.write_all(b"first half, ").unwrap();
    let run = world.run_command(&["-i", "pay.csv"]).stdout(std::process::Stdio::piped()).spawn().unwrap();
    std::thread::sleep(Duration::from_millis(700));
    file.write_all(b"second half").unwrap();
    drop(file);
    assert_eq!(crate::support::Ran::from(run).summary(), "first half, second half");
}

#[test]
fn a_file_that_is_changed_or_still_open_when_the_run_ends_gets_a_warning() {
    let world = World::with("inputs: {}", crate::support::WAITER);
    let path = world.work.join("pay.csv");
    let warns = |meanwhile: &dyn Fn() -> Option<std::fs::File>| {
        write(&path, "12");
        let run = world.run_command(&["-i", "pay.csv"]).stdout(std::process::Stdio::piped()).spawn().unwrap();
        world.await_start();
        let _still_open = meanwhile();
        world.release();
        crate::support::Ran::from(run).ok().stdout.contains("unfinished or older version")
    };
    assert!(!warns(&|| None));
    assert!(warns(&|| std::fs::write(&path, "1250.00").map(|()| None).unwrap()));
    #[cfg(target_os = "linux")]
    assert!(warns(&|| std::fs::File::options().append(true).open(&path).ok()));
}

#[test]
fn a_file_that_is_saved_again_and_again_is_read_whole_or_refused() {
    let world = World::with("inputs: {}", "text = open(inputs[0]).read(); done([len(set(text)), len(text)])");
    let (path, is_done) = (world.work.join("pay.csv"), AtomicBool::new(false));
    write(&path, vec![b'a'; 8 << 20]);
    let results = std::thread::scope(|scope| {
        scope.spawn(|| {
            for (letter, pause) in b"bc".iter().cycle().zip([105, 130, 110, 400].iter().cycle()) {
                if is_done.load(Ordering::Relaxed) {
                    break;
                }
                std::thread::sleep(Duration::from_millis(*pause));
                let mut file = std::fs::File::options().write(true).open(&path).unwrap();
                file.write_all(&vec![*letter; 8 << 20]).unwrap();
            }
        });
        let results: Vec<_> = (0..6).map(|_| world.run(&["-i", "pay.csv"])).collect();
        is_done.store(true, Ordering::Relaxed);
        results
    });
    for ran in results {
        if ran.code == Some(0) {
            assert_eq!(ran.summary(), "[1, 8388608]");
        } else {
            ran.fails("bad_input").says("is being written to");
        }
    }
    assert_eq!(world.run(&["-i", "pay.csv"]).summary(), "[1, 8388608]");
}

#[test]
fn a_binary_kind_of_file_is_left_as_it_is() {
    let code = "done(' '.join(open(path, 'rb').read().hex() for path in inputs))";
    let world = World::with("inputs: { max: 2, text: true, binary: [.xlsx] }\nreveal: all", code);
    for name in ["book.XLSX", "list.csv"] {
        write(world.work.join(name), b"\xff\xfea\0");
    }
    world.run(&["-i", "book.XLSX", "-i", "list.csv"]).ok().says("fffe6100 61");

    let alone = world.source("alone", "inputs: { binary: [.xlsx] }", "");
    world.cli(&["check", alone.to_str().unwrap()]).fails("bad_input").says("without `text`");
}

#[test]
fn a_script_that_fails_on_a_guessed_encoding_is_told_of_the_guess() {
    let world = World::with("inputs: { text: true }", "print(json.dumps({'error': 'No amount'}))");
    write(world.work.join("legacy"), b"B\xe4ckerei M\xfcller;30 \x80");
    world.run(&["-i", "legacy"]).says("No amount").says("guessed: \"legacy\" as windows-1252.");
}
