//! What a script cannot reach. Each attempt is made twice on canaries that the test set up: in the
//! sandbox, where it must fail, and then bare, where it must work.

mod files;
#[cfg(target_os = "linux")]
mod linux;
mod network;

use std::path::PathBuf;

use crate::support::{Ran, World, command};

const ATTEMPT: &str = "import ctypes, os, shutil, signal, socket, subprocess, sys
def checked(result):
    if result == -1: raise OSError(ctypes.get_errno(), 'failed')
    return result
def attempt(code):
    try: exec(code, globals()); return 'reached'
    except (OSError, subprocess.CalledProcessError): return 'denied'
";

pub struct Prober {
    pub world: World,
}

impl Prober {
    pub fn new() -> Self {
        Self::with("")
    }

    pub fn with(keys: &str) -> Self {
        let keys = format!("parameters: {{ properties: {{ code: {{ type: string }} }} }}\n{keys}");
        Self { world: World::with(&keys, &format!("{ATTEMPT}done(attempt(parameters['code']))")) }
    }

    /// A file outside the run, and its path as a Python literal.
    pub fn canary(&self, name: &str) -> (PathBuf, String) {
        let path = self.world.root.join(name);
        crate::support::write(&path, "private");
        let literal = serde_json::json!(path).to_string();
        (path, literal)
    }

    pub fn run(&self, code: &str) -> Ran {
        self.world.run(&["-p", &format!("code={code}")])
    }

    #[track_caller]
    pub fn confined(&self, code: &str) -> String {
        let ran = self.run(code);
        assert_eq!(ran.code, Some(0), "{code}\n{}\n{}", ran.stderr, self.world.last_run()["stderr"].as_str().unwrap());
        ran.summary()
    }

    pub fn bare(&self, code: &str) -> String {
        let mut python = command(if cfg!(windows) { "python" } else { "python3" });
        python.args(["-c", &format!("{ATTEMPT}print(attempt(sys.argv[1]))"), code]).current_dir(&self.world.work);
        Ran::from(python.output().unwrap()).ok().stdout.trim().to_owned()
    }

    #[track_caller]
    pub fn denies(&self, code: &str) {
        assert_eq!((&*self.confined(code), &*self.bare(code)), ("denied", "reached"), "{code}");
    }

    #[track_caller]
    pub fn allows(&self, code: &str) {
        assert_eq!(self.confined(code), "reached", "{code}");
    }

    /// For attempts whose outcome only the outside can tell.
    #[track_caller]
    pub fn keeps_from(&self, code: &str, has_happened: impl Fn() -> bool) {
        self.confined(code);
        assert!(!has_happened(), "{code}");
        assert_eq!(self.bare(code), "reached", "{code}");
        crate::support::eventually(code, has_happened);
    }
}
