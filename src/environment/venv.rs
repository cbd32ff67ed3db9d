//! Lays out a virtual environment. That takes a few small files, so it needs neither uv nor `venv`.

use std::io;
use std::path::{Path, PathBuf};

use super::Interpreter;
use crate::store::create_private_folder;

/// Puts the skill's root on `sys.path`, behind the script's own folder, in the script and in any Python
/// that it starts. The run folder has `work/request.json` and `skill/`.
const SKILL_ROOT_HOOK: &str = "import os, sys; request = os.environ.get('CW_REQUEST'); \
    root = request and os.path.join(os.path.dirname(os.path.dirname(request)), 'skill'); \
    root and root not in sys.path and sys.path.insert(0, root)\n";

/// Python exits with 1 after an uncaught exception, and so does a script whose verdict is 1. This tells them apart.
const CRASH_HOOK: &str = "import atexit, os, sys; \
    atexit.register(lambda request, os=os, sys=sys: request and hasattr(sys, 'last_value') \
    and open(os.path.join(os.path.dirname(request), 'crashed'), 'w').close(), os.environ.get('CW_REQUEST'))\n";

/// On Windows, the mode that `tempfile` asks for would close a new folder to the script's own container.
const FOLDER_HOOK: &str = "import os; 'CW_REQUEST' in os.environ and setattr(os, 'mkdir', \
    __import__('functools').partial(lambda mkdir, path, mode=0o777, **more: mkdir(path, **more), os.mkdir))\n";

/// The modules for a held interpreter to import, with spaces between them.
pub const PRELOAD: &str = "SKILLGATE_PRELOAD";
const WAIT_HOOK: &str = "import os; 'SKILLGATE_HELD' in os.environ and __import__('_skillgate_wait')\n";

pub fn programs(root: &Path) -> PathBuf {
    root.join(if cfg!(windows) { "Scripts" } else { "bin" })
}

pub fn python(root: &Path) -> PathBuf {
    programs(root).join("python").with_extension(std::env::consts::EXE_EXTENSION)
}

pub fn create(root: &Path, interpreter: &Interpreter) -> io::Result<()> {
    let site_packages = root.join(&interpreter.site_packages);
    create_private_folder(&site_packages)?;
    create_private_folder(&programs(root))?;
    place_python(root, interpreter)?;
    let home = interpreter.executable.parent().unwrap_or(root).display();
    let version = interpreter.version_text();
    fs_err::write(
        root.join("pyvenv.cfg"),
        format!("home = {home}\ninclude-system-site-packages = false\nversion = {version}\n"),
    )?;
    fs_err::write(site_packages.join("_skillgate_wait.py"), include_str!("wait.py"))?;
    // The skill's root comes last, so that no file of the skill can stand in for a module of ours.
    let hooks = [if cfg!(windows) { FOLDER_HOOK } else { WAIT_HOOK }, CRASH_HOOK, SKILL_ROOT_HOOK];
    fs_err::write(site_packages.join("skillgate.pth"), hooks.concat())
}

#[cfg(unix)]
fn place_python(root: &Path, interpreter: &Interpreter) -> io::Result<()> {
    let [major, minor, _] = interpreter.version;
    for name in ["python".to_owned(), format!("python{major}"), format!("python{major}.{minor}")] {
        fs_err::os::unix::fs::symlink(&interpreter.executable, programs(root).join(name))?;
    }
    // Fedora's Python looks for compiled packages under this name.
    fs_err::os::unix::fs::symlink("lib", root.join("lib64"))
}

/// Links need a privilege there, so Python ships a small program that reads pyvenv.cfg and starts the real one.
#[cfg(windows)]
fn place_python(root: &Path, interpreter: &Interpreter) -> io::Result<()> {
    let shipped = interpreter.executable.with_file_name(r"Lib\venv\scripts\nt");
    let redirector =
        ["venvlauncher.exe", "python.exe"].map(|name| shipped.join(name)).into_iter().find(|file| file.is_file());
    fs_err::copy(redirector.ok_or_else(|| io::Error::other("this Python has no venv module"))?, python(root)).map(drop)
}
