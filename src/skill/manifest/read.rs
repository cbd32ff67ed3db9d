//! Turns the manifest's text into a [`Manifest`], and reports all its problems together.

use std::collections::HashSet;
use std::str::FromStr;

use serde::Deserialize;

use super::fields::Fields;
use super::needs::{read_credentials, read_packages, read_programs};
use super::{
    CommandLine, DEFAULT_TIMEOUT_SECONDS, ENCODING, FILE, Inputs, Limits, MAX_INPUT_FILES, MAX_INPUT_MB,
    MAX_TIMEOUT_SECONDS, Manifest, Outputs, Parameter, Parameters, Reveal, Script, Stdout, Type,
};
use crate::error::Error;
use crate::skill::{Files, Language, LockFile, Problem, ScriptName, SkillPath, is_portable_name, yaml};
use crate::text;

const MAX_LIMIT: u64 = 1 << 24;

impl Manifest {
    pub fn parse(bytes: &[u8], files: &Files, problems: &mut Vec<Problem>) -> Self {
        let (text, _, is_garbled) = encoding_rs::UTF_8.decode(bytes);
        if is_garbled {
            problems.push(Problem::new(FILE, "it is not UTF-8", "Save it as UTF-8."));
            return Self::default();
        }
        match yaml::parse(&text) {
            Ok(value) => Fields::read(String::new(), value, problems, |fields| Some(Self::read(fields, &text, files)))
                .unwrap_or_default(),
            Err(why) => {
                problems.push(Problem::new(FILE, why, "Correct the YAML, and indent with spaces."));
                Self::default()
            }
        }
    }

    fn read(fields: &mut Fields, text: &str, files: &Files) -> Self {
        forbid_secrets(fields);
        let (names_python, names_node) = (fields.has("python"), fields.has("node"));
        let python = read_version(fields, "python", text, "Write \"3.12\" or \">=3.9\".");
        let node = read_version(fields, "node", text, "Write \"22\" or \">=20\".");
        let entries: Vec<serde_yaml::Value> = fields.required("scripts", "[{ name: tally, ... }]").unwrap_or_default();
        let mut seen = Seen::default();
        let mut scripts = Vec::new();
        for (index, entry) in entries.into_iter().enumerate() {
            let key = format!("scripts[{index}]");
            scripts.extend(fields.child(&key, entry, |fields| read_script(fields, files, &mut seen)));
        }
        if !names_python && (seen.python_entry || LockFile::find(files).is_some()) {
            fields.problem(
                "python",
                "this key is missing",
                "Add the version that the scripts need: `python: \">=3.9\"`.",
            );
        }
        if !names_node && seen.node_entry {
            fields.problem("node", "this key is missing", "Add the version that the scripts need: `node: \">=20\"`.");
        }
        Self { python, node, scripts }
    }
}

/// What the scripts so far have shown, including those with problems.
#[derive(Default)]
struct Seen {
    tool_names: HashSet<String>,
    python_entry: bool,
    node_entry: bool,
}

fn forbid_secrets(fields: &mut Fields) {
    let fix = "Name each key and its host under `credentials`, and the proxy puts it into the script's requests.";
    fields.forbid("secrets", "scripts are never given secrets", fix);
}

