//! From a path to numbered lines of words.

use super::error::{Fault, InputError};
use super::limits::MAX_BYTES;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::str::{FromStr, SplitWhitespace};

/// Opens a file, decompressing it if its extension says so.
pub(super) fn open(path: &Path) -> Result<Box<dyn Read>, Fault> {
    let file = File::open(path)?;
    check_limit("bytes", file.metadata()?.len(), MAX_BYTES as usize)?;
    Ok(decompressed(path, file))
}

/// The contents of a file of that name: one named `.gz`, `.bz2` or `.xz` is decompressed.
pub fn decompressed<'a>(path: &Path, file: impl Read + 'a) -> Box<dyn Read + 'a> {
    let file = BufReader::new(file);
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("gz") => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        Some("bz2") => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
        Some("xz") => Box::new(lzma_rust2::XzReader::new(file, true)),
        _ => Box::new(file),
    }
}

/// The whole text in lower case. Comments may be in any encoding.
pub(super) fn text(source: impl Read) -> Result<String, Fault> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    check_limit("or more bytes", bytes.len() as u64, MAX_BYTES as usize)?;
    if bytes.contains(&0) {
        return Err(Fault::NotText);
    }
    bytes.make_ascii_lowercase();
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn check_limit(what: &'static str, found: u64, limit: usize) -> Result<usize, Fault> {
    let limit = limit as u64;
    if found > limit { Err(Fault::TooLarge { what, found, limit }) } else { Ok(found as usize) }
}

/// Turns a number from 1 to `limit` into an index from 0.
pub(super) fn index(what: &'static str, found: u64, limit: usize) -> Result<usize, Fault> {
    match (1..=limit as u64).contains(&found) {
        true => Ok(found as usize - 1),
        false => Err(Fault::OutOfRange { what, found, limit }),
    }
}

/// The lines that are not blank. LF, CRLF and CR all end one.
pub(super) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    let numbered = lines.zip(1..).map(|(line, number)| Line { number, words: line.split_whitespace() });
    numbered.filter(|line| line.peek().is_some())
}

/// The unread words of a line.
#[derive(Clone)]
pub(super) struct Line<'a> {
    pub number: usize,
    words: SplitWhitespace<'a>,
}

impl<'a> Line<'a> {
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.words.clone()
    }

    pub fn peek(&self) -> Option<&'a str> {
        self.words().next()
    }

    pub fn next_word(&mut self) -> Option<&'a str> {
        self.words.next()
    }

    /// Whether the next word starts as a number does.
    pub fn is_at_number(&self) -> bool {
        let unsigned = self.peek().unwrap_or_default().trim_start_matches(['+', '-', '.']);
        unsigned.starts_with(|first: char| first.is_ascii_digit())
    }

    /// Reads `words` if the line goes on with them.
    pub fn eat(&mut self, words: &[&str]) -> bool {
        let mut rest = self.words.clone();
        let matches = words.iter().all(|&word| rest.next() == Some(word));
        if matches {
            self.words = rest;
        }
        matches
    }

    pub fn parse<T: FromStr>(&mut self, expected: &'static str) -> Result<T, InputError> {
        self.parse_with(expected, |word| word.parse().ok())
    }

    pub fn parse_with<T>(
        &mut self,
        expected: &'static str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T, InputError> {
        let word = self.next_word();
        word.and_then(parse).ok_or_else(|| self.unexpected(expected, word))
    }

    pub fn index(&mut self, what: &'static str, limit: usize) -> Result<usize, InputError> {
        index(what, self.parse("a positive integer")?, limit).map_err(|fault| fault.at(self.number))
    }

    pub fn size(&mut self, what: &'static str, limit: usize) -> Result<usize, InputError> {
        check_limit(what, self.parse("a count")?, limit).map_err(|fault| fault.at(self.number))
    }

    pub fn end(&self) -> Result<(), InputError> {
        self.peek().map_or(Ok(()), |word| Err(self.unexpected("the end of the line", Some(word))))
    }

    pub fn unexpected(&self, expected: &'static str, word: Option<&str>) -> InputError {
        let quote = |word: &str| format!("{:?}", word.chars().take(40).collect::<String>());
        Fault::Unexpected { expected, found: word.map_or("the end of the line".into(), quote) }
            .at(self.number)
    }
}
