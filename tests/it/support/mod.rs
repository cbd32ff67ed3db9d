//! A throwaway home and working folder, and the program to use on them.

mod client;
pub mod host;
pub mod http;
pub mod imports;
pub mod npm_registry;
mod package_index;
mod repository;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use client::{Client, assert_fails, text_of};
pub use package_index::PackageIndex;
pub use repository::Repository;
use serde_json::Value;
use tempfile::TempDir;

/// What every test script starts with.
const PRELUDE: &str = r#"import json, os, sys, time
request = json.load(open(os.environ["CW_REQUEST"]))
parameters, inputs, out = request["parameters"], request["inputs"], os.environ["CW_OUTPUT_DIR"]
def done(summary="done", **more): print(json.dumps({"summary": str(summary), **more}), flush=True)
def write(name, text="x"):
    path = os.path.join(out, name)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file: file.write(text)
"#;

/// A script that says it has started, and then waits for [`World::release`].
pub const WAITER: &str = "open('started', 'w').close()\nwhile not os.path.exists('go'): time.sleep(0.01)\ndone()";

pub fn program() -> PathBuf {
    std::env::var_os("SKILLGATE_BIN").unwrap_or_else(|| env!("CARGO_BIN_EXE_skillgate").into()).into()
}

#[expect(clippy::disallowed_methods, reason = "tests start programs as a user's shell would")]
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    Command::new(program)
}

/// `tests/install-tools` puts uv into a folder of its own.
fn path_with_uv() -> std::ffi::OsString {
    let uv = std::env::var_os("TEST_UV_FOLDER")
        .unwrap_or_else(|| concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/uv").into());
    std::env::join_paths([uv.into()].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())))
        .unwrap()
}

pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

/// Every file below a folder, hidden ones included, by its relative name.
pub fn files_in(folder: impl AsRef<Path>) -> Vec<String> {
    let files = walkdir::WalkDir::new(&folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir());
    files.map(|entry| entry.path().strip_prefix(&folder).unwrap().to_string_lossy().replace('\\', "/")).collect()
}

/// The deadline only keeps a broken test from hanging.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Does `work` while the process cannot react to it.
#[cfg(unix)]
pub fn while_suspended(process: &Child, work: impl FnOnce()) {
    use rustix::process::{Pid, Signal, kill_process};
    kill_process(Pid::from_child(process), Signal::STOP).unwrap();
    work();
    kill_process(Pid::from_child(process), Signal::CONT).unwrap();
}

/// The characters that drive a terminal, reorder a line or draw nothing, from Unicode's own lists: `Cc`,
/// `Bidi_Control`, `Default_Ignorable_Code_Point` and the line and paragraph separators.
pub fn could_mislead(character: char) -> bool {
    static LISTS: LazyLock<regex::Regex> = LazyLock::new(|| {
        regex::Regex::new(r"[\p{Cc}\p{Bidi_Control}\p{Default_Ignorable_Code_Point}\p{Zl}\p{Zp}]").unwrap()
    });
    LISTS.is_match(character.encode_utf8(&mut [0; 4]))
}

static PLACEHOLDER: LazyLock<regex::Regex> = LazyLock::new(|| regex::Regex::new("<<[a-z0-9]{6}>>").unwrap());

pub fn placeholders_in(told: &(impl ToString + ?Sized)) -> Vec<String> {
    PLACEHOLDER.find_iter(&told.to_string()).map(|found| found.as_str().to_owned()).collect()
}

/// A result or a text with `#` for each placeholder, since those are random.
pub fn with_hashes(told: &Value) -> Value {
    serde_json::from_str(&PLACEHOLDER.replace_all(&told.to_string(), "#")).unwrap()
}

/// Invented people. No test script holds any of these words.
pub const PAYROLL: &str =
    "name,iban,salary\nIngrid Okafor,DE89370400440532013000,4210.50\nTomasz Bianchi,NL91ABNA0417164300,3875.25\n";

/// Gives a test script the `rows` of [`PAYROLL`], and the first of them as `row`.
pub const READS_PAYROLL: &str = "import csv\nrows = list(csv.DictReader(open(inputs[0]))); row = rows[0]\n";

#[track_caller]
pub fn assert_no_payroll(told: &(impl ToString + ?Sized)) {
    let told = told.to_string().to_lowercase();
    for part in ["ingrid", "okafor", "tomasz", "bianchi", "37040044", "0417164300", "4210.5", "4,210", "3875.25"] {
        assert!(!told.contains(part), "{part} in {told}");
    }
}

pub fn skill_md(name: &str) -> String {
    format!("---\nname: {name}\ndescription: A skill for a test\n---\nUse it.\n")
}

/// A manifest for the script `main`, with more of its keys in `keys`, one on each line.
pub fn manifest(keys: &str) -> String {
    let keys: String = keys.lines().flat_map(|line| ["    ", line, "\n"]).collect();
    format!(
        "python: \">=3.9\"\nscripts:\n  - name: main\n    description: Does the test's work\n    entry: scripts/main.py\n{keys}"
    )
}

