//! Makes the copies that a plan asks for, and notes how each of them is.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use tokio_util::sync::CancellationToken;

use super::contents::{Contents, Tree, refuse};
use super::copies::{Input, Inputs, Original, digest_of};
use super::decoding::{Decoded, decode_in_place};
use super::layout::Layout;
use super::plan::{Plan, Planned};
use super::saving;
use super::words::looks_like_a_file;
use crate::approval::ApprovedScript;
use crate::error::{Error, Result};
use crate::run::folders::Folders;
use crate::run::stamp::{Stamp, set_mode};
use crate::skill::Digest;
use crate::skill::manifest::{Script, StartIn, Type};
use crate::store::folder;
use crate::text;

pub fn copy(
    approved: &ApprovedScript,
    plan: &Plan,
    encoding: Option<&'static Encoding>,
    folders: &Folders,
    target: &Path,
    cancel: &CancellationToken,
) -> Result<Inputs> {
    let (layout, out_of_reach) = (Layout::new(approved, plan, folders), plan.out_of_reach.clone());
    let inputs = Inputs { layout, out_of_reach, not_found: plan.not_found.clone(), ..Inputs::default() };
    let mut copier = Copier { target, cancel, copied: HashMap::new(), inputs };
    copier.current_folder(approved, plan)?;
    for input in &plan.inputs {
        let copy = copier.inputs.layout.add(input, approved.script().start_in(), needs_a_copy_of_its_own(input, plan));
        if may_be_plain_text(input, approved.script())
            && copier.inputs.layout.path_for_script(&input.name, &copy, target) != input.name
        {
            copier.inputs.replaced_words.push(input.written.clone());
        }
        let about = |error: Error| error.about(format!("copying {}", text::quoted(&input.written)));
        let (sha256, bytes) = match &input.contents {
            Contents::File { source, stamp, is_text } => {
                let digest_and_size = copier.file(source.open()?, &copy, stamp).map_err(about)?;
                if *is_text {
                    copier.decode(&input.written, &copy, encoding)?;
                }
                digest_and_size
            }
            Contents::Folder { source, tree } => copier.folder(&source.path(), &copy, tree).map_err(about)?,
            Contents::Draft(draft) => copier.bytes(draft.filled.as_bytes(), &copy, None).map_err(about)?,
        };
        copier.inputs.named.push(Input::of(input, sha256, bytes, copy, folders));
    }
    Ok(copier.inputs)
}

/// Whether it came from a word such as `build`, by which the caller may not have meant a file.
fn may_be_plain_text(input: &Planned, script: &Script) -> bool {
    let parameter = script.parameters.properties.get(&input.argument);
    let is_a_word = parameter.is_some_and(|parameter| parameter.single().kind == Type::Word);
    is_a_word && !input.name.contains(['/', ':']) && !looks_like_a_file(&input.name)
}

/// Decoding changes a copy, which another input must not see: its folder would be delivered with other bytes.
fn needs_a_copy_of_its_own(input: &Planned, plan: &Plan) -> bool {
    let is_text = |one: &Planned| matches!(one.contents, Contents::File { is_text: true, .. });
    let holds_it = |other: &Planned| {
        other
            .below_workdir
            .as_ref()
            .zip(input.below_workdir.as_ref())
            .is_some_and(|(outer, own)| own.starts_with(outer))
    };
    is_text(input) && plan.inputs.iter().any(|other| !is_text(other) && holds_it(other))
}

struct Copier<'a> {
    target: &'a Path,
    cancel: &'a CancellationToken,
    /// The digest and size of each of the user's files. A call can name a file twice, or a folder and a file in it.
    copied: HashMap<PathBuf, (Digest, u64)>,
    inputs: Inputs,
}

