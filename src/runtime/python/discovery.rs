//! Finds an installed Python.
//!
//! Version managers put shims on PATH, which depend on the current folder and may be dead. Their real
//! interpreters are looked up instead, and the one chosen is recorded, so a server needs no PATH.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::environment::Interpreter;
use crate::process;
use crate::skill::manifest::{OLDEST_PYTHON, PythonRequirement};
use crate::store::names_in;

const DESCRIBE: &str = include_str!("describe_python.py");
/// A wrapper that hangs is passed over.
const PATIENCE: Duration = Duration::from_secs(20);
const SYSTEM_FOLDERS: [&str; 5] = [
    "/usr/local/bin",
    "/usr/bin",
    "/opt/homebrew/bin",
    "/Library/Developer/CommandLineTools/usr/bin",
    "/Applications/Xcode.app/Contents/Developer/usr/bin",
];
/// python.org's installer for macOS puts each version here.
const FRAMEWORK: &str = "/Library/Frameworks/Python.framework/Versions";
/// The same for its installers, uv and pyenv on Windows: a variable, and the way from there.
const WINDOWS_FOLDERS: [(&str, &str); 5] = [
    ("LOCALAPPDATA", r"Programs\Python"),
    ("LOCALAPPDATA", "Python"),
    ("APPDATA", r"uv\python"),
    ("USERPROFILE", r".pyenv\pyenv-win\versions"),
    ("ProgramFiles", ""),
];

/// Folders that hold one Python in each subfolder: the variable that moves the manager, its place in the
/// user's home otherwise, and the way from there.
const MANAGERS: [(&str, &str, &str); 6] = [
    ("PYENV_ROOT", ".pyenv", "versions"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", ""),
    ("ASDF_DATA_DIR", ".asdf", "installs/python"),
    ("MISE_DATA_DIR", ".local/share/mise", "installs/python"),
    ("RYE_HOME", ".rye", "py"),
    ("CONDA_ROOT", "miniconda3", "envs"),
];

/// The first match on PATH, else the newest under a version manager, else the system's.
pub fn find(requirement: &PythonRequirement) -> Option<Interpreter> {
    installed().find(|interpreter| requirement.allows(interpreter.version))
}

pub fn installed() -> impl Iterator<Item = Interpreter> {
    let (on_path, elsewhere) = search_folders();
    all_in([on_path, elsewhere].concat())
}

/// A match among the Pythons that uv put into `folder`.
pub fn find_under(folder: &Path, requirement: &PythonRequirement) -> Option<Interpreter> {
    all_in(managed_in(folder)).find(|interpreter| requirement.allows(interpreter.version))
}

fn all_in(folders: Vec<PathBuf>) -> impl Iterator<Item = Interpreter> {
    let mut seen = HashSet::new();
    let real = folders.into_iter().flat_map(|folder| pythons_in(&folder)).flat_map(dunce::canonicalize);
    real.filter(move |executable| seen.insert(executable.clone())).filter_map(|executable| describe(&executable))
}

fn describe(executable: &Path) -> Option<Interpreter> {
    let mut python = process::command(executable);
    python.envs(process::system_variables()).args(["-I", "-S", "-c", DESCRIBE]);
    let mut python = python.stderr(std::process::Stdio::null()).spawn().ok()?;
    let deadline = Instant::now() + PATIENCE;
    while python.try_wait().ok()?.is_none() {
        if Instant::now() > deadline {
            process::end(&mut python);
            return None;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    serde_json::from_slice::<Interpreter>(&python.wait_with_output().ok()?.stdout)
        .ok()
        .filter(|found| found.version >= OLDEST_PYTHON)
}

/// Where programs are looked for: PATH without version managers' shims, then their folders and the system's.
pub fn search_folders() -> (Vec<PathBuf>, Vec<PathBuf>) {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&path).filter(|folder| folder.is_absolute() && !folder.ends_with("shims"));
    let user = directories::BaseDirs::new();
    let mut managed = Vec::new();
    for (variable, default, below) in MANAGERS {
        let root =
            std::env::var_os(variable).map(PathBuf::from).or_else(|| Some(user.as_ref()?.home_dir().join(default)));
        managed.extend(root.iter().flat_map(|root| managed_in(&root.join(below))));
    }
    if cfg!(windows) {
        let folders = WINDOWS_FOLDERS
            .iter()
            .filter_map(|(variable, below)| Some(Path::new(&std::env::var_os(variable)?).join(below)));
        managed.extend(folders.flat_map(|folder| managed_in(&folder)));
    } else {
        managed.extend(managed_in(FRAMEWORK.as_ref()).into_iter().chain(SYSTEM_FOLDERS.map(PathBuf::from)));
    }
    (on_path.collect(), managed)
}

fn pythons_in(folder: &Path) -> Vec<PathBuf> {
    // These hold stand-ins, which open a shop or an installer, or start a Python that a sandbox cannot be given.
    if cfg!(target_os = "macos") && folder == Path::new("/usr/bin") || folder.ends_with("WindowsApps") {
        return Vec::new();
    }
    // Naming the candidates is quicker than listing /usr/bin.
    let versioned = (OLDEST_PYTHON[1]..=20).rev().map(|minor| format!("python3.{minor}"));
    let names = std::iter::once(if cfg!(windows) { "python.exe" } else { "python3" }.to_owned()).chain(versioned);
    names.map(|name| folder.join(name)).filter(|python| python.is_file()).collect()
}

/// The program folders of the Pythons in a manager's folder, newest first.
fn managed_in(folder: &Path) -> Vec<PathBuf> {
    let mut names = names_in(folder).unwrap_or_default();
    let numbers = |name: &String| name.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect::<Vec<u64>>();
    names.sort_by_cached_key(|name| Reverse(numbers(name)));
    names.iter().map(|name| folder.join(name).join(if cfg!(windows) { "" } else { "bin" })).collect()
}
