//! skill-scripts.yaml: which scripts a skill has, and what each may do.
//!
//! The doc comments on these types are the descriptions in `manifests/manifest.schema.json`.

mod arguments;
mod command_line;
mod conversion;
mod fields;
mod keys;
mod needs;
mod node_requirement;
mod parameters;
mod patterns;
mod read;
mod reveal;
mod settings;
mod values;
mod words;

use std::fmt;

pub use arguments::Arguments;
pub use command_line::{Arg, CommandLine, StartIn, Stdout};
pub use conversion::convert_arguments;
pub use keys::{Key, keys_in};
pub use needs::{Credential, VariableName};
pub use node_requirement::NodeRequirement;
pub use parameters::{Assignment, ENCODING, INPUTS, Parameter, Parameters, Type};
pub use patterns::Takes;
pub use reveal::Reveal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use settings::Settings;
pub use values::{Extension, Host, Network, OLDEST_PYTHON, PythonRequirement, is_plain_name, python_version_text};
pub use words::{items, plain_text};

pub use super::files::MANIFEST_FILE as FILE;
use super::{Language, ScriptName, SkillPath};
use crate::text;

/// How a manifest starts that is not its skill's author's.
pub const DRAFT_MARK: &str = "# Drafted by `skillgate adopt`";
const MAX_TIMEOUT_SECONDS: u64 = 3600;
const DEFAULT_TIMEOUT_SECONDS: u64 = 60;
const MAX_INPUT_MB: u64 = 200;
const MAX_INPUT_FILES: u64 = 1000;

/// A skill's scripts, and what each may do.
#[derive(Clone, Debug, Default, JsonSchema)]
#[schemars(title = "skill-scripts.yaml", deny_unknown_fields)]
pub struct Manifest {
    /// A version such as "3.12", or a range such as ">=3.9". Needed for Python entries and packages.
    #[schemars(with = "Option<String>", extend("type" = ["string", "number"]))]
    pub python: Option<PythonRequirement>,
    /// A version such as "22", or a range such as ">=20". Needed for JavaScript and TypeScript entries.
    #[schemars(with = "Option<String>", extend("type" = ["string", "number"]))]
    pub node: Option<NodeRequirement>,
    pub scripts: Vec<Script>,
}

impl Manifest {
    pub fn script(&self, name: &ScriptName) -> Option<&Script> {
        self.scripts.iter().find(|script| script.name == *name)
    }
}

/// One script, which becomes one tool.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Script {
    pub name: ScriptName,
    /// What the script does, for the model and the reviewer.
    pub description: String,
    /// The file to run: .py, .sh, .js, .mjs, .cjs, .ts, .mts or .cts.
    pub entry: SkillPath,
    #[schemars(skip)]
    pub language: Language,
    #[schemars(with = "Option<Parameters>")]
    pub parameters: Parameters,
    /// The files that the script takes. Absent: none.
    pub inputs: Option<Inputs>,
    /// The files that the script may deliver. Absent: none.
    #[schemars(with = "Option<Outputs>")]
    pub outputs: Outputs,
    #[schemars(with = "Option<u64>", range(min = 1, max = MAX_TIMEOUT_SECONDS), extend("default" = DEFAULT_TIMEOUT_SECONDS))]
    pub timeout_seconds: u64,
    /// `deny`, or `allowlist:host1,host2` with plain host names.
    #[schemars(with = "Option<String>", regex(pattern = "^(deny|allowlist:.+)$"), extend("default" = "deny"))]
    pub network: Network,
    /// The keys that its hosts need. The script gets stand-ins, and never the values.
    #[schemars(default)]
    pub credentials: Vec<Credential>,
    /// The system's programs that it starts. It is not offered until they are installed.
    #[schemars(default)]
    pub programs: Vec<String>,
    /// The packages that it cannot do without. It is not offered until a lock file pins them.
    #[schemars(default)]
    pub packages: Vec<String>,
    /// Keeps its `HOME` between runs. All such scripts of a skill share one.
    #[schemars(default)]
    pub state: bool,
    /// Sentences that every result has among its warnings, such as what the script cannot see in a sandbox.
    #[schemars(default)]
    pub caveats: Vec<String>,
    #[schemars(with = "Option<Limits>")]
    pub limits: Limits,
    /// Hidden names, such as ".env", that may go in and out of folders. Absent: only those that are part of a format.
    #[schemars(default)]
    pub hidden: Vec<String>,
    /// Modules of Python or of its packages that a waiting interpreter may import before the call.
    #[schemars(default)]
    pub preload: Vec<String>,
    /// The metrics that reach the model unmasked, or `all` for the whole result. Absent: none.
    #[schemars(with = "Option<Reveal>")]
    pub reveal: Reveal,
    #[schemars(flatten, with = "command_line::Keys")]
    pub command_line: Option<CommandLine>,
}

impl Script {
    /// The rule for each kind of file that the script takes.
    pub fn file_rules(&self) -> Vec<Inputs> {
        let of_parameters = self.parameters.properties.values().filter_map(Parameter::file_rule);
        self.inputs.iter().cloned().chain(of_parameters).collect()
    }

