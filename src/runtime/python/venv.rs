//! Lays out a virtual environment. That takes a few small files, so it needs neither uv nor `venv`.

use std::io;
use std::path::{Path, PathBuf};

use super::hooks;
use crate::environment::Interpreter;
use crate::store::create_private_folder;

pub fn programs(root: &Path) -> PathBuf {
    root.join(if cfg!(windows) { "Scripts" } else { "bin" })
}

pub fn python(root: &Path) -> PathBuf {
    programs(root).join("python").with_extension(std::env::consts::EXE_EXTENSION)
}

pub fn create(root: &Path, interpreter: &Interpreter) -> io::Result<()> {
    let site_packages = root.join(&interpreter.packages);
    create_private_folder(&site_packages)?;
    create_private_folder(&programs(root))?;
    place_python(root, interpreter)?;
    let home = interpreter.executable.parent().unwrap_or(root).display();
    let version = interpreter.version_text();
    fs_err::write(
        root.join("pyvenv.cfg"),
        format!("home = {home}\ninclude-system-site-packages = false\nversion = {version}\n"),
    )?;
    hooks::install(&site_packages)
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

/// On Windows a link needs a privilege, so Python ships a small program that reads pyvenv.cfg and starts the real one.
#[cfg(windows)]
fn place_python(root: &Path, interpreter: &Interpreter) -> io::Result<()> {
    let shipped = interpreter.executable.with_file_name(r"Lib\venv\scripts\nt");
    let redirector =
        ["venvlauncher.exe", "python.exe"].map(|name| shipped.join(name)).into_iter().find(|file| file.is_file());
    fs_err::copy(redirector.ok_or_else(|| io::Error::other("this Python has no venv module"))?, python(root)).map(drop)
}
