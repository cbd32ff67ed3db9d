//! A browser forgets how each line of a file ended. This puts that back, so that a save changes only the edited lines.

use std::time::{Duration, Instant};

use similar::{Algorithm, capture_diff_slices_deadline};

/// After this long the comparison settles for a rougher answer.
const TIME_TO_COMPARE: Duration = Duration::from_secs(1);

/// `edited` ends its lines with LF alone. Each of them ends as the line of `original` does in whose place it stands.
pub fn as_in(original: &str, edited: &str) -> String {
    if original.replace("\r\n", "\n") == edited {
        return original.to_owned();
    }
    if !original.contains("\r\n") {
        return edited.to_owned();
    }
    let has_crlf: Vec<_> = original.match_indices('\n').map(|(end, _)| original[..end].ends_with('\r')).collect();
    let (old, new): (Vec<_>, Vec<_>) = (original.lines().collect(), edited.split('\n').collect());
    let mut text = String::new();
    for change in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + TIME_TO_COMPARE)) {
        for (offset, index) in change.new_range().enumerate() {
            let place = change.old_range().nth(offset).unwrap_or(change.old_range().end.saturating_sub(1));
            text.push_str(new[index]);
            if index + 1 < new.len() {
                text.push_str(if has_crlf[place.min(has_crlf.len() - 1)] { "\r\n" } else { "\n" });
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_untouched_text_comes_back_as_it_was() {
        let pieces = ["", "a", "\n", "\r\n"];
        for number in 0..pieces.len().pow(6) {
            let text: String = (0..6).map(|place| pieces[number / pieces.len().pow(place) % pieces.len()]).collect();
            assert_eq!(as_in(&text, &text.replace("\r\n", "\n")), text);
        }
    }

    #[test]
    fn a_changed_line_keeps_its_ending_and_a_new_one_follows_the_line_above() {
        assert_eq!(as_in("a\r\nb\nc\r\n", "a\nnew\nb\nC\nlast\n"), "a\r\nnew\r\nb\nC\r\nlast\r\n");
    }
}