impl Copier<'_> {
    /// Makes the folder in which the script starts, with all that it holds besides the inputs.
    fn current_folder(&mut self, approved: &ApprovedScript, plan: &Plan) -> Result<()> {
        let Some(start) = self.inputs.layout.start.clone() else { return Ok(()) };
        self.make_folder(&start)?;
        if *approved.script().start_in() != StartIn::Skill {
            return plan.new_paths.iter().try_for_each(|new| self.make_folder(&start.join(&new.existing_folder)));
        }
        for (path, bytes) in approved.snapshot().files().iter() {
            self.bytes(bytes, &start.join(path.as_str()), Some(0o500))?;
        }
        Ok(())
    }

    fn make_folder(&mut self, place: &Path) -> Result<()> {
        if self.inputs.was_given(place) {
            return Ok(());
        }
        std::fs::create_dir_all(self.target.join(place))?;
        for folder in place.ancestors().filter(|folder| !folder.as_os_str().is_empty()) {
            self.note_folder(folder)?;
        }
        Ok(())
    }

    fn note_folder(&mut self, place: &Path) -> Result<()> {
        let mode = Stamp::of(&self.target.join(place).metadata()?).mode;
        self.inputs.originals.insert(place.to_owned(), Original::Folder { mode });
        Ok(())
    }

    fn create(&mut self, place: &Path) -> Result<File> {
        if self.cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        self.make_folder(place.parent().unwrap_or(Path::new("")))?;
        Ok(File::create_new(self.target.join(place))?)
    }

    fn file(&mut self, source: impl Read, place: &Path, original: &Stamp) -> Result<(Digest, u64)> {
        if let Some(copied) = self.copied.get(place) {
            return Ok(copied.clone());
        }
        let copy = self.create(place)?;
        // A file that grows meanwhile is copied again, so no more of it is read than was allowed for.
        let (digest, bytes) = Digest::of_copy(source.take(original.size), &copy)?;
        copy.set_modified(original.modified)?;
        // A script that packs or inspects files sees which are private, and which are programs.
        set_mode(&self.target.join(place), original.mode | 0o600)?;
        self.inputs.originals.insert(place.to_owned(), Original::File(Stamp::of(&copy.metadata()?), digest.clone()));
        self.copied.insert(place.to_owned(), (digest.clone(), bytes));
        Ok((digest, bytes))
    }

    /// For a draft, or a file of the skill.
    fn bytes(&mut self, content: &[u8], place: &Path, mode: Option<u32>) -> Result<(Digest, u64)> {
        let copy = self.create(place)?;
        let (digest, bytes) = Digest::of_copy(content, &copy)?;
        // With an older time, a write in the same instant shows as a change.
        copy.set_modified(std::time::SystemTime::now() - saving::QUIET)?;
        mode.map_or(Ok(()), |mode| set_mode(&self.target.join(place), mode))?;
        self.inputs.originals.insert(place.to_owned(), Original::File(Stamp::of(&copy.metadata()?), digest.clone()));
        Ok((digest, bytes))
    }

    fn decode(&mut self, name: &str, place: &Path, named: Option<&'static Encoding>) -> Result<()> {
        let path = self.target.join(place);
        match decode_in_place(&path, named)? {
            Decoded::AsItWas => return Ok(()),
            Decoded::Converted => {}
            Decoded::Guessed(encoding) => {
                self.inputs.guesses.push(format!("{} as {}", text::quoted(name), encoding.name()))
            }
            Decoded::Mixed { first_other_line } => {
                let why = format!("is partly UTF-8, but line {first_other_line} is not");
                let hint = "The user must save all of it as UTF-8. If it is all in one other encoding, call again with that `encoding`.";
                return Err(refuse(name, &why, hint));
            }
            Decoded::Unreadable(encoding) => {
                let hint = "If it is text, call again with its `encoding`. A workbook or document must be saved as text first.";
                return Err(refuse(name, &format!("cannot be read as text in {}", encoding.name()), hint));
            }
        }
        self.inputs.originals.insert(place.to_owned(), Original::File(Stamp::of(&path.metadata()?), digest_of(&path)?));
        Ok(())
    }

    fn folder(&mut self, source: &Path, place: &Path, tree: &Tree) -> Result<(Digest, u64)> {
        for (below, mode) in &tree.folders {
            let place: PathBuf = place.iter().chain(below).collect();
            self.make_folder(&place)?;
            set_mode(&self.target.join(&place), mode | 0o700)?;
            self.note_folder(&place)?;
        }
        self.inputs.left_out += tree.left_out;
        self.inputs.lacks_a_report |= tree.lacks_a_report;
        self.inputs.lacks_results_of_batches |= tree.lacks_results_of_batches;
        let root = folder::open(source)?;
        tree.digest(|below, stamp| self.file(folder::open_plain_file(&root, below)?, &place.join(below), stamp))
    }
}
