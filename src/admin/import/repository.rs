//! Reads skills from one commit of a git repository.
//!
//! Invariant: nothing is checked out, so no hook, filter or attribute of the repository has any effect, and the
//! bytes are the same on every system.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use tempfile::TempDir;

use super::members::{Container, Member};
use crate::error::{Error, Kind, Result};
use crate::{process, text};

const SCHEMES: [&str; 5] = ["https://", "http://", "ssh://", "git://", "file://"];
/// Set inside a git hook, these would point git at the caller's own repository.
const LOCATORS: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE"];

/// A repository, and for the address of a page in it, the ref and folder that the page shows.
#[derive(Debug, PartialEq, Eq)]
pub struct Address {
    pub url: String,
    pub reference: Option<String>,
    pub folder: Option<String>,
}

impl Address {
    pub fn is_url(source: &str) -> bool {
        let is_like_scp = source.split_once(':').is_some_and(|(host, _)| host.contains('@') && !host.contains('/'));
        SCHEMES.iter().any(|scheme| source.starts_with(scheme)) || is_like_scp && !Path::new(source).exists()
    }

    pub fn parse(source: &str) -> Self {
        let source = source.trim_end_matches('/');
        let parts: Vec<_> = source.split(['?', '#']).next().unwrap_or(source).split('/').collect();
        // After the scheme, an empty part, the host, the owner and the name.
        let page = (5..parts.len().saturating_sub(1)).find(|&at| matches!(parts[at], "tree" | "blob"));
        let Some(at) = page.filter(|_| source.starts_with("http")) else {
            return Self { url: source.to_owned(), reference: None, folder: None };
        };
        let decode = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let folder = parts.get(at + 2..parts.len() - usize::from(parts[at] == "blob")).unwrap_or_default().join("/");
        Self {
            url: parts[..at].join("/").trim_end_matches("/-").to_owned(),
            reference: Some(decode(parts[at + 1])),
            folder: Some(decode(&folder)).filter(|folder| !folder.is_empty()),
        }
    }

    /// Without the password or token that a web address may hold.
    pub fn shown(&self) -> String {
        match self.url.split_once("://").filter(|(scheme, _)| scheme.starts_with("http")) {
            Some((scheme, rest)) => {
                let host = rest.split('/').next().unwrap_or(rest).rfind('@').map_or(0, |at| at + 1);
                format!("{scheme}://{}", &rest[host..])
            }
            None => self.url.clone(),
        }
    }
}

pub struct Repository {
    pub commit: String,
    members: Vec<Member>,
    objects: Vec<String>,
    reader: RefCell<(Child, BufReader<ChildStdout>)>,
    _folder: TempDir,
}

impl Repository {
    pub fn fetch(address: &Address, reference: Option<&str>) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("skillgate-git-").tempdir()?;
        let run = |arguments: &[&str]| output(git(folder.path()).args(arguments), address);
        let wanted = reference.unwrap_or("HEAD");
        if wanted.is_empty() || wanted.starts_with(['-', '+']) || wanted.contains([':', '*']) {
            let cause = format!("{} is not a ref", text::quoted(wanted));
            return Err(Kind::BadInput.because(cause).hint("Give --ref a branch, a tag or a commit."));
        }
        run(&["init", "--quiet", "--bare", "--template="])?;
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        let revision = match run(&[&fetch[..], &["--depth=1", "--", &address.url, wanted]].concat()) {
            Ok(_) => "FETCH_HEAD",
            // Servers do not resolve a shortened commit id, and some refuse even a whole one.
            Err(_) if wanted.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
                let all = ["--", &address.url, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"];
                run(&[&fetch[..], &all].concat()).map(|_| wanted)?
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
        Ok(Self { commit, members, objects, reader: (reader, answers).into(), _folder: folder })
    }
}

/// The user's own settings stay, since they hold the credentials and proxies.
fn git(folder: &Path) -> Command {
    let mut git = process::command("git");
    git.envs(process::variables(|name| !LOCATORS.contains(&name))).env("GIT_DIR", folder);
    git.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file");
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

/// Reads `ls-tree`, whose entries are `MODE TYPE OBJECT SIZE<tab>PATH`. A submodule counts as a link.
fn list(tree: &str) -> (Vec<Member>, Vec<String>) {
    let (mut members, mut objects) = (Vec::new(), Vec::new());
    for (facts, path) in tree.split('\0').filter_map(|entry| entry.split_once('\t')) {
        if let [mode, _, object, size] = facts.split_whitespace().collect::<Vec<_>>()[..] {
            let (size, is_link) = (size.parse().unwrap_or(0), !mode.starts_with("100"));
            members.push(Member { index: objects.len(), path: path.to_owned(), size, is_link });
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

    fn open(&self, member: &Member, take: &mut dyn FnMut(&mut dyn Read) -> Result<()>) -> Result<()> {
        if member.path.contains(char::REPLACEMENT_CHARACTER) {
            let cause = format!("the name {} is not Unicode", text::quoted(&member.path));
            return Err(Kind::BadInput.because(cause).hint("Rename the file."));
        }
        let (git, answers) = &mut *self.reader.borrow_mut();
        let object = &self.objects[member.index];
        git.stdin.iter_mut().try_for_each(|questions| writeln!(questions, "{object}"))?;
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
        let _ = git.kill().and_then(|()| git.wait());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_of_a_page_names_its_ref_and_folder() {
        for page in
            ["tree/v2/skills/my%20pdf/", "blob/v2/skills/my%20pdf/SKILL.md#usage", "-/tree/v2/skills/my%20pdf?x=1"]
        {
            let (url, reference, folder) =
                ("https://host.test/o/r".into(), Some("v2".into()), Some("skills/my pdf".into()));
            assert_eq!(Address::parse(&format!("https://host.test/o/r/{page}")), Address { url, reference, folder });
        }
        assert_eq!(Address::parse("https://host.test/tree/blob").reference, None);
    }

    #[test]
    fn a_token_is_not_shown() {
        assert_eq!(Address::parse("https://me:to@ken@host.test/o/r@1").shown(), "https://host.test/o/r@1");
    }
}
