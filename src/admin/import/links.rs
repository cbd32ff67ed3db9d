//! Reads a skill from the list of its entries, with a copy of its target in place of each link.
//!
//! Invariant: a link is followed only in that list, never by the system. So whatever a link says, and whenever it
//! changes, only files that were listed inside the skill are opened.

use std::collections::BTreeMap;
use std::io::Read;

use unicode_normalization::UnicodeNormalization;

use crate::error::{Kind, Result};
use crate::skill::{Files, INSTRUCTIONS_FILE, SkillPath};
use crate::text;

/// How many names a link may lead through, with those of the links on its way. A circle of links ends here.
const MAX_STEPS: usize = 256;
const MAX_WARNINGS: usize = 20;

/// `Handle` is what the source needs to open a file.
pub struct Entry<Handle> {
    pub path: SkillPath,
    pub content: Content<Handle>,
}

pub enum Content<Handle> {
    File {
        size: u64,
        handle: Handle,
    },
    /// The target, with forward slashes.
    Link(String),
    Submodule,
}

/// Is handed the bytes of one file.
pub type Take<'a> = &'a mut dyn FnMut(&mut dyn Read) -> Result<()>;

pub struct SkillFiles {
    pub files: Files,
    /// Warnings that name the links which were left out.
    pub left_out: Vec<String>,
}

/// Why an entry is left out.
#[derive(Clone, Copy)]
enum Fault {
    Leaves,
    Dangles,
    Circle,
    Submodule,
}

impl Fault {
    fn of(self, path: &SkillPath) -> String {
        let what = match self {
            Self::Leaves => "a link that leaves the skill",
            Self::Dangles => "a link to no file of the skill",
            Self::Circle => "a link that leads in a circle, or through too many others",
            Self::Submodule => "a git submodule",
        };
        format!("{} is {what}", text::quoted(path.as_str()))
    }
}

/// `location` is the path of the skill's own folder, by which a link such as `../pdf/forms.md` comes back into it.
pub fn read<Handle>(
    mut entries: Vec<Entry<Handle>>,
    location: &str,
    open: impl Fn(&Handle, Take) -> Result<()>,
) -> Result<SkillFiles> {
    entries.sort_by(|one, other| one.path.cmp(&other.path));
    let location: String = location.nfc().collect();
    let tree = Tree { entries: &entries, location: location.split('/').filter(|name| !name.is_empty()).collect() };
    let mut plan =
        Plan { tree, copies: Vec::new(), faults: BTreeMap::new(), open_links: Vec::new(), count: 0, bytes: 0 };
    for entry in &entries {
        plan.add(entry, entry.path.clone())?;
    }
    if let Some((path, fault)) =
        plan.faults.iter().find(|(path, _)| path.as_str().eq_ignore_ascii_case(INSTRUCTIONS_FILE))
    {
        let hint = "Name the folder that holds the file itself, or replace the link with a copy of it.";
        return Err(Kind::BadInput.because(fault.of(path)).hint(hint));
    }
    let mut files = Files::default();
    for (path, handle) in &plan.copies {
        open(handle, &mut |content| files.insert(path.clone(), content))?;
    }
    Ok(SkillFiles { files, left_out: warnings(&plan.faults) })
}

fn warnings(faults: &BTreeMap<&SkillPath, Fault>) -> Vec<String> {
    let named = faults.iter().take(MAX_WARNINGS);
    let mut warnings: Vec<_> = named.map(|(path, fault)| format!("{}, so it is left out", fault.of(path))).collect();
    if faults.len() > MAX_WARNINGS {
        warnings.push(format!("{} links are left out in all", faults.len()));
    }
    warnings
}

/// Which file is copied to which path. It is complete, and within the limits, before any file is opened.
struct Plan<'a, Handle> {
    tree: Tree<'a, Handle>,
    copies: Vec<(SkillPath, &'a Handle)>,
    faults: BTreeMap<&'a SkillPath, Fault>,
    /// The links to folders that are being copied, outermost first.
    open_links: Vec<&'a SkillPath>,
    count: usize,
    bytes: u64,
}