/// Reads the key `python` or `node`.
fn read_version<Requirement>(fields: &mut Fields, key: &'static str, text: &str, fix: &str) -> Option<Requirement>
where
    Requirement: FromStr<Err = Error>,
{
    /// Read straight into text, an unquoted 3.10 keeps its zero.
    #[derive(Default, Deserialize)]
    struct Verbatim {
        python: Option<String>,
        node: Option<String>,
    }
    let written = if let serde_yaml::Value::String(written) = fields.take(key)? {
        written
    } else {
        let Verbatim { python, node } = serde_yaml::from_str(text).unwrap_or_default();
        if key == "python" { python } else { node }.unwrap_or_default()
    };
    written.parse().map_err(|error| fields.problem(key, error, fix)).ok()
}

fn read_script(fields: &mut Fields, files: &Files, seen: &mut Seen) -> Option<Script> {
    forbid_secrets(fields);
    let name: Option<ScriptName> = fields.required("name", "tally");
    if name.as_ref().is_some_and(|name| !seen.tool_names.insert(name.as_str().replace('-', "_"))) {
        fields.problem("name", "another script has this name", "Rename one; hyphens count as underscores.");
    }
    let description: Option<String> = fields.required("description", "\"Adds up one column\"");
    if description.as_ref().is_some_and(|description| description.trim().is_empty()) {
        fields.problem("description", "it is empty", "Say what the script does.");
    }
    let entry = read_entry(fields, files);
    let language = entry.as_ref().and_then(|entry| language_of(entry, files));
    seen.python_entry |= language == Some(Language::Python);
    seen.node_entry |= language == Some(Language::Node);
    let parameters = fields.nested("parameters", |fields| Some(Parameters::read(fields))).unwrap_or_default();
    let command_line = CommandLine::read(fields, &parameters);
    if !fields.has("outputs") && parameters.properties.values().any(|parameter| parameter.kind == Type::Output) {
        let fix = "Add the kinds of file that it makes: `outputs: { extensions: [\".csv\"] }`.";
        fields.problem("outputs", "the script has an `output` parameter, and may deliver nothing", fix);
    }
    let inputs = fields.nested("inputs", |fields| Some(read_inputs(fields)));
    let outputs = fields.nested("outputs", |fields| {
        let whole_folders = fields.optional("whole_folders", "true").unwrap_or_default();
        Some(Outputs { extensions: fields.required("extensions", "[\".xml\"]")?, whole_folders })
    });
    let is_text = |parameter: &Parameter| parameter.single().text == Some(true);
    let takes_text = inputs.as_ref().is_some_and(|inputs| inputs.text) || parameters.properties.values().any(is_text);
    if takes_text && parameters.properties.contains_key(ENCODING) {
        let why = "with `text: true`, skillgate takes this argument itself";
        fields.problem("parameters.properties.encoding", why, "Remove the parameter: the script always gets UTF-8.");
    }
    let hidden = read_hidden(fields);
    let timeout_seconds =
        fields.whole_number("timeout_seconds", 1..=MAX_TIMEOUT_SECONDS).unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    let network = fields.optional("network", "allowlist:api.example.com").unwrap_or_default();
    let credentials = read_credentials(fields, &network);
    let (programs, packages) = (read_programs(fields), read_packages(fields));
    let state = fields.optional("state", "true").unwrap_or_default();
    let caveats = read_caveats(fields);
    let defaults = Limits::default_for(timeout_seconds);
    let limits = fields.nested("limits", |fields| Some(read_limits(fields, defaults))).unwrap_or(defaults);
    let preload = read_preload(fields, language);
    let reveal = Reveal::read(fields, command_line.as_ref().is_none_or(|line| line.stdout == Stdout::Json));
    Some(Script {
        reveal,
        preload,
        hidden,
        command_line,
        name: name?,
        description: description?,
        entry: entry?,
        language: language?,
        parameters,
        inputs,
        outputs: outputs.unwrap_or_default(),
        timeout_seconds,
        network,
        credentials,
        programs,
        packages,
        state,
        caveats,
        limits,
    })
}

fn language_of(entry: &SkillPath, files: &Files) -> Option<Language> {
    Language::of_script(entry, files.get(entry.as_str()).unwrap_or_default())
}

fn read_entry(fields: &mut Fields, files: &Files) -> Option<SkillPath> {
    let entry: SkillPath = fields.required("entry", "scripts/tally.py")?;
    if language_of(&entry, files).is_none() {
        let kinds = text::list(Language::ALL.into_iter().flat_map(Language::extensions));
        let why = format!("{entry} is not Python, JavaScript, TypeScript or a shell script");
        fields.problem(
            "entry",
            why,
            &format!(
                "Name a file that ends in one of {kinds}, or has no extension and starts with #! and python or bash."
            ),
        );
    } else if files.get(entry.as_str()).is_none() {
        fields.problem("entry", format!("the skill has no file {entry}"), "Check the path and its letter case.");
    } else if files
        .get(entry.as_str())
        .is_some_and(|code| code.contains(&0) || code.windows(4).any(|part| part == b"PK\x05\x06"))
    {
        // Python would run a ZIP or bytecode in the file, and not the source that the reviewer reads.
        fields.problem(
            "entry",
            format!("{entry} is not plain source text"),
            "Save it as UTF-8, with no binary data in it.",
        );
    }
    Some(entry)
}

fn read_inputs(fields: &mut Fields) -> Inputs {
    let min = fields.whole_number("min", 0..=MAX_INPUT_FILES).unwrap_or(1);
    let max = fields.whole_number("max", min.max(1)..=MAX_INPUT_FILES).unwrap_or(min.max(1));
    let extensions = fields.extensions();
    let max_mb = fields.whole_number("max_mb", 1..=MAX_INPUT_MB).unwrap_or(MAX_INPUT_MB);
    let text: bool = fields.optional("text", "true").unwrap_or_default();
    let binary: Vec<_> = fields.optional("binary", "[\".xlsx\"]").unwrap_or_default();
    if !text && !binary.is_empty() {
        fields.problem("binary", "it means nothing without `text`", "Add `text: true`, or remove the key.");
    }
    Inputs { min, max, extensions: extensions.unwrap_or_default(), max_mb, text, binary }
}

fn read_caveats(fields: &mut Fields) -> Vec<String> {
    let caveats: Vec<String> =
        fields.optional("caveats", "[\"It cannot see the user's home folder.\"]").unwrap_or_default();
    if caveats.len() > 5 || caveats.iter().any(|caveat| caveat.chars().count() > 500) {
        fields.problem("caveats", "this is too much for every result", "Give up to 5, of up to 500 characters each.");
    }
    caveats.iter().map(|caveat| text::folded(caveat)).collect()
}

fn read_hidden(fields: &mut Fields) -> Vec<String> {
    let names: Vec<String> = fields.optional("hidden", "[.env]").unwrap_or_default();
    for name in names.iter().filter(|name| !name.starts_with('.') || !is_portable_name(name)) {
        let fix = "Give one name that starts with a dot, with no folder and no wildcard.";
        fields.problem("hidden", format!("{} is not a hidden name", text::quoted(name)), fix);
    }
    names
}

fn read_preload(fields: &mut Fields, language: Option<Language>) -> Vec<String> {
    let modules: Vec<String> = fields.optional("preload", "[pandas]").unwrap_or_default();
    let is_word = |word: &str| {
        word.starts_with(|c: char| !c.is_ascii_digit()) && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    for module in modules.iter().filter(|module| !module.split('.').all(is_word)) {
        let fix = "Write it as in an import statement.";
        fields.problem("preload", format!("{} is not a module's name", text::quoted(module)), fix);
    }
    if !modules.is_empty() && language.is_some_and(|language| language != Language::Python) {
        fields.problem("preload", "only Python scripts have modules imported ahead", "Remove this key.");
    }
    modules
}

fn read_limits(fields: &mut Fields, defaults: Limits) -> Limits {
    let mut limit = |key, default| fields.whole_number(key, 1..=MAX_LIMIT).unwrap_or(default);
    Limits {
        memory_mb: limit("memory_mb", defaults.memory_mb),
        processes: limit("processes", defaults.processes),
        disk_mb: limit("disk_mb", defaults.disk_mb),
        cpu_seconds: limit("cpu_seconds", defaults.cpu_seconds),
    }
}
