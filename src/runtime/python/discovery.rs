//! Finds an installed Python.

use std::path::{Path, PathBuf};

use crate::environment::Interpreter;
use crate::runtime::search::{self, Manager};
use crate::skill::manifest::{OLDEST_PYTHON, PythonRequirement};

const DESCRIBE: &str = include_str!("describe_python.py");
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

const MANAGERS: [Manager; 6] = [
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
    let pythons = search::distinct_programs(folders.into_iter().flat_map(|folder| pythons_in(&folder)));
    let described = pythons.filter_map(|python| search::ask::<Interpreter>(&python, &["-I", "-S", "-c", DESCRIBE]));
    described.filter(|found| found.version >= OLDEST_PYTHON)
}

/// Where programs are looked for: PATH without version managers' shims, then their folders and the system's.
pub fn search_folders() -> (Vec<PathBuf>, Vec<PathBuf>) {
    let of_managers = MANAGERS.into_iter().filter_map(search::folder_of_manager);
    let mut managed: Vec<_> = of_managers.flat_map(|folder| managed_in(&folder)).collect();
    if cfg!(windows) {
        let folders = WINDOWS_FOLDERS
            .iter()
            .filter_map(|(variable, below)| Some(Path::new(&std::env::var_os(variable)?).join(below)));
        managed.extend(folders.flat_map(|folder| managed_in(&folder)));
    } else {
        managed.extend(managed_in(FRAMEWORK.as_ref()).into_iter().chain(SYSTEM_FOLDERS.map(PathBuf::from)));
    }
    (search::folders_on_path(), managed)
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
    search::versions_in(folder).iter().map(|version| search::programs_of(version)).collect()
}