impl<'a, Handle> Plan<'a, Handle> {
    /// Plans a copy of `entry` at `path`.
    fn add(&mut self, entry: &'a Entry<Handle>, path: SkillPath) -> Result<()> {
        let target = self.tree.follow(entry);
        // Links count too, since a few folders of links to each other can multiply without a single file.
        self.count += 1;
        if let Ok(Target::File { size, .. }) = target {
            self.bytes = self.bytes.saturating_add(size);
        }
        Files::check_size(self.count, self.bytes).map_err(|error| error.detail("each link counts as a copy"))?;
        match target {
            Ok(Target::File { handle, .. }) => self.copies.push((path, handle)),
            Ok(Target::Folder(prefix)) => self.add_folder(&entry.path, &prefix, &path)?,
            Err(fault) => {
                self.faults.insert(&entry.path, fault);
            }
        }
        Ok(())
    }

    fn add_folder(&mut self, link: &'a SkillPath, prefix: &str, path: &SkillPath) -> Result<()> {
        self.open_links.push(link);
        // The copy of a folder that holds one of these links would hold itself.
        if self.open_links.iter().any(|open| open.as_str().starts_with(prefix)) {
            self.faults.insert(link, Fault::Circle);
        } else {
            for inner in self.tree.under(prefix) {
                self.add(inner, format!("{path}/{}", &inner.path.as_str()[prefix.len()..]).parse()?)?;
            }
        }
        self.open_links.pop();
        Ok(())
    }
}

struct Tree<'a, Handle> {
    /// Sorted by path.
    entries: &'a [Entry<Handle>],
    location: Vec<&'a str>,
}

enum Target<'a, Handle> {
    File {
        size: u64,
        handle: &'a Handle,
    },
    /// What the paths in it start with, such as `scripts/`.
    Folder(String),
}

impl<'a, Handle> Tree<'a, Handle> {
    /// Walks name by name as the system would, so `..` after a link to a folder is that folder's parent.
    fn follow(&self, entry: &'a Entry<Handle>) -> Result<Target<'a, Handle>, Fault> {
        // The folder that the walk is in, starting with the skill's location.
        let mut here: Vec<String> = self.location.iter().map(ToString::to_string).collect();
        here.extend(entry.path.as_str().split('/').map(String::from));
        // The names that are still to walk, with the next one last.
        let mut ahead = Vec::new();
        let mut reached = Some(entry);
        for _ in 0..MAX_STEPS {
            match reached.map(|entry| &entry.content) {
                Some(Content::File { size, handle }) if ahead.is_empty() => {
                    return Ok(Target::File { size: *size, handle });
                }
                Some(Content::File { .. }) => return Err(Fault::Dangles),
                Some(Content::Submodule) if matches!(entry.content, Content::Submodule) => {
                    return Err(Fault::Submodule);
                }
                Some(Content::Submodule) => return Err(Fault::Leaves),
                Some(Content::Link(target)) if SkillPath::is_absolute(target) => return Err(Fault::Leaves),
                Some(Content::Link(target)) => {
                    here.pop();
                    ahead.extend(target.rsplit('/'));
                }
                None => {}
            }
            let Some(name) = ahead.pop() else {
                let inside = here.get(self.location.len()..).ok_or(Fault::Leaves)?;
                return Ok(Target::Folder(inside.iter().flat_map(|name| [name, "/"]).collect()));
            };
            reached = self.step(&mut here, name)?;
        }
        Err(Fault::Circle)
    }

    /// Moves `here` on by one name. Returns the entry that it has reached, or `None` for a folder.
    fn step(&self, here: &mut Vec<String>, name: &str) -> Result<Option<&'a Entry<Handle>>, Fault> {
        match name {
            "" | "." => return Ok(None),
            ".." => return here.pop().map(|_| None).ok_or(Fault::Leaves),
            _ => {}
        }
        let name: String = name.nfc().collect();
        // Above the skill, only the way back into it is known.
        if let Some(way_back) = self.location.get(here.len()) {
            let is_way_back = *way_back == name;
            here.push(name);
            return if is_way_back { Ok(None) } else { Err(Fault::Leaves) };
        }
        here.push(name);
        let path = here[self.location.len()..].join("/");
        match self.entries.binary_search_by(|entry| entry.path.as_str().cmp(&path)) {
            Ok(index) => Ok(Some(&self.entries[index])),
            Err(_) if self.under(&format!("{path}/")).is_empty() => Err(Fault::Dangles),
            Err(_) => Ok(None),
        }
    }

    fn under(&self, prefix: &str) -> &'a [Entry<Handle>] {
        let rest = &self.entries[self.entries.partition_point(|entry| entry.path.as_str() < prefix)..];
        &rest[..rest.partition_point(|entry| entry.path.as_str().starts_with(prefix))]
    }
}
