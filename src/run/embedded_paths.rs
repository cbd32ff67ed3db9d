//! Replaces the paths of the run folder in the text files that a command-line script made.
//!
//! A report that links to its chart by an absolute path would otherwise link into a folder that is gone.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use quick_xml::escape::partial_escape;
use url::Url;

use super::folders::Folders;
use super::outputs::{Output, OutputKind, Selection};
use super::prepared::PreparedRun;
use super::publishing::Journal;
use super::renames::{Renames, as_python_escapes_it, relative_path};
use crate::store::{Home, folder};
use crate::text;

/// How a script may write a path: as it is, in JSON with and without letters beyond ASCII, and in XML or HTML.
const SPELLINGS: [fn(&str) -> String; 4] =
    [str::to_owned, in_json, |path| as_python_escapes_it(&in_json(path)), |path| partial_escape(path).into_owned()];

fn in_json(path: &str) -> String {
    path.replace('\\', "\\\\").replace('"', "\\\"")
}

/// The outputs in which a path of the run folder stands, by their positions in the selection.
pub fn find(run: &PreparedRun, selection: &Selection) -> io::Result<Vec<usize>> {
    let mut found = Vec::new();
    if run.approved.script().command_line.is_none() {
        return Ok(found);
    }
    let (root, mark) = (folder::open(run.folder.private())?, Finder::new(run.folder.name()));
    for (position, output) in selection.outputs.iter().enumerate() {
        let may_have_changed = match output.kind {
            OutputKind::Folder => false,
            OutputKind::Made => true,
            OutputKind::Own { .. } => !run.is_untouched_copy(&output.source, &output.stamp),
        };
        if may_have_changed && contains(folder::open_plain_file(&root, &output.source)?, &mark)? {
            found.push(position);
        }
    }
    Ok(found)
}

fn contains(mut file: impl Read, mark: &Finder) -> io::Result<bool> {
    const BLOCK: u64 = 256 << 10;
    let mut block = Vec::new();
    while file.by_ref().take(BLOCK).read_to_end(&mut block)? > 0 {
        if mark.find(&block).is_some() {
            return Ok(true);
        }
        // The mark can lie across the end of a block.
        block.drain(..block.len().saturating_sub(mark.needle().len()));
    }
    Ok(false)
}

/// Gives each output in `found` a corrected copy to deliver. `names` says what they will all be called.
///
/// Returns a warning about the files that are not text, in which a path of another length would do damage.
pub fn replace(
    run: &PreparedRun,
    selection: &mut Selection,
    found: &[usize],
    names: &Journal,
    folders: &Folders,
    home: &Home,
) -> io::Result<Option<String>> {
    let places = real_places(run, selection, names, folders, home);
    let (mut uncorrected, mut last) = (0, None::<(PathBuf, Renames)>);
    for &position in found {
        let output = &mut selection.outputs[position];
        let delivered = folders.output().join(names.final_name(&output.name));
        let beside = delivered.parent().unwrap_or(&delivered).to_owned();
        let renames = last.take().filter(|(folder, _)| *folder == beside).map(|(_, renames)| renames);
        let renames = renames.unwrap_or_else(|| renames_for(&places, &beside));
        let copy = PathBuf::from(format!("corrected-{position}"));
        if write_corrected(run, output, &copy, &renames)? {
            output.corrected = Some(copy);
        } else {
            uncorrected += 1;
        }
        last = Some((beside, renames));
    }
    Ok((uncorrected > 0).then(|| {
        let files = text::count(uncorrected, "file");
        format!("The script wrote the path of its temporary folder into {files} that cannot be edited as text. A link there is broken.")
    }))
}

/// Each path that the script knew, and the one that it would have known outside the sandbox. The most exact come first.
fn real_places(
    run: &PreparedRun,
    selection: &Selection,
    names: &Journal,
    folders: &Folders,
    home: &Home,
) -> Vec<(PathBuf, PathBuf)> {
    let (own, destination) = (&run.folder, folders.output());
    let workdir = folders.workdir().unwrap_or(destination);
    let delivered =
        |output: &Output| (own.private().join(&output.source), destination.join(names.final_name(&output.name)));
    let mut places: Vec<_> =
        selection.outputs.iter().filter(|output| !output.is_carried_along()).map(delivered).collect();
    let inputs = run.inputs.named.iter();
    places.extend(inputs.filter_map(|input| Some((own.inputs().join(&input.copy), input.source.clone()?))));
    let skill = home.skill_folder(run.approved.snapshot().name());
    places.extend(run.inputs.layout.mirror.iter().map(|mirror| (own.inputs().join(mirror), workdir.to_owned())));
    places.extend(run.inputs.layout.start.iter().map(|start| (own.inputs().join(start), skill.clone())));
    places.extend([(own.skill(), skill), (own.temporary(), std::env::temp_dir())]);
    places.push((own.script_home(), home.state_of(run.approved.snapshot().name()).current()));
    places.extend([own.inputs(), own.outputs(), own.here(), own.work()].map(|path| (path, destination.to_owned())));
    places.push((own.private().to_owned(), destination.to_owned()));
    places
}

/// The names for a file in the folder `beside`.
fn renames_for(places: &[(PathBuf, PathBuf)], beside: &Path) -> Renames {
    let mut renames = Renames::default();
    for (known, real) in places {
        if let (Ok(known), Ok(real)) = (Url::from_file_path(known), Url::from_file_path(real)) {
            renames.add(strictly_encoded(&known), strictly_encoded(&real));
            renames.add(known.into(), real.into());
        }
        // The script has escaped its own names for its format, but could not do so for the user's folders.
        let is_plain = |path: &Path| path.to_string_lossy().chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
        let shared: PathBuf =
            real.iter().zip(beside).take_while(|(one, other)| one == other).map(|(part, _)| part).collect();
        let instead = if is_plain(&shared) { real.to_string_lossy().into_owned() } else { relative_path(beside, real) };
        for spell in SPELLINGS {
            renames.add(spell(&known.to_string_lossy()), spell(&instead));
        }
    }
    renames
}

/// As Python's `as_uri` writes it.
fn strictly_encoded(address: &Url) -> String {
    const ENCODED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'%').remove(b'.').remove(b'_').remove(b'-').remove(b'~');
    format!("file://{}", utf8_percent_encode(address.path(), ENCODED))
}

/// Returns whether the file is text. `copy` is below the run folder, out of the script's reach.
fn write_corrected(run: &PreparedRun, output: &Output, copy: &Path, renames: &Renames) -> io::Result<bool> {
    let (root, rewriter) = (folder::open(run.folder.private())?, renames.rewriter());
    let mut source = BufReader::new(folder::open_plain_file(&root, &output.source)?);
    // A PDF can be all letters, and still finds its parts by counting bytes.
    if source.fill_buf()?.starts_with(b"%PDF-") {
        return Ok(false);
    }
    let (mut target, mut line) = (BufWriter::new(root.create(copy)?), Vec::new());
    while source.read_until(b'\n', &mut line)? > 0 {
        if line.contains(&0) {
            return Ok(false);
        }
        // Text in another encoding keeps its bytes.
        for chunk in line.utf8_chunks() {
            let valid = chunk.valid();
            let corrected = valid.contains(run.folder.name()).then(|| rewriter.text(valid));
            target.write_all(corrected.as_deref().unwrap_or(valid).as_bytes())?;
            target.write_all(chunk.invalid())?;
        }
        line.clear();
    }
    target.flush().map(|()| true)
}
