//! The rule of masking by itself: seeded properties, and a table of examples.
//!
//! The authors here write with the letters a to m and the users with n to z, so what is expected needs no word list.

use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use skillgate::mask::{Block, Context, Masked, Masker, Placeholders, Revealing, Search, Vocabulary};

#[derive(Default)]
struct Run<'a> {
    code: &'a str,
    arguments: &'a str,
    input: &'a str,
    secret: Option<&'a str>,
    is_unsearchable: bool,
}

impl Run<'_> {
    fn mask(&self, text: &str, context: Context) -> Masked {
        let (author, model) = (Arc::new(Vocabulary::of([self.code])), Vocabulary::of([self.arguments]));
        let (secrets, size) = (self.secret.iter().map(ToString::to_string).collect(), self.input.len() as u64);
        let mut masker = Masker::new(author, model, &secrets, Revealing::Named, size);
        masker.mask(text, context);
        let search = Search::new(masker.take_questions(), size);
        search.scan(Block { bytes: self.input.into(), own: 0..self.input.len(), lines_before: 0 });
        masker.learn(search.finish(self.input.lines().count() as u64, self.is_unsearchable));
        masker.mask(text, context)
    }

    /// With brackets around each hidden stretch.
    fn marked(&self, text: &str, context: Context) -> String {
        let Masked { mut text, hidden } = self.mask(text, context);
        for range in hidden.iter().rev() {
            text.insert(range.end, '⟧');
            text.insert(range.start, '⟦');
        }
        text
    }

    #[track_caller]
    fn expect(&self, context: Context, examples: &[&str]) {
        for example in examples {
            assert_eq!(self.marked(&example.replace(['⟦', '⟧'], ""), context), *example);
        }
    }
}

fn users_word() -> impl Strategy<Value = String> {
    "[A-Z]?[n-z]{2}[qxz][n-z]{1,6}|[А-Я][а-я]{2,8}|[α-ω]{3,8}|[\u{627}-\u{63A}]{3,6}|[\u{4E00}-\u{4E80}]{2,4}|[ก-ฮ]{3,6}"
}

fn spelled(cents: u64, (group, point): (&str, &str)) -> String {
    let digits = (cents / 100).to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap()).collect();
    format!("{}{point}{:02}", groups.join(group), cents % 100)
}