    pub fn start_in(&self) -> &StartIn {
        self.command_line.as_ref().map_or(&StartIn::Empty, |line| &line.start_in)
    }

    pub fn stdout(&self) -> Stdout {
        self.command_line.as_ref().map_or(Stdout::Json, |line| line.stdout)
    }

    /// Whether it declares files to deliver.
    pub fn has_outputs(&self) -> bool {
        !self.outputs.extensions.is_empty() || self.stdout().is_delivered()
    }

    /// What reaches the model unmasked. `stdout: summary` implies all.
    pub fn reveals(&self) -> Reveal {
        if self.stdout() == Stdout::Summary { Reveal::All } else { self.reveal.clone() }
    }

    /// Such a script may edit its copy of the folder, which is then delivered.
    pub fn takes_a_folder(&self) -> bool {
        self.parameters
            .properties
            .values()
            .any(|parameter| matches!(parameter.single().kind, Type::Folder | Type::Word))
    }

    /// Whether skillgate decodes any of its files, and so takes the argument `encoding` for it.
    pub fn takes_text(&self) -> bool {
        self.file_rules().iter().any(|rule| rule.text)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Inputs {
    /// The fewest files. Default 1.
    #[schemars(with = "Option<u64>", range(max = MAX_INPUT_FILES))]
    pub min: u64,
    /// The most files. Default: `min`, and at least 1.
    #[schemars(with = "Option<u64>", range(min = 1, max = MAX_INPUT_FILES))]
    pub max: u64,
    /// Absent: any.
    #[schemars(with = "Option<Vec<Extension>>")]
    pub extensions: Vec<Extension>,
    /// The size of each file. Default 200.
    #[schemars(with = "Option<u64>", range(min = 1, max = MAX_INPUT_MB))]
    pub max_mb: u64,
    /// Hands the script each file as UTF-8, whatever encoding it was saved in.
    #[schemars(default)]
    pub text: bool,
    /// The kinds of file that `text` leaves as they are, such as ".xlsx".
    #[schemars(with = "Option<Vec<Extension>>")]
    pub binary: Vec<Extension>,
}

impl Inputs {
    /// The rule for a file that a word names.
    pub fn any_file() -> Self {
        Self { min: 0, max: 1, extensions: Vec::new(), max_mb: MAX_INPUT_MB, text: false, binary: Vec::new() }
    }

    pub fn accepts(&self, name: &str) -> bool {
        self.extensions.is_empty() || self.extensions.iter().any(|extension| extension.matches(name))
    }

    /// How a model may name these files.
    fn named_by(&self) -> &'static str {
        if self.max > 1 { "path or pattern (exports/*.csv)" } else { "path" }
    }

    pub fn is_text(&self, name: &str) -> bool {
        self.text && !self.binary.iter().any(|extension| extension.matches(name))
    }
}

impl fmt::Display for Inputs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { min, max, extensions, max_mb, text, binary } = self;
        let number = if min == max { min.to_string() } else { format!("{min} to {max}") };
        let (noun, each) = if *max == 1 { ("file", "") } else { ("files", " each") };
        let kinds = if extensions.is_empty() { "any type".to_owned() } else { text::list(extensions) };
        let kind = if *text && binary.is_empty() { "text " } else { "" };
        let but = if binary.is_empty() { String::new() } else { format!(", as text except {}", text::list(binary)) };
        write!(formatter, "{number} {kind}{noun} ({kinds}) of at most {max_mb} MB{each}{but}")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Outputs {
    pub extensions: Vec<Extension>,
    /// Inside a folder that the script makes or edits, delivers files of any type. For scripts that unpack archives.
    #[schemars(default)]
    pub whole_folders: bool,
}

impl Outputs {
    /// `name` is a path with `/` between its parts.
    pub fn allows(&self, name: &str) -> bool {
        self.whole_folders && name.contains('/') || self.extensions.iter().any(|extension| extension.matches(name))
    }
}

impl fmt::Display for Outputs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = self.extensions.iter().map(Extension::as_str);
        formatter.write_str(&text::list(kinds.chain(self.whole_folders.then_some("any type inside a folder"))))
    }
}

/// What the script and all its descendants may use together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Limits {
    /// Default 1024.
    #[schemars(with = "Option<u64>", range(min = 1))]
    pub memory_mb: u64,
    /// Default 64.
    #[schemars(with = "Option<u64>", range(min = 1))]
    pub processes: u64,
    /// Default 1024.
    #[schemars(with = "Option<u64>", range(min = 1))]
    pub disk_mb: u64,
    /// Default: twice the timeout.
    #[schemars(with = "Option<u64>", range(min = 1))]
    pub cpu_seconds: u64,
}

impl Limits {
    pub fn default_for(timeout_seconds: u64) -> Self {
        Self { memory_mb: 1024, processes: 64, disk_mb: 1024, cpu_seconds: 2 * timeout_seconds }
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { memory_mb, processes, disk_mb, cpu_seconds } = self;
        write!(formatter, "{memory_mb} MB memory, {processes} processes, {disk_mb} MB disk, {cpu_seconds} s CPU")
    }
}
