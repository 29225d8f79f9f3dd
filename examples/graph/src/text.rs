//! From a file's bytes to numbered lines of fields, however an editor or a spreadsheet saved it.

use crate::error::Problem;

/// Bytes that are not UTF-8 are replaced: in a sound file they occur only in comments and names.
pub(crate) fn decode(bytes: Vec<u8>) -> Result<String, Problem> {
    let text = match bytes.as_slice() {
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            return Err("this is a compressed file or a workbook; unpack it or save it as CSV".into());
        }
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    };
    if text.contains('\0') {
        return Err("this is not a text file; save the graph as UTF-8 text".into());
    }
    Ok(text)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = Vec::from_iter(bytes.as_chunks().0.iter().map(|&pair| unit(pair)));
    String::from_utf16_lossy(&units)
}

#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    number: usize,
    pub(crate) text: &'a str,
}

/// Every line, whether it ends in LF, CRLF or CR.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let texts = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'));
    texts.zip(1..).map(|(text, number)| Line { number, text: text.trim_matches(is_padding) })
}

/// The lines that hold fields, without their comments.
pub(crate) fn rows(text: &str) -> impl Iterator<Item = Line<'_>> {
    let rows = lines(text).map(|line| {
        let end = line.text.find(['#', '%']).unwrap_or(line.text.len());
        Line { text: &line.text[..end], ..line }
    });
    rows.filter(|row| row.text.chars().any(|c| !is_wrapping(c) && !is_delimiter(c)))
}

/// White space, a byte-order mark or an end-of-file mark.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}')
}

pub(crate) fn is_wrapping(c: char) -> bool {
    is_padding(c) || matches!(c, '"' | '\'')
}

pub(crate) fn is_delimiter(c: char) -> bool {
    matches!(c, ',' | ';' | '|')
}

impl<'a> Line<'a> {
    pub(crate) fn problem(&self, cause: impl Into<String>) -> Problem {
        Problem { line: Some(self.number), cause: cause.into() }
    }

    /// The delimiter that follows the first field, or none for white space. A later comma in a
    /// line that starts otherwise is a decimal comma.
    pub(crate) fn delimiter(&self) -> Option<char> {
        let rest = self.text.trim_start_matches(|c| !is_padding(c) && !is_delimiter(c));
        rest.trim_start().chars().next().filter(|&c| is_delimiter(c))
    }

    /// The fields of a row of numbers.
    pub(crate) fn fields(&self) -> Vec<&'a str> {
        self.split(self.delimiter())
    }

    /// The fields, without quotes and without the empty columns that spreadsheets add on the right.
    pub(crate) fn split(&self, delimiter: Option<char>) -> Vec<&'a str> {
        let text = self.text.trim_end_matches(|c| is_wrapping(c) || is_delimiter(c));
        let unwrap = |field: &'a str| field.trim_matches(is_wrapping);
        match delimiter {
            Some(delimiter) => text.split(delimiter).map(unwrap).collect(),
            None => text.split_whitespace().map(unwrap).collect(),
        }
    }
}
