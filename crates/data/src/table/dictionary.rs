//! Numbering texts.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::strings::{Strings, whole_number};

/// The number of a text that a [`Dictionary`] lacks.
pub(crate) const ABSENT: u32 = u32::MAX;
const BATCH: usize = 128;

/// Numbers each different text, in the order in which they first come.
#[derive(Debug, Default)]
pub(crate) struct Dictionary {
    strings: Strings,
    /// Each text's hash and number. With the hash at hand, growing reads no text.
    table: HashTable<(u32, u32)>,
    hasher: RandomState,
    /// The numbers of the texts `0`, `1` and so on, which need no hash.
    small: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Key {
    Small(u32),
    Hash(u32),
}

struct Lookup<'a> {
    text: &'a str,
    key: Key,
    code: u32,
}

impl Dictionary {
    /// For about this many ids, which are often the numbers up to their count.
    pub fn for_ids(count: usize) -> Self {
        Self { small: vec![ABSENT; 2 * count], ..Self::default() }
    }

    pub fn insert(&mut self, text: &str) -> u32 {
        self.insert_by(self.key(text), text)
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        self.find_by(self.key(text), text)
    }

    /// The number of each text.
    pub fn insert_all<'a>(&mut self, mut texts: impl Iterator<Item = &'a str>) -> Vec<u32> {
        let (mut codes, mut batch) = (Vec::with_capacity(texts.size_hint().0), Vec::new());
        while self.next_batch(&mut texts, &mut batch) {
            codes.extend(batch.iter().map(|&Lookup { text, key, code }| match code {
                ABSENT => self.insert_by(key, text),
                code => code,
            }));
        }
        codes
    }

    /// The number of each text, or [`ABSENT`].
    pub fn find_all<'a>(&self, mut texts: impl Iterator<Item = &'a str>) -> Vec<u32> {
        let (mut codes, mut batch) = (Vec::with_capacity(texts.size_hint().0), Vec::new());
        while self.next_batch(&mut texts, &mut batch) {
            codes.extend(batch.iter().map(|&Lookup { text, key, code }| match code {
                ABSENT => self.find_by(key, text).unwrap_or(ABSENT),
                code => code,
            }));
        }
        codes
    }

    /// Finds most of the next texts. A lookup waits for memory several times, so each of its stages
    /// is a loop of its own, in which the waits of many texts overlap.
    fn next_batch<'a>(
        &self,
        texts: impl Iterator<Item = &'a str>,
        batch: &mut Vec<Lookup<'a>>,
    ) -> bool {
        batch.clear();
        batch.extend(texts.take(BATCH).map(|text| Lookup {
            text,
            key: self.key(text),
            code: ABSENT,
        }));
        for lookup in batch.iter_mut() {
            lookup.code = self.first_with(lookup.key, |_| true).unwrap_or(ABSENT);
        }
        let mut rivals = [None; BATCH];
        for (rival, &Lookup { key, code, .. }) in rivals.iter_mut().zip(&*batch) {
            *rival = (matches!(key, Key::Hash(_)) && code != ABSENT)
                .then(|| self.strings.get(code as usize));
        }
        for (lookup, rival) in batch.iter_mut().zip(rivals) {
            if rival.is_some_and(|rival| rival != lookup.text) {
                lookup.code = ABSENT;
            }
        }
        !batch.is_empty()
    }

    #[inline]
    fn key(&self, text: &str) -> Key {
        let small = whole_number(text).filter(|&number| (number as usize) < self.small.len());
        small.map_or_else(|| Key::Hash(self.hasher.hash_one(text) as u32), Key::Small)
    }

    #[inline]
    fn insert_by(&mut self, key: Key, text: &str) -> u32 {
        self.find_by(key, text).unwrap_or_else(|| {
            let code = self.strings.len() as u32;
            self.strings.push(text);
            match key {
                Key::Small(number) => self.small[number as usize] = code,
                Key::Hash(hash) => {
                    _ = self.table.insert_unique(widened(hash), (hash, code), |x| widened(x.0))
                }
            }
            code
        })
    }

    #[inline]
    fn find_by(&self, key: Key, text: &str) -> Option<u32> {
        self.first_with(key, |code| self.strings.get(code as usize) == text)
    }

    #[inline]
    fn first_with(&self, key: Key, is_it: impl Fn(u32) -> bool) -> Option<u32> {
        match key {
            Key::Small(number) => Some(self.small[number as usize]).filter(|&code| code != ABSENT),
            Key::Hash(hash) => {
                self.table.find(widened(hash), |x| x.0 == hash && is_it(x.1)).map(|x| x.1)
            }
        }
    }

    pub fn strings(&self) -> &Strings {
        &self.strings
    }

    pub fn into_strings(self) -> Strings {
        self.strings
    }
}

/// The table reads both ends of a hash.
#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Among this many texts, some share a hash of 32 bits.
    #[test]
    fn texts_keep_the_numbers_of_their_first_places() {
        let texts: Vec<_> = (0..200_000).flat_map(|x| [format!("{x}"), format!("0{x}")]).collect();
        let (mut names, texts) = (Dictionary::for_ids(1000), texts.iter().map(String::as_str));
        let twice = names.insert_all(texts.clone().flat_map(|text| [text; 2]));
        assert!(twice.into_iter().eq((0..400_000).flat_map(|code| [code; 2])));
        assert!(names.find_all(texts.chain(["x"])).into_iter().eq((0..400_000).chain([ABSENT])));
    }
}
