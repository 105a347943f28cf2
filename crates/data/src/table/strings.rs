//! Many short texts without an allocation for each.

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
        self.push(str::from_utf8(&digits[start..]).expect("digits are text"));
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
        memchr::memmem::find(self.text.as_bytes(), sign.encode_utf8(&mut [0; 4]).as_bytes())
            .is_some()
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

/// The number in a text that is its shortest spelling.
#[inline]
pub(super) fn whole_number(cell: &str) -> Option<u32> {
    const EACH: u64 = u64::MAX / 255;
    let digits = cell.as_bytes();
    if !(1..=10).contains(&digits.len()) || (digits[0] == b'0' && digits.len() > 1) {
        return None;
    }
    let (4..=8, Some(&head), Some(&tail)) =
        (digits.len(), digits.first_chunk(), digits.last_chunk())
    else {
        let append = |number: u64, digit: &u8| {
            digit.is_ascii_digit().then(|| 10 * number + u64::from(digit & 15))
        };
        return digits.iter().try_fold(0, append)?.try_into().ok();
    };
    // All digits at once, in one word with zeros in front. The two halves may overlap.
    let [head, tail] = [head, tail].map(|half| u64::from(u32::from_le_bytes(half) ^ 0x3030_3030));
    let word = head << (64 - 8 * digits.len()) | tail << 32;
    let twos = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    let all_digits = (word.wrapping_add(118 * EACH) | word) & (128 * EACH) == 0;
    all_digits.then_some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_number_is_what_prints_as_the_same_text() {
        let digits = "42949672961";
        for (length, place) in (1..=digits.len()).flat_map(|x| (0..x).map(move |place| (x, place)))
        {
            for sign in (0..=255).map(char::from) {
                let cell = format!("{}{sign}{}", &digits[..place], &digits[place + 1..length]);
                let expected = cell.parse::<u32>().ok().filter(|number| number.to_string() == cell);
                assert_eq!(whole_number(&cell), expected, "{cell}");
            }
        }
    }
}
