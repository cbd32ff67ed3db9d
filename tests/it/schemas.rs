//! The files in `manifests/` follow the code. `UPDATE_SCHEMAS=1 cargo test schemas` rewrites them.

use include_dir::{Dir, include_dir};
use schemars::schema_for;
use serde_json::{Value, json};
use skillgate::run::{Printed, Request};
use skillgate::skill::Files;
use skillgate::skill::manifest::Manifest;

static MANIFESTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/manifests");
static SAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample-skills");

#[test]
fn schemas_are_not_stale() {
    for (name, schema) in
        [("manifest", schema_for!(Manifest)), ("request", schema_for!(Request)), ("result", schema_for!(Printed))]
    {
        let (file, fresh) = (format!("{name}.schema.json"), format!("{:#}\n", json!(schema)));
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            crate::support::write(format!("{}/manifests/{file}", env!("CARGO_MANIFEST_DIR")), &fresh);
        } else {
            assert_eq!(MANIFESTS.get_file(&file).unwrap().contents_utf8().unwrap(), fresh, "{file} is stale");
        }
    }
}

#[test]
fn every_example_satisfies_both_the_schema_and_the_parser() {
    let schema = jsonschema::validator_for(&json!(schema_for!(Manifest))).unwrap();
    let samples = SAMPLES.dirs().filter_map(|sample| SAMPLES.get_file(sample.path().join("skill-scripts.yaml")));
    for example in MANIFESTS.get_dir("examples").unwrap().files().chain(samples) {
        let mut value: Value = serde_yaml::from_slice(example.contents()).unwrap();
        schema.validate(&value).unwrap_or_else(|error| panic!("{}: {error}", example.path().display()));
        let mut files = Files::default();
        for script in value["scripts"].as_array().unwrap() {
            let _ = files.insert(script["entry"].as_str().unwrap().parse().unwrap(), &b""[..]);
        }
        let mut problems = Vec::new();
        Manifest::parse(example.contents(), &files, &mut problems);
        assert_eq!(problems, []);
        value["scripts"][0]["secrets"] = json!([]);
        assert!(!schema.is_valid(&value));
    }
}
