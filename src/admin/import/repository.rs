//! Reads skills from one commit of a git repository.
//!
//! Invariant: nothing is checked out, so no hook, filter or attribute of the repository has any effect, and the
//! bytes are the same on every system.

use std::cell::{OnceCell, RefCell};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use tempfile::TempDir;

use super::address::Address;
use super::links::Take;
use super::members::{Container, Member, MemberKind};
use crate::error::{Error, Kind, Result};
use crate::{process, text};

/// Set inside a git hook, these would point git at the caller's own repository.
const LOCATORS: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE"];

const FETCH: [&str; 4] = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];

/// Whether a person watches this process's terminal, and so can give git a password there.
static MAY_ASK: AtomicBool = AtomicBool::new(true);

pub fn never_ask_on_the_terminal() {
    MAY_ASK.store(false, Ordering::Relaxed);
}

pub struct Repository {
    pub commit: String,
    members: Vec<Member>,
    objects: Vec<String>,
    reader: RefCell<(Child, BufReader<ChildStdout>)>,
    address: Address,
    /// The ids of `commit` and all before it, one on each line. They are fetched only when asked for.
    history: OnceCell<Result<String>>,
    folder: TempDir,
}

impl Repository {
    pub fn fetch(address: &Address, reference: Option<&str>) -> Result<Self> {
        let wanted = reference.unwrap_or("HEAD");
        if wanted.is_empty() || wanted.starts_with(['-', '+']) || wanted.contains([':', '*']) {
            let cause = format!("{} is not a ref", text::quoted(wanted));
            return Err(Kind::BadInput.because(cause).hint("Give --ref a branch, a tag or a commit."));
        }
        // Git fetches only into a repository with the remote's own hash. Nearly all remotes use SHA-1, and asking
        // first would cost everyone a second login.
        match Self::fetch_with_hash("sha1", address, wanted) {
            Err(_) if uses_sha256(address) => Self::fetch_with_hash("sha256", address, wanted),
            fetched => fetched,
        }
    }

    fn fetch_with_hash(hash: &str, address: &Address, wanted: &str) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("skillgate-git-").tempdir()?;
        let run = |arguments: &[&str]| output(git(folder.path()).args(arguments), address);
        let init = ["init", "--quiet", "--bare", "--template="];
        output(git(folder.path()).env("GIT_DEFAULT_HASH", hash).args(init), address)?;
        let revision = match run(&[&FETCH[..], &["--depth=1", "--", &address.url, wanted]].concat()) {
            Ok(_) => "FETCH_HEAD",
            // Servers do not resolve a shortened commit id, and some refuse even a whole one.
            Err(_) if wanted.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
                let all = ["--", &address.url, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"];
                run(&[&FETCH[..], &all].concat()).map(|_| wanted)?
            }
            Err(error) => return Err(error),
        };
        let commit = run(&["rev-parse", "--verify", &format!("{revision}^{{commit}}")])
            .map_err(|_| {
                Kind::BadInput
                    .because(format!("the repository has no commit {}", text::quoted(wanted)))
                    .hint("Check --ref.")
            })?
            .trim()
            .to_owned();
        let (members, objects) = list(&run(&["ls-tree", "-r", "-z", "--long", &commit])?);
        let mut reader = git(folder.path()).args(["cat-file", "--batch"]).stdin(Stdio::piped()).spawn()?;
        let answers = BufReader::new(reader.stdout.take().ok_or_else(|| std::io::Error::other("git has no output"))?);
        let reader = (reader, answers).into();
        Ok(Self { commit, members, objects, reader, address: address.clone(), history: OnceCell::new(), folder })
    }

    fn fetch_history(&self) -> Result<String> {
        let run = |arguments: &[&str]| output(git(self.folder.path()).args(arguments), &self.address);
        // This depth is git's word for all. Unlike --unshallow, it is no error if nothing is missing.
        run(&[&FETCH[..], &["--depth=2147483647", "--", &self.address.url, "HEAD"]].concat())?;
        run(&["rev-list", &self.commit])
    }
}

