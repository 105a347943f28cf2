//! The text that word2vec and GloVe write: a word and its numbers on each line.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use graphnets_data::DataError;

use super::features::alike;
use crate::Entities;

/// The width of the vectors and the file, if its first line is a word and numbers between spaces.
pub(super) fn vector_lines(path: &Path) -> Result<Option<(Size, BufReader<File>)>, DataError> {
    if path
        .extension()
        .is_some_and(|x| x.eq_ignore_ascii_case("csv") || x.eq_ignore_ascii_case("tsv"))
    {
        return Ok(None);
    }
    let open = || File::open(path).map(|file| BufReader::with_capacity(1 << 20, file));
    let mut lines = open().map_err(unreadable(path))?.lines();
    let first = lines.find(|line| !line.as_ref().is_ok_and(|x| trimmed(x).is_empty())).transpose();
    let first = first.map_err(unreadable(path))?.unwrap_or_default();
    let words: Vec<_> = trimmed(&first).split_ascii_whitespace().collect();
    if words.len() < 2
        || first.contains('\t') && !first.contains(' ')
        || words[1..].iter().any(|x| x.parse::<f64>().is_err())
    {
        return Ok(None);
    }
    let size = match words.iter().map(|word| word.parse()).collect::<Vec<_>>()[..] {
        [Ok(count), Ok(width)] => Size { width, count: Some(count) },
        _ => Size { width: words.len() - 1, count: None },
    };
    Ok(Some((size, open().map_err(unreadable(path))?)))
}

#[derive(Clone, Copy)]
pub(super) struct Size {
    width: usize,
    /// word2vec states it in a line of its own.
    count: Option<usize>,
}

pub(super) fn read_vectors(
    path: &Path,
    Size { width, count }: Size,
    file: BufReader<File>,
    wanted: &HashSet<&str>,
    all: &mut Option<Entities>,
) -> Result<(), DataError> {
    const WIDEST: usize = 1 << 20;
    let whole_file = |cause| DataError::File { path: path.into(), cause };
    if !(1..=WIDEST).contains(&width) {
        return Err(whole_file(format!("says that its vectors have {width} numbers")));
    }
    let entities = alike(all, path, (1..=width).map(|number| number.to_string()).collect())?;
    let first_words: HashSet<_> =
        wanted.iter().filter_map(|name| name.split_ascii_whitespace().next()).collect();
    let mut found = 0;
    for (line, text) in (1..).zip(file.split(b'\n')) {
        // word2vec cuts long words in the middle of a character.
        let bytes = text.map_err(unreadable(path))?;
        let text = String::from_utf8_lossy(&bytes);
        let Some(first_word) = trimmed(&text).split_ascii_whitespace().next() else { continue };
        found += 1;
        if !first_words.contains(first_word) || (found == 1 && count.is_some()) {
            continue;
        }
        let fault = |cause| DataError::Line { path: path.into(), line, cause };
        let words: Vec<_> = trimmed(&text).split_ascii_whitespace().collect();
        // A name may hold spaces, but then does not end in a fraction.
        let (name, numbers) = words.split_at(words.len().saturating_sub(width).max(1));
        if numbers.len() < width
            || name[1..].iter().any(|x| x.contains('.') && x.parse::<f64>().is_ok())
        {
            return Err(fault(format!(
                "`{first_word}` has {} numbers instead of {width}",
                words.len() - 1
            )));
        }
        if let Some(&name) = wanted.get(name.join(" ").as_str()) {
            let number = |x: &&str| x.parse().map_err(|_| fault(format!("`{x}` is not a number")));
            let vector = numbers.iter().map(number).collect::<Result<_, _>>()?;
            entities.add(name, vector).map_err(|cause| fault(cause.to_string()))?;
        }
    }
    match count {
        Some(count) if count != found - 1 => {
            Err(whole_file(format!("says that it has {count} vectors, but has {}", found - 1)))
        }
        _ => Ok(()),
    }
}

fn trimmed(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim_ascii()
}

fn unreadable(path: &Path) -> impl Fn(std::io::Error) -> DataError {
    |cause| DataError::Read { path: path.into(), cause }
}
