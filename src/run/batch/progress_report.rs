//! The report of a batch: a CSV file for the person, with a row for each file.
//!
//! Invariant: it says at every moment which files are done, so it does after a kill too. All rows are written first.
//! Each outcome has seven letters, and replaces the one before it in place. The details join the rows at the end.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::run::inputs::digest_of;
use crate::run::stamp::Stamp;
use crate::skill::Digest;
use crate::store::log::RunId;
use crate::text;

/// It starts with the mark by which Excel knows UTF-8.
const HEADINGS: &str = "\u{FEFF}file,outcome,folder,run,summary,warnings,metrics\r\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    NotRun,
    /// It stays so only after a kill.
    Started,
    Success,
    Failure,
    /// An earlier batch did it.
    Earlier,
}

impl Standing {
    fn word(self) -> &'static [u8; 7] {
        match self {
            Self::NotRun => b"not run",
            Self::Started => b"started",
            Self::Success => b"success",
            Self::Failure => b"failure",
            Self::Earlier => b"earlier",
        }
    }
}

/// What a run said, with nothing masked.
#[derive(Default)]
pub struct Details {
    pub summary: String,
    pub warnings: String,
    pub metrics: String,
    pub has_outputs: bool,
}

pub struct Row {
    file: String,
    standing: Standing,
    folder: String,
    run: Option<RunId>,
    /// Where its outcome stands in the report.
    outcome_at: u64,
    /// Where its last three cells wait.
    details_at: Range<u64>,
}

impl Row {
    pub fn new(file: String, standing: Standing, folder: String, run: RunId) -> Self {
        Self { file, standing, folder, run: Some(run), outcome_at: 0, details_at: 0..0 }
    }
}

pub struct ProgressReport {
    path: PathBuf,
    file: File,
    /// Of the file as it was last written. With another, someone has edited it.
    stamp: Stamp,
    rows: Vec<Row>,
    /// A file without a name, so that a long batch's details take no memory.
    details: File,
}

impl ProgressReport {
    pub fn create(path: PathBuf, rows: Vec<Row>, scratch: &Path) -> io::Result<Self> {
        let (file, details) = (File::create_new(&path)?, tempfile::tempfile_in(scratch)?);
        let mut report = Self { path, stamp: Stamp::of(&file.metadata()?), file, rows, details };
        report.write_all_to(&report.file.try_clone()?)?;
        report.stamp = Stamp::of(&report.file.metadata()?);
        Ok(report)
    }

    pub fn mark(&mut self, row: usize, standing: Standing) -> io::Result<()> {
        self.rows[row].standing = standing;
        if Stamp::of(&self.file.metadata()?) != self.stamp {
            return Err(edited());
        }
        self.file.seek(SeekFrom::Start(self.rows[row].outcome_at))?;
        self.file.write_all(standing.word())?;
        self.stamp = Stamp::of(&self.file.metadata()?);
        Ok(())
    }

    pub fn add_details(&mut self, row: usize, details: &Details) -> io::Result<()> {
        let cells = [&details.summary, &details.warnings, &details.metrics].map(|text| cell(text)).join(",");
        let start = self.details.seek(SeekFrom::End(0))?;
        self.details.write_all(cells.as_bytes())?;
        self.rows[row].details_at = start..start + cells.len() as u64;
        if !details.has_outputs {
            self.rows[row].folder.clear();
        }
        Ok(())
    }

    /// Replaces the report with the whole one, and returns its digest and size.
    pub fn finish(&mut self) -> io::Result<(Digest, u64)> {
        for row in self.rows.iter_mut().filter(|row| row.standing == Standing::NotRun) {
            (row.folder, row.run) = (String::new(), None);
        }
        let (ours, there) = (self.file.metadata()?, self.path.metadata()?);
        if Stamp::of(&there) != self.stamp {
            return Err(edited());
        }
        let whole = tempfile::Builder::new().prefix(".skillgate-").tempfile_in(self.path.with_file_name(""))?;
        whole.as_file().set_permissions(ours.permissions())?;
        self.write_all_to(whole.as_file())?;
        whole.as_file().sync_all()?;
        // Windows replaces no file that is open, so this closes the first report.
        self.file = whole.as_file().try_clone()?;
        let bytes = whole.persist(&self.path)?.metadata()?.len();
        Ok((digest_of(&self.path)?, bytes))
    }

    fn write_all_to(&mut self, file: &File) -> io::Result<()> {
        let mut target = BufWriter::new(file);
        target.write_all(HEADINGS.as_bytes())?;
        let mut length = HEADINGS.len() as u64;
        for row in &mut self.rows {
            let mut line = format!("{},", cell(&row.file)).into_bytes();
            row.outcome_at = length + line.len() as u64;
            line.extend(row.standing.word());
            // In quotes or not, a spreadsheet would read an id such as 123456e78901 as a number.
            let run = row.run.as_ref().map(|id| format!("run {id}")).unwrap_or_default();
            write!(line, ",{},{run},", cell(&row.folder))?;
            if row.details_at.is_empty() {
                line.extend(b",,");
            } else {
                self.details.seek(SeekFrom::Start(row.details_at.start))?;
                (&self.details).take(row.details_at.end - row.details_at.start).read_to_end(&mut line)?;
            }
            line.extend(b"\r\n");
            target.write_all(&line)?;
            length += line.len() as u64;
        }
        target.flush()
    }
}

/// What a person has saved under the report's name is theirs, and is not written to.
fn edited() -> io::Error {
    io::ErrorKind::AlreadyExists.into()
}

/// An apostrophe keeps a spreadsheet from taking the text for a formula.
fn cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", text::block(text).replace('"', "\"\""))
}