pub struct World {
    _folder: TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub work: PathBuf,
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let world = Self { _folder: folder, home: root.join("home"), work: root.join("work"), root };
        fs::create_dir(&world.work).unwrap();
        world
    }

    /// A world with the approved script `t/main`.
    pub fn with(keys: &str, code: &str) -> Self {
        let world = Self::new();
        world.install("t", keys, code);
        world
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(program());
        command.args(arguments).env("SKILLGATE_HOME", &self.home).current_dir(&self.root);
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        // No test reaches a package index, or a proxy, that it did not set up.
        command.env("UV_OFFLINE", "1").env("PATH", path_with_uv());
        for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"] {
            command.env_remove(name).env_remove(name.to_lowercase());
        }
        host::imitate(&mut command);
        command
    }

    pub fn cli(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Writes a skill's source folder and returns its path.
    pub fn source(&self, name: &str, keys: &str, code: &str) -> PathBuf {
        let folder = self.root.join("sources").join(name);
        write(folder.join("SKILL.md"), skill_md(name));
        write(folder.join("skill-scripts.yaml"), manifest(keys));
        write(folder.join("scripts/main.py"), format!("{PRELUDE}{code}\n"));
        folder
    }

    pub fn add(&self, source: &Path) -> Ran {
        self.cli(&["add", source.to_str().unwrap()])
    }

    pub fn show(&self, name: &str) -> Value {
        self.cli(&["show", name, "--json"]).json()
    }

    pub fn digest(&self, name: &str) -> String {
        self.show(name)["digest"].as_str().unwrap().to_owned()
    }

    pub fn status(&self, name: &str) -> Value {
        self.show(name)["scripts"][0]["status"].clone()
    }

    pub fn approve(&self, name: &str, more: &[&str]) -> Ran {
        self.cli(&[&["approve", name, "--digest", &self.digest(name)], more].concat())
    }

    pub fn install(&self, name: &str, keys: &str, code: &str) {
        self.add(&self.source(name, keys, code)).ok();
        self.approve(name, &[]).ok();
    }

    pub fn run_command(&self, more: &[&str]) -> Command {
        self.command(&[&["run", "t/main", "--workdir", "work"], more].concat())
    }

    /// Starts the [`WAITER`] `t/main`, and returns once its script runs.
    pub fn start_run(&self) -> Child {
        let run = self.run_command(&[]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        self.await_start();
        run
    }

    pub fn run(&self, more: &[&str]) -> Ran {
        self.run_command(more).output().unwrap().into()
    }

    pub fn serve(&self, more: &[&str]) -> Client {
        Client::start(self.command(&[&["serve", "--workdir", "work"], more].concat()))
    }

    pub fn installed(&self, path: &str) -> PathBuf {
        self.home.join("skills").join(path)
    }

    pub fn log(&self) -> Vec<Value> {
        serde_json::from_value(self.cli(&["log", "--json"]).json()).unwrap()
    }

    pub fn last_run(&self) -> Value {
        let entries = self.log();
        let id = entries.iter().rev().find_map(|entry| entry["run"]["id"].as_str()).unwrap();
        self.cli(&["log", id, "--json"]).json()
    }

    /// The files that running scripts have made in their own folders, by this name.
    pub fn markers(&self, name: &str) -> Vec<PathBuf> {
        let runs = fs::read_dir(self.home.join("runs")).into_iter().flatten().flatten();
        runs.map(|run| run.path().join("work").join(name)).filter(|marker| marker.exists()).collect()
    }

    pub fn await_start(&self) {
        eventually("the script starts", || !self.markers("started").is_empty());
    }

    /// Lets a [`WAITER`] finish.
    pub fn release(&self) {
        self.await_start();
        write(self.markers("started")[0].with_file_name("go"), "");
    }

    /// A waiting interpreter has a folder too, with nothing but the skill in it.
    pub fn has_no_run_folders(&self) -> bool {
        files_in(self.home.join("runs")).iter().all(|file| file.contains("/skill/") || !file.contains('/'))
    }
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Child> for Ran {
    fn from(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(&self) -> &Self {
        assert_eq!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Exit code 1, the stable word, and a next step.
    #[track_caller]
    pub fn fails(&self, word: &str) -> &Self {
        assert_eq!(self.code, Some(1), "{}\n{}", self.stdout, self.stderr);
        let mut lines = self.stderr.lines();
        assert!(lines.any(|line| line.starts_with(&format!("{word}: "))), "not {word}: {}", self.stderr);
        assert!(lines.any(|line| line.starts_with("hint: ")), "no next step: {}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn omits(&self, text: &str) -> &Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.ok().stdout).unwrap()
    }

    #[track_caller]
    pub fn summary(&self) -> String {
        self.json()["summary"].as_str().unwrap().to_owned()
    }
}
