"""`run_sample` checks that masking hides nothing of any sample's result. These are its control and its largest case."""

from replay import masked_in


def test_a_result_that_quoted_a_cell_would_be_noticed(skillgate, samples):
    (skillgate.work / "list.csv").write_text("Okafor,4210.50")
    result = {"summary": "Wrote 1 row for Okafor, 4210.50"}
    assert masked_in(skillgate, samples / "csv-tools", {}, skillgate.work, result) == ["Okafor", "4210.50"]


def test_the_counts_of_100_000_rows_pass_although_each_equals_a_cell(run_sample):
    rows = (f"{100_001 - number},{'?' if number % 40 == 0 else number % 9000}\n" for number in range(1, 100_001))
    inputs = {"list.csv": f"id,amount\n{''.join(rows)}".encode()}
    kept = run_sample(
        "csv-tools/scripts/keep_rows.py", {"column": "amount", "test": "at_least", "value": "450"}, inputs
    )
    assert "of 100000 rows" in kept.result["summary"] and "2475 more" in kept.result["warnings"][0]
    assert "100000 rows" in run_sample("csv-tools/scripts/merge.py", {}, inputs).result["summary"]
