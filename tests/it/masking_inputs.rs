//! Which numbers and dates count as values of the inputs, in files of each kind and size.

use std::fmt::Write as _;
use std::io::Write as _;

use serde_json::{Value, json};

use crate::support::{World, with_hashes, write};

/// It holds no number of its own: the first two are planted in the files, and the last is not.
const PRINTS_THREE: &str = "done(f'{8421 / 2:,.2f}, {1984 + 1}-03-12, {8423 / 2}')";

fn zipped(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn text_and_office_files_are_searched_and_others_are_assumed_to_hold_any_number() {
    let paragraphs = "<?xml version=\"1.0\"?><w:d xmlns:w=\"http://schemas.openxmlformats.org/w\"><w:p><w:r><w:t>4.2</w:t></w:r>\n\
        <w:r><w:rPr><w:b/></w:rPr><w:t>10,50</w:t></w:r></w:p><w:p w:w=\"4211.5\"><w:r><w:t>12. März 1985</w:t></w:r></w:p></w:d>";
    let sheet = "<s><row><c><v>42104999.999999991E-4</v></c><c s=\"1\"><v>31118</v></c></row></s>";
    let open_sheet = "<d><t:table-cell o:value=\"4210.5\"/><t:table-cell o:date-value=\"1985-03-12\"/></d>";
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let far_down = format!("{}421050;03/12/85\n", "a;b\n".repeat(1 << 21));
    let world = World::with("inputs: {}", PRINTS_THREE);
    for (name, bytes, last) in [
        ("a.json", br#"{"pay":4210.5,"born":"1985-03-12T00:00:00"}"#.to_vec(), "4211.5"),
        ("latin.csv", b"M\xFCller;4\xA0210,50;12.3.85".to_vec(), "4211.5"),
        ("wide.txt", wide("\u{FEFF}4210.50\t12 MAR 1985"), "4211.5"),
        ("large.csv", far_down.into_bytes(), "4211.5"),
        (
            "a.docx",
            zipped(&[("[Content_Types].xml", "<t/>"), ("word/media/a.png", "\0"), ("word/a.xml", paragraphs)]),
            "4211.5",
        ),
        ("unpacked.xml", paragraphs.into(), "4211.5"),
        ("a.xlsx", zipped(&[("[Content_Types].xml", "<t/>"), ("xl/worksheets/sheet1.xml", sheet)]), "4211.5"),
        ("a.ods", zipped(&[("mimetype", "ods"), ("content.xml", open_sheet)]), "4211.5"),
        ("a.zip", zipped(&[("1985-03-12.csv", "4210.50")]), "4211.5"),
        ("a.pdf", b"%PDF-1.7\nstream".to_vec(), "#"),
        ("a.parquet", b"PAR1\0\0".to_vec(), "#"),
        ("broken.xlsx", b"PK\x03\x04".to_vec(), "#"),
    ] {
        write(world.work.join(name), bytes);
        assert_eq!(with_hashes(&world.run(&["-i", name]).json())["summary"], format!("#, #, {last}"), "{name}");
    }
}

#[test]
fn a_value_is_found_wherever_a_block_of_the_file_ends() {
    // The 1,400 values stand around the 96th kilobyte.
    let world = World::with(
        "inputs: {}",
        "done(metrics={'values': ['1.125', *open(inputs[0]).read().split(';')[10200:11600]]})",
    );
    let amounts: Vec<_> = (0..22_000).map(|number| format!("{}.25", 10_000 + number)).collect();
    for shift in 0..9 {
        write(world.work.join("a.csv"), " ".repeat(shift) + &amounts.join(";"));
        let told = world.run(&["-i", "a.csv"]).stdout;
        assert!(told.contains("\"1.125\"") && !told.contains(".25"));
    }
}

#[test]
fn past_the_values_that_are_searched_for_the_rest_is_hidden() {
    let code =
        "import datetime\ndone(metrics={'days': [str(datetime.date.fromordinal(730000 + n)) for n in range(4000)]})";
    let world = World::with("inputs: {}", code);
    write(world.work.join("a.csv"), "");
    let days = world.run(&["-i", "a.csv"]).json()["metrics"]["days"].clone();
    assert!(days[99] == "1999-12-11" && days[100].as_str().unwrap().starts_with("<<"), "{} {}", days[99], days[100]);
}

#[test]
fn a_script_that_overwrites_its_copy_is_still_masked() {
    let world = World::with("inputs: {}", &format!("open(inputs[0], 'w').write('anonymous')\n{PRINTS_THREE}"));
    write(world.work.join("a.csv"), "4210.5,1985-03-12");
    assert_eq!(with_hashes(&world.run(&["-i", "a.csv"]).json())["summary"], "#, #, 4211.5");
}

#[test]
fn counts_lines_and_totals_of_100_000_rows_pass_with_no_reveal() {
    let code = "import csv
rows = list(csv.DictReader(open(inputs[0]))); pay = [int(row['salary']) for row in rows]
bad = [line for line, row in enumerate(rows, 2) if not row['name']]
done(f'Read {len(rows)} rows, total {sum(pay)}. {len(bad)} have no name, and {len(rows) - len(bad)} were paid.',
     warnings=[f'line {bad[-1]}: no name', f'See lines {bad[-3]}, {bad[-2]} and {bad[-1]}', f'salary {pay[500]} is odd'],
     metrics={'rows': len(rows), 'nameless': len(bad), 'over_limit': 45000, 'payroll': sum(pay), 'mobile': 10 ** 9, 'total': sum(pay), 'bad_lines': bad[-2:], 'salary': pay[500],
        'by_name': {rows[0]['name']: 60000, rows[0]['name'][1:]: 40000}, 'line_numbers': bad[-1:],
        'bad_rows': [rows[500], [pay[500]], {'grade': pay[500]}], 'new_salary': pay[500], 'duplicate_id': pay[500]})";
    let world = World::with("inputs: {}", code);
    let (mut list, mut total) = ("id,name,salary\n".to_owned(), 0);
    for id in 1..=100_000_u64 {
        let salary = 30_000 + id * 7919 % 69_000;
        writeln!(list, "{id},{},{salary}", if id % 40 == 0 { "" } else { "Okafor" }).unwrap();
        total += salary;
    }
    write(world.work.join("a.csv"), list);
    let result: Value = with_hashes(&world.run(&["-i", "a.csv"]).json());
    assert_eq!(result["summary"], format!("Read 100000 rows, total {total}. 2500 have no name, and 97500 were paid."));
    assert_eq!(
        result["warnings"].as_array().unwrap()[..3],
        ["line 100001: no name", "See lines 99921, 99961 and 100001", "salary # is odd"]
    );
    let metrics = json!({"rows": 100_000, "nameless": 2500, "over_limit": 45_000, "payroll": total, "mobile": "#", "total": total, "bad_lines": [99_961, 100_001], "salary": "#"});
    for (key, expected) in metrics.as_object().unwrap() {
        assert_eq!(result["metrics"][key], *expected, "{key}");
    }
    assert_eq!(
        (&result["metrics"]["by_name"]["#"], &result["metrics"]["line_numbers"]),
        (&json!(40_000), &json!([100_001]))
    );
    assert!(!result.to_string().contains(&(30_000 + 501 * 7919 % 69_000).to_string()), "{result}");
}
