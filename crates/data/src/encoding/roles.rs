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

pub(super) fn is_split(column: &Column) -> bool {
    let words = words(column);
    let named = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["fold"] | ["cv", "fold"] | ["fold", "id"] => {
            column.distinct().iter().all(|cell| cell.parse::<u32>().is_ok())
        }
        ["is", subset] | [subset, "mask"] => Subset::from_cell(subset).is_some(),
        ref words => words == ["split"],
    };
    named || names_subsets(column)
}

/// Ids and row numbers would leak the target of a file that is sorted by it.
pub(super) fn is_id(column: &Column) -> bool {
    let (words, distinct) = (words(column), column.distinct().len());
    let last_word = words.last().map_or("", String::as_str);
    let unique = distinct == column.rows();
    let numbers = match column.content() {
        Ok(Content::Numbers(numbers)) => numbers,
        _ => return matches!(last_word, "id" | "uuid") && (unique || distinct > FEW),
    };
    if numbers.iter().any(|number| number.fract() != 0.0 && !number.is_nan()) {
        return false;
    }
    let in_order = numbers.is_sorted() || numbers.iter().rev().is_sorted();
    let named = matches!(last_word, "id" | "index" | "idx" | "name" | "label")
        || words.first().is_some_and(|word| word == "unnamed");
    (unique && named) || (distinct > FEW && (last_word == "id" || (unique && in_order)))
}
