//! Replaces the paths of the run folder in the text files that a command-line script made.
//!
//! A report that links to its chart by an absolute path would otherwise link into a folder that is gone.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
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

/// Stands for the way from a file to the output folder, until it is known which file. No text holds it.
const TO_OUTPUT_FOLDER: char = '\0';

/// Finds what every path has in it that will not last.
fn marks(run: &PreparedRun, selection: &Selection, home: &Home) -> io::Result<AhoCorasick> {
    let state = run.has_state().then(|| home.state_of(run.approved.snapshot().name()).lasting_home());
    let paths = selection.outputs.iter().filter_map(Output::path_in_tmp).chain(state);
    let marks = paths.map(|path| path.to_string_lossy().into_owned()).chain([run.folder.name().to_owned()]);
    AhoCorasick::new(marks).map_err(io::Error::other)
}

/// The outputs in which a path of the run folder stands, by their positions in the selection.
pub fn find(run: &PreparedRun, selection: &Selection, home: &Home) -> io::Result<Vec<usize>> {
    let mut found = Vec::new();
    if run.approved.script().command_line.is_none() || selection.outputs.is_empty() {
        return Ok(found);
    }
    let (root, marks) = (folder::open(run.folder.private())?, marks(run, selection, home)?);
    for (position, output) in selection.outputs.iter().enumerate() {
        let may_have_changed = match output.kind {
            OutputKind::Folder => false,
            OutputKind::Made => true,
            OutputKind::Own { .. } => !run.is_untouched_copy(&output.source, &output.stamp),
        };
        if may_have_changed && contains(folder::open_plain_file(&root, &output.source)?, &marks)? {
            found.push(position);
        }
    }
    Ok(found)
}

/// The library's own search of a stream goes byte by byte, which is many times slower.
fn contains(mut file: impl Read, marks: &AhoCorasick) -> io::Result<bool> {
    const BLOCK: u64 = 256 << 10;
    let mut block = Vec::new();
    while file.by_ref().take(BLOCK).read_to_end(&mut block)? > 0 {
        if marks.is_match(&block) {
            return Ok(true);
        }
        // A mark can lie across the end of a block.
        block.drain(..block.len().saturating_sub(marks.max_pattern_len()));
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
    let renames = renames_for(&real_places(run, selection, names, folders, home), folders.output());
    let (rewriter, marks, mut uncorrected) = (renames.rewriter(), marks(run, selection, home)?, 0);
    for &position in found {
        let output = &mut selection.outputs[position];
        let delivered = names.final_name(&output.name);
        let own_folder =
            format!("{TO_OUTPUT_FOLDER}{}", &delivered[..delivered.rfind('/').map_or(0, |slash| slash + 1)]);
        let way_up = "../".repeat(delivered.matches('/').count());
        let correct = |text: &str| {
            let corrected = marks.is_match(text).then(|| rewriter.text_with_a_name(text))?;
            Some(corrected.replace(&own_folder, "").replace(TO_OUTPUT_FOLDER, &way_up))
        };
        let copy = PathBuf::from(format!("corrected-{position}"));
        if write_corrected(run, output, &copy, correct)? {
            output.corrected = Some(copy);
        } else {
            uncorrected += 1;
        }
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
    let mut places = Vec::new();
    for output in selection.outputs.iter().filter(|output| !output.is_carried_along()) {
        let known = [own.private().join(&output.source)].into_iter().chain(output.path_in_tmp());
        places.extend(known.map(|known| (known, destination.join(names.final_name(&output.name)))));
    }
    let inputs = run.inputs.named.iter();
    places.extend(inputs.filter_map(|input| Some((own.inputs().join(&input.copy), input.source.clone()?))));
    let skill = home.skill_folder(run.approved.snapshot().name());
    places.extend(run.inputs.layout.mirror.iter().map(|mirror| (own.inputs().join(mirror), workdir.to_owned())));
    places.extend(run.inputs.layout.start.iter().map(|start| (own.inputs().join(start), skill.clone())));
    places.extend([(own.skill(), skill), (own.temporary(), std::env::temp_dir())]);
    let state = home.state_of(run.approved.snapshot().name());
    places.extend([own.script_home(), state.lasting_home()].map(|known| (known, state.current())));
    places.extend([own.inputs(), own.outputs(), own.here(), own.work()].map(|path| (path, destination.to_owned())));
    places.push((own.private().to_owned(), destination.to_owned()));
    places
}

fn renames_for(places: &[(PathBuf, PathBuf)], destination: &Path) -> Renames {
    let mut renames = Renames::default();
    for (known, real) in places {
        if let (Ok(known), Ok(real)) = (Url::from_file_path(known), Url::from_file_path(real)) {
            renames.add(strictly_encoded(&known), strictly_encoded(&real));
            renames.add(known.into(), real.into());
        }
        // The script has escaped its own names for its format, but could not do so for the user's folders.
        let is_plain = |path: &Path| path.to_string_lossy().chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
        let shared: PathBuf =
            real.iter().zip(destination).take_while(|(one, other)| one == other).map(|(part, _)| part).collect();
        let instead = if is_plain(&shared) {
            real.to_string_lossy().into_owned()
        } else {
            format!("{TO_OUTPUT_FOLDER}{}", relative_path(destination, real))
        };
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
fn write_corrected(
    run: &PreparedRun,
    output: &Output,
    copy: &Path,
    correct: impl Fn(&str) -> Option<String>,
) -> io::Result<bool> {
    let root = folder::open(run.folder.private())?;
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
            target.write_all(correct(valid).as_deref().unwrap_or(valid).as_bytes())?;
            target.write_all(chunk.invalid())?;
        }
        line.clear();
    }
    target.flush().map(|()| true)
}
