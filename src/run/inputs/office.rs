//! The text of one XML part of a document or workbook, with a line for each row or paragraph.
//!
//! Word may cut one number into several runs, and a workbook numbers its rows, styles and texts. So the XML as it is would
//! hide some of the user's numbers, and show many that are not theirs.

use std::io::{self, BufRead, Write};

use quick_xml::events::{BytesStart, Event};

/// An archive with one of these is such a file.
pub const MARKS_OF_A_DOCUMENT: [&str; 2] = ["[Content_Types].xml", "mimetype"];
/// A part with a longer text or tag counts as unsearched.
const MAX_EVENT_BYTES: u64 = 4 << 20;

/// Whether a file that starts so is a part that was unpacked.
pub fn is_part(start: &[u8]) -> bool {
    let namespaces = [&b"=\"http://schemas.openxmlformats.org/"[..], b"=\"urn:oasis:names:tc:opendocument:"];
    let start = start.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(start);
    start.starts_with(b"<?xml") && namespaces.iter().any(|name| memchr::memmem::find(start, name).is_some())
}

/// Whether a member is a picture, a font or the like, which holds none of the document's numbers.
pub fn is_decoration(name: &str) -> bool {
    let parts =
        ["media/", "fonts/", "printerSettings/", "_rels/", "thumbnail.", "Pictures/", "vbaProject", "layout-cache"];
    parts.iter().any(|part| name.contains(part))
}

pub fn write_text(part: impl BufRead, text: &mut impl Write) -> io::Result<()> {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(part.take(0)), Vec::new());
    // A cell that holds a text has that text's number in a table of all the texts.
    let (mut is_in_text_cell, mut is_in_row) = (false, false);
    loop {
        buffer.clear();
        reader.get_mut().set_limit(MAX_EVENT_BYTES);
        match reader.read_event_into(&mut buffer).map_err(io::Error::other)? {
            Event::Start(tag) => {
                match tag.local_name().into_inner() {
                    "c" => is_in_text_cell = tag.attributes_raw().contains("t=\"s\""),
                    "row" | "table-row" => is_in_row = true,
                    _ => {}
                }
                write_values(&tag, text)?;
            }
            Event::Empty(tag) => {
                write_values(&tag, text)?;
                if matches!(tag.local_name().into_inner(), "tab" | "br" | "cr" | "s" | "line-break") {
                    text.write_all(b" ")?;
                }
            }
            Event::End(tag) => match tag.local_name().into_inner() {
                // These only change the look of a text that goes on.
                "t" | "r" | "rPr" | "span" | "ins" | "hyperlink" | "solidFill" | "srgbClr" | "schemeClr" => {}
                "row" | "table-row" => {
                    is_in_row = false;
                    text.write_all(b"\n")?;
                }
                name => {
                    is_in_text_cell &= name != "c";
                    text.write_all(if name == "p" && !is_in_row { b"\n" } else { b"\t" })?;
                }
            },
            // The spaces and line breaks that indent the XML are no part of a text.
            Event::Text(content) if is_in_text_cell || content.contains('\n') && content.trim().is_empty() => {}
            Event::Text(content) => match content.parse::<f64>() {
                // Excel stores 0.0735 as 7.3499999999999996E-2.
                Ok(number) if content.contains("E-") => write!(text, "{number}")?,
                _ => text.write_all(content.as_bytes())?,
            },
            Event::CData(content) => text.write_all(content.as_bytes())?,
            Event::GeneralRef(reference) => {
                let character = reference.resolve_char_ref().ok().flatten();
                write!(text, "{}", character.unwrap_or('\''))?;
            }
            Event::Eof if reader.get_ref().limit() == 0 => return Err(io::ErrorKind::FileTooLarge.into()),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// An .ods file keeps a cell's exact value in an attribute, as Word does the date of a comment.
fn write_values(tag: &BytesStart, text: &mut impl Write) -> io::Result<()> {
    if !["value=", ":date=", "Date="].iter().any(|key| tag.attributes_raw().contains(key)) && tag.name().0 != "sheet" {
        return Ok(());
    }
    for attribute in tag.attributes().with_checks(false).flatten() {
        if matches!(attribute.key.local_name().into_inner(), "value" | "date-value" | "date" | "fullDate" | "name") {
            write!(text, "\t{}\t", attribute.value)?;
        }
    }
    Ok(())
}