/// Whether the remote's commit ids have the 64 digits of SHA-256.
fn uses_sha256(address: &Address) -> bool {
    let Ok(no_repository) = tempfile::tempdir() else { return false };
    let refs = output(git(no_repository.path()).args(["ls-remote", "--", &address.url]), address);
    refs.is_ok_and(|refs| refs.split_whitespace().next().is_some_and(|id| id.len() == 64))
}

/// The user's own settings stay, since they hold the credentials and proxies.
fn git(folder: &Path) -> Command {
    let mut git = process::command("git");
    git.envs(process::variables(|name| !LOCATORS.contains(&name))).env("GIT_DIR", folder);
    git.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file");
    if !MAY_ASK.load(Ordering::Relaxed) {
        git.env("GIT_TERMINAL_PROMPT", "0").env("SSH_ASKPASS_REQUIRE", "force");
    }
    git.args(["--no-replace-objects", "-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
    git
}

fn output(git: &mut Command, address: &Address) -> Result<String> {
    let done = git.output().map_err(|error| {
        Kind::Refused
            .because(format!("git could not be started: {error}"))
            .hint("Install git, or download the repository as a ZIP file and add that.")
    })?;
    if done.status.success() {
        return Ok(String::from_utf8_lossy(&done.stdout).into_owned());
    }
    let said = text::folded(&String::from_utf8_lossy(&done.stderr).replace(&address.url, &address.shown()));
    Err(Kind::BadInput
        .because(format!("{} could not be fetched (git: {})", text::quoted(&address.shown()), text::cut(&said, 400)))
        .hint("Check the address, the ref, and that `git clone` works with it."))
}

/// Reads `ls-tree`, whose entries are `MODE TYPE OBJECT SIZE<tab>PATH`.
fn list(tree: &str) -> (Vec<Member>, Vec<String>) {
    let (mut members, mut objects) = (Vec::new(), Vec::new());
    for (facts, path) in tree.split('\0').filter_map(|entry| entry.split_once('\t')) {
        if let [mode, _, object, size] = facts.split_whitespace().collect::<Vec<_>>()[..] {
            let kind = match mode {
                "120000" => MemberKind::Link,
                "160000" => MemberKind::Submodule,
                _ => MemberKind::File,
            };
            members.push(Member { index: objects.len(), path: path.to_owned(), size: size.parse().unwrap_or(0), kind });
            objects.push(object.to_owned());
        }
    }
    members.sort_by(|one, other| one.path.cmp(&other.path));
    (members, objects)
}

impl Container for Repository {
    fn members(&self) -> &[Member] {
        &self.members
    }

    fn descends_from(&self, commit: &str) -> Result<bool> {
        if self.commit == commit {
            return Ok(true);
        }
        let history = self.history.get_or_init(|| self.fetch_history()).as_ref().map_err(Error::clone)?;
        Ok(history.lines().any(|earlier| earlier == commit))
    }

    fn open(&self, member: &Member, take: Take) -> Result<()> {
        if member.path.contains(char::REPLACEMENT_CHARACTER) {
            let cause = format!("the name {} is not Unicode", text::quoted(&member.path));
            return Err(Kind::BadInput.because(cause).hint("Rename the file."));
        }
        let (git, answers) = &mut *self.reader.borrow_mut();
        let object = &self.objects[member.index];
        if let Some(questions) = &mut git.stdin {
            writeln!(questions, "{object}")?;
        }
        let mut header = String::new();
        answers.read_line(&mut header)?;
        let damaged = || -> Error { Kind::BadInput.because("git could not read the commit").hint("Try again.") };
        if header.trim_end() != format!("{object} blob {}", member.size) {
            return Err(damaged());
        }
        let mut content = answers.by_ref().take(member.size);
        let taken = take(&mut content);
        std::io::copy(&mut content, &mut std::io::sink())?;
        answers.read_exact(&mut [0]).map_err(|_| damaged())?;
        taken
    }
}

impl Drop for Repository {
    fn drop(&mut self) {
        let git = &mut self.reader.get_mut().0;
        process::end(git);
    }
}
