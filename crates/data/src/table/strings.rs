//! Many short texts without an allocation for each.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Texts end to end. Together they are no longer than the file that they come from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Strings {
    text: String,
    ends: Vec<u32>,
}

impl Strings {
    #[inline]
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
    }

    pub fn push_number(&mut self, mut number: u32) {
        let (mut digits, mut start) = ([b'0'; 10], 10);
        while start == 10 || number > 0 {
            start -= 1;
            digits[start] += (number % 10) as u8;
            number /= 10;
        }
        self.text.extend(digits[start..].iter().map(|&digit| char::from(digit)));
        self.ends.push(self.text.len() as u32);
    }

    pub fn append(&mut self, more: &Self) {
        let start = self.text.len() as u32;
        self.text.push_str(&more.text);
        self.ends.extend(more.ends.iter().map(|end| start + end));
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn has(&self, sign: char) -> bool {
        self.text.contains(sign)
    }

    #[inline]
    pub fn get(&self, place: usize) -> &str {
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[place] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|place| self.get(place))
    }
}

/// Numbers each different text, in the order in which they first come.
#[derive(Debug, Default)]
pub(crate) struct Dictionary {
    strings: Strings,
    /// Each text's hash and number. With the hash at hand, growing reads no text.
    table: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl Dictionary {
    #[inline]
    pub fn insert(&mut self, text: &str) -> u32 {
        let hash = self.hasher.hash_one(text) as u32;
        self.find_hashed(hash, text).unwrap_or_else(|| {
            let code = self.strings.len() as u32;
            self.strings.push(text);
            self.table.insert_unique(widened(hash), (hash, code), |&(hash, _)| widened(hash));
            code
        })
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        self.find_hashed(self.hasher.hash_one(text) as u32, text)
    }

    #[inline]
    fn find_hashed(&self, hash: u32, text: &str) -> Option<u32> {
        let is_it =
            |&(other, code): &(u32, u32)| other == hash && self.strings.get(code as usize) == text;
        self.table.find(widened(hash), is_it).map(|&(_, code)| code)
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
