//! Telling ids and splits from the columns that describe something.

use crate::Subset;
use crate::table::{Column, Content, FEW};

/// The words of a name such as `node_id`, `Node Id` or `nodeId`, in lower case.
pub(super) fn words(column: &Column) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for sign in column.name.chars() {
        spaced.extend((after_lower && sign.is_uppercase()).then_some(' '));
        spaced.extend(sign.to_lowercase());
        after_lower = sign.is_lowercase();
    }
    spaced
        .split(|x: char| !x.is_alphanumeric())
        .filter(|x| !x.is_empty())
        .map(String::from)
        .collect()
}

/// Whether its cells say `train`, and `test` or `validation`.
pub(crate) fn names_subsets(column: &Column) -> bool {
    let cells = || column.distinct().iter().take(FEW);
    let names = |subset| cells().any(|cell| Subset::from_cell(cell) == Some(subset));
    names(Subset::Train) && (names(Subset::Test) || names(Subset::Validation))
}

/// The subset that a column such as `train_mask` or `is_test` marks.
pub(crate) fn masked_subset(column: &Column) -> Option<Subset> {
    match words(column).iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["is", subset] | [subset, "mask"] => Subset::from_cell(subset),
        _ => None,
    }
}

pub(crate) fn is_split(column: &Column) -> bool {
    let named = match &*words(column).join(" ") {
        "fold" | "cv fold" | "fold id" => {
            column.distinct().iter().all(|cell| cell.parse::<u32>().is_ok())
        }
        name => name == "split",
    };
    named || masked_subset(column).is_some() || names_subsets(column)
}

/// Ids and row numbers would leak the target of a file that is sorted by it.
pub(super) fn is_id(column: &Column) -> bool {
    let (words, distinct) = (words(column), column.distinct().len());
    let last_word = words.last().map_or("", String::as_str);
    let numbers = match column.content() {
        Ok(Content::Numbers(numbers)) => numbers,
        _ => {
            return matches!(last_word, "id" | "uuid")
                && (distinct == column.rows() || distinct > FEW);
        }
    };
    let known = || numbers.iter().copied().filter(|number| !number.is_nan());
    if known().any(|number| number.fract() != 0.0) {
        return false;
    }
    let filled = column.codes().iter().filter(|&&code| !numbers[code as usize].is_nan()).count();
    let unique = known().count() == filled && 2 * filled > column.rows();
    let span = known().fold(f64::MIN, f64::max) - known().fold(f64::MAX, f64::min);
    let counts = known().is_sorted() || span < 1.2 * filled as f64;
    let named = matches!(last_word, "index" | "idx" | "name" | "label")
        || (last_word.ends_with("id") && !matches!(last_word, "paid" | "bid"))
        || words.first().is_some_and(|word| word == "unnamed");
    (unique && named) || (distinct > FEW && (last_word == "id" || (unique && counts)))
}