fn style() -> impl Strategy<Value = (&'static str, &'static str)> {
    select(vec![("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("\u{A0}", ","), ("'", ".")])
}

fn date_form() -> impl Strategy<Value = &'static str> {
    let in_digits = ["%Y-%m-%d", "%d.%m.%Y", "%-d.%-m.%y", "%m/%d/%Y", "%d/%m/%y", "%Y%m%d", "%Y年%-m月%-d日"];
    select(
        [
            &in_digits[..],
            &["%-d %B %Y", "%d/%b/%Y", "%d%b%Y", "%-d %b %y", "%B %-d, %Y", "%d-%b-%y", "%Y-%m-%dT09:30:00Z"],
        ]
        .concat(),
    )
}

/// Rich in digits, marks and escapes, where the rule has most cases.
fn any_text() -> impl Strategy<Value = String> {
    let piece = "[0-9]{1,10}|[-+.,/:@_ ()'\"\\\\<>&\n]{1,2}|[a-zA-Z]{1,4}|\\\\u[0-9d]{4}|May|line|total|DE12 |年|\\PC";
    vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_authors_words_pass_in_any_case_and_the_users_do_not(
        sentence in vec(("[a-m]{2,9}", users_word(), select(vec![" ", ": ", ", ", "=", "\n", " ("])), 1..6),
    ) {
        let code: Vec<_> = sentence.iter().map(|(own, ..)| own.to_uppercase()).collect();
        let expected = sentence.iter().map(|(own, users, gap)| format!("{own}{gap}⟦{users}⟧")).collect::<Vec<_>>();
        Run { code: &code.join("_"), ..Run::default() }.expect(Context::Report, &[&expected.join("; ")]);
    }

    #[test]
    fn an_amount_is_hidden_in_every_spelling_exactly_if_an_input_has_it(
        cents in 1000..99_999_999_u64, saved in style(), printed in style(), cell in select(vec![";", "\t", "\""]),
    ) {
        let input = format!("a{cell}{}{cell}b\n", spelled(cents, saved));
        let run = Run { input: &input, ..Run::default() };
        run.expect(Context::Report, &[&format!("is ⟦{}⟧ or", spelled(cents, printed))]);
        run.expect(Context::Report, &[&format!("is {} or", spelled(cents + 1, printed))]);
    }

    #[test]
    fn so_is_a_date(days in 0..30_000_i64, saved in date_form(), printed in date_form()) {
        let day = |days| jiff::civil::date(1950, 1, 1) + jiff::SignedDuration::from_hours(24 * days);
        let input = format!("a,{},b\n", day(days).strftime(saved));
        let run = Run { input: &input, ..Run::default() };
        run.expect(Context::Report, &[&format!("on ⟦{}⟧, or", day(days).strftime(printed)), &format!("⟦{}⟧ or ⟦{}⟧", day(days).strftime(saved), day(days).strftime(printed))]);
        run.expect(Context::Report, &[&format!("on {}, or", day(days + 400).strftime("%Y-%m-%d"))]);
    }

    #[test]
    fn nine_digits_are_hidden_however_they_are_grouped(groups in vec("[0-9]{3,5}", 3..5), gap in "[- .]?") {
        Run::default().expect(Context::Report, &[&format!("to ⟦{}⟧, or", groups.join(&gap))]);
    }

    #[test]
    fn filling_in_the_placeholders_gives_the_text_back(text in any_text(), input in any_text()) {
        let (placeholders, run) = (Placeholders::default(), Run { input: &input, secret: Some(&input), ..Run::default() });
        for context in [Context::Report, Context::Printed, Context::Name, Context::Revealed] {
            let masked = run.mask(&text, context);
            let (shown, mut values) = (placeholders.show(&masked, usize::MAX), BTreeSet::new());
            prop_assert_eq!(&placeholders.show(&masked, usize::MAX), &shown);
            prop_assert_eq!(&placeholders.fill(&shown, &mut values).unwrap(), &masked.text);
            prop_assert!(values.iter().all(|value| !value.contains(['"', '\\', '<', '>', '&', '\n'])), "{:?}", values);
        }
    }

    #[test]
    fn a_cut_splits_no_placeholder(words in vec(users_word(), 1..20), limit in 1..80_usize) {
        let shown = Placeholders::default().show(&Run::default().mask(&words.join(", "), Context::Report), limit);
        prop_assert!(shown.chars().count() <= limit);
        prop_assert_eq!(shown.matches('<').count(), 2 * crate::support::placeholders_in(&shown).len());
    }

    #[test]
    fn a_secret_is_hidden_even_where_all_passes(first in users_word(), last in users_word()) {
        let secret = format!("{first} {last}");
        let run = Run { secret: Some(&secret), ..Run::default() };
        let examples = [format!("Dear ⟦{secret}⟧!"), format!("⟦{last}⟧, ⟦{first}⟧"), format!("⟦{}⟧", first.to_lowercase())];
        run.expect(Context::Revealed, &examples.each_ref().map(String::as_str));
    }
}

#[test]
fn words_names_and_codes() {
    let code = r#"print(f"\nEmployee {name} has {n} row{s}, mark {e}")  # Long van der main() in utf-8, \u00fcber info@acme.org, id, com"#;
    Run { code, arguments: "Sales 0049301234567", ..Run::default() }.expect(
        Context::Report,
        &[
            "EMPLOYEE has 3 rows in sales, Über utf-8",
            "Employee ⟦Ingrid Okafor⟧ has ⟦Rows⟧, ⟦Ingrid Long⟧, ⟦Elize van der Loo⟧",
            "Employee ⟦Mark Okafor⟧, ⟦May O'Neil-Okafor⟧, ⟦E. Okafor⟧, 12 ⟦Main Street⟧",
            "⟦Okafor⟧ March, 5 EUR, ⟦Bob⟧",
            r"'\nEmployee\n⟦Okafor⟧\nhas', '\⟦nina⟧'",
            "info@acme.org, ⟦mark@name.com⟧",
            "id7, ⟦EMP042⟧, ⟦E1N⟧, 5MB",
            "⟦GB29 NWBK 6016 1331 9268 19⟧ is, ⟦BE68 5390 0754 7034⟧ EUR",
            "⟦+49 170 1234567⟧, ⟦(555) 123-4567⟧, ⟦06.12.34.56.78⟧, ⟦123,456,789⟧, 0049301234567",
            "⟦GB33WPRR76232860129040⟧(1), ⟦123456789012⟧ 5, ⟦+49 (0)170 1234567⟧, ⟦+49 1701234567⟧",
            "⟦Prof. Minna Okafor⟧. ⟦Ingrid Okafor⟧ ⟦DE89370400440532013000⟧ ⟦Bianchi⟧",
            "⟦+2994826⟧, +2,994,826",
            "could not convert string to float: '⟦Okafor⟧'",
            "⟦٤٢١٠⟧ ⚠ ⟦🤰⟧",
        ],
    );
    assert_eq!(Run::default().marked(r#"{"name": "M\u00fcller"}"#, Context::Printed), r#"{"name": "⟦Müller⟧"}"#);
    assert_eq!(Run::default().marked(r"'J\xc3\xbcrgen'", Context::Report), "'⟦Jürgen⟧'");
}

#[test]
fn text_without_spaces_is_matched_by_the_authors_runs() {
    let code = r#"f"{name}さんの給与が不正です。{n}件" # 本 "給与明細を作成""#;
    Run { code, ..Run::default() }
        .expect(Context::Report, &["⟦山田太郎⟧さんの給与が不正です。3件", "⟦山本⟧", "給与明細"]);
}

#[test]
fn numbers_that_the_script_counted_pass_and_those_that_it_read_do_not() {
    let code = "salary payments earns skipped processed amount euros page total employee staff changed card all ending postal codes";
    let rows = (1..=6000).map(|id| format!("{id},{},x\n", 8000 - id)).collect::<Vec<_>>().concat();
    let input = format!(
        "id,salary\n{rows}1,12553.0213,00421,420075,123456789012,667 0 382,48213377,E5999999,22 12 34 56,4300 Kelly Unions\n"
    );
    Run { code, input: &input, arguments: "7777", ..Run::default() }.expect(
        Context::Report,
        &[
            "4213 payments, 4213 amounts, 4213 skipped, skipped: 4213, 4213 of 6000, processed 4213/6000 rows, 1500",
            "line 7213, lines 7001, 7002 and 7003, rows 70001-70005, page 7213",
            "⟦7213⟧ payments, salary ⟦4213⟧ skipped, salary ⟦4213⟧, earns ⟦4213⟧, ⟦4213⟧ EUR, ⟦4213⟧ euros, salary: ⟦4,213.00⟧",
            "amount ⟦12553.02⟧, ⟦-12,553⟧, ⟦00421⟧, ⟦4200.75⟧, 12553.04, 7777, 999",
            "550159325 JPY, $550,159,325, 4213 (70.2%), 4213 staff, total: 4213, list.csv:4213: bad, employee ⟦4213⟧ skipped, salary changed: ⟦4213⟧",
            "postal codes: ⟦4213⟧, bad row ⟦4213⟧,bad, rows 2, ⟦48213377⟧, ⟦5999999⟧, ending ⟦8751⟧, ****⟦8751⟧, ⟦−4213.00⟧",
            "Total salary for all staff: 550159325, 550159325 in total, total for card ⟦411111111111⟧, total ⟦4111111111111111⟧",
            "total 30003000000, ⟦30003000000⟧, total ⟦123456789012⟧, 123456789.50",
            "1,⟦4213.00⟧,17; ⟦667 0 382⟧, 667 0 383, ⟦22123456⟧, ⟦2212-3456⟧, ⟦4300⟧ ⟦Kelly Unions⟧",
        ],
    );
}

#[test]
fn if_an_input_cannot_be_searched_only_counts_places_and_totals_pass() {
    let input = " ".repeat(5000);
    let run = Run { code: "limit 2048 page total", input: &input, is_unsearchable: true, ..Run::default() };
    let example = "1200 lines, page 1200, total 4210.50, limit 2048, 950, ⟦4210.50⟧, ⟦1985-03-12⟧";
    run.expect(Context::Report, &[example]);
    Run { is_unsearchable: false, ..run }.expect(Context::Report, &[&example.replace(['⟦', '⟧'], "")]);
}

#[test]
fn in_printed_text_every_number_is_hidden_but_0_1_and_the_models() {
    Run { code: "utf-8", arguments: "20", ..Run::default() }
        .expect(Context::Printed, &["0 or 1 of 20, ⟦2⟧, line ⟦7⟧, ⟦0.5⟧, ⟦2026-01-01⟧, utf-8"]);
}
