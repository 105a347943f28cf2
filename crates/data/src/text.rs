//! The text of a file, gzipped or not.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use rayon::prelude::*;

use crate::DataError;

/// Places in a text have 32 bits.
const MOST_BYTES: u64 = u32::MAX as u64;
/// A gzipped file may unpack to this size, or else to `MOST_GROWTH` times its own.
const ALWAYS_UNPACKED: u64 = 128 << 20;
const MOST_GROWTH: u64 = 250;

/// Gives `read` the text of the file.
pub(crate) fn with_text<T>(
    path: &Path,
    read: impl FnOnce(&str) -> Result<T, DataError>,
) -> Result<T, DataError> {
    let bytes = read_bytes(path)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    check_size(path, text.len() as u64)?;
    let stray = if malformed { text.find('\u{fffd}') } else { memchr::memchr(0, text.as_bytes()) };
    match stray {
        Some(offset) => Err(DataError::Line {
            path: path.into(),
            line: Lines::new(&text).at(offset),
            cause: "this is not Unicode text; save the file as UTF-8".into(),
        }),
        None => read(&text),
    }
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, DataError> {
    let unreadable = |cause| DataError::Read { path: path.into(), cause };
    let size = path.metadata().map_err(unreadable)?.len();
    check_size(path, size)?;
    let bytes = read_in_pieces(path, size as usize).map_err(unreadable)?;
    if path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("gz")) {
        return Ok(bytes);
    }
    let most = (bytes.len() as u64 * MOST_GROWTH).clamp(ALWAYS_UNPACKED, MOST_BYTES);
    let mut unpacked = Vec::new();
    let read = MultiGzDecoder::new(&bytes[..]).take(most + 1).read_to_end(&mut unpacked);
    read.map_err(|cause| DataError::in_file(path, format!("is not a whole gzip file: {cause}")))?;
    if unpacked.len() as u64 > most {
        let cause = format!("unpacks to more than its limit of {} MiB; unzip it first", most >> 20);
        return Err(DataError::in_file(path, cause));
    }
    Ok(unpacked)
}

/// One thread would take as long to copy a large file as all threads take to parse it.
fn read_in_pieces(path: &Path, size: usize) -> std::io::Result<Vec<u8>> {
    const PIECE: usize = 4 << 20;
    if size <= PIECE {
        return std::fs::read(path);
    }
    let mut bytes = vec![0; size];
    bytes.par_chunks_mut(PIECE).enumerate().try_for_each(|(number, piece)| {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start((number * PIECE) as u64))?;
        file.read_exact(piece)
    })?;
    Ok(bytes)
}

fn check_size(path: &Path, bytes: u64) -> Result<(), DataError> {
    if bytes > MOST_BYTES {
        return Err(DataError::in_file(path, "is larger than the limit of 4 GiB"));
    }
    Ok(())
}

/// Turns places in a text into line numbers, quickly if they come in order.
pub(crate) struct Lines<'a> {
    text: &'a [u8],
    offset: usize,
    line: u64,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    pub fn at(&mut self, offset: usize) -> u64 {
        let offset = offset.min(self.text.len());
        if offset < self.offset {
            (self.offset, self.line) = (0, 1);
        }
        let passed = memchr::memchr2_iter(b'\n', b'\r', &self.text[self.offset..offset]);
        let is_break = |place: &usize| !self.text[self.offset + place..].starts_with(b"\r\n");
        self.line += passed.filter(is_break).count() as u64;
        self.offset = offset;
        self.line
    }
}

/// The start of a user's text, for a message.
pub(crate) fn excerpt(text: &str) -> String {
    const MOST_CHARACTERS: usize = 60;
    let shown = text.chars().take(MOST_CHARACTERS).map(|x| if x.is_control() { ' ' } else { x });
    shown.chain(text.chars().nth(MOST_CHARACTERS).map(|_| '…')).collect()
}
