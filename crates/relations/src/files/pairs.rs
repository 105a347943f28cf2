//! Example pairs, questions and triples.

use std::collections::HashSet;
use std::path::Path;

use graphnets_data::{DataError, Table, is_among};

use super::{FeatureFiles, is_number, text_in};
use crate::{NamedPair, RelationError, Triples};

const FIRST: &[&str] =
    &["first", "a", "h", "head", "subject", "source", "entity1", "entity_1", "entity_a"];
const SECOND: &[&str] =
    &["second", "b", "t", "tail", "object", "target", "entity2", "entity_2", "entity_b"];
const WINNER: &[&str] = &["winner", "greater", "larger"];
const LOSER: &[&str] = &["loser", "lesser", "smaller"];
const RELATION: &[&str] = &["relation", "predicate", "r"];
const HOLDS: &[&str] = &["holds", "label"];

/// Reads a table of `first` and `second`, and optionally `relation`, and `holds` or `winner`. Without
/// a header, its columns are first and second, with a relation between them or a truth after them.
pub fn read_pairs(path: impl AsRef<Path>) -> Result<Vec<NamedPair>, DataError> {
    let table = Table::read(path.as_ref(), is_header)?;
    let Columns { ends, relation, holds, winner } = Columns::of(&table)?;
    let pair = |row| {
        let mut names = [text_in(&table, row, ends[0])?, text_in(&table, row, ends[1])?];
        match winner.map(|column| table.cell(row, column)) {
            Some(winner) if winner == names[1] => names.reverse(),
            Some(winner) if winner != names[0] => {
                return Err(
                    table.error_in(row, format!("the winner `{winner}` is not one of the pair"))
                );
            }
            _ => {}
        }
        let relation =
            relation.map(|column| text_in(&table, row, column).map(String::from)).transpose()?;
        let holds = holds.map_or("true", |column| table.cell(row, column));
        let unclear = || {
            table
                .error_in(row, format!("`{holds}` says neither 1, true or yes, nor 0, false or no"))
        };
        Ok(NamedPair {
            relation,
            holds: truth(holds).ok_or_else(unclear)?,
            ..NamedPair::new(names[0], names[1])
        })
    };
    let mut pairs = (0..table.rows()).map(pair).collect::<Result<Vec<_>, _>>()?;
    // `a,b` is a header, unless entities of those names come again.
    let is_letter = |name: &str| is_among(name, &["a", "b"]);
    if let [first, rest @ ..] = &pairs[..]
        && first.names().into_iter().all(is_letter)
        && !rest.is_empty()
        && !rest.iter().flat_map(NamedPair::names).any(|name| name.len() == 1)
    {
        pairs.remove(0);
    }
    Ok(pairs)
}

struct Columns {
    ends: [usize; 2],
    relation: Option<usize>,
    holds: Option<usize>,
    winner: Option<usize>,
}

impl Columns {
    fn of(table: &Table) -> Result<Self, DataError> {
        let (mut relation, mut holds, mut winner) =
            (table.find(RELATION), table.find(HOLDS), table.find(WINNER));
        let named = |[first, second]: [&[&str]; 2]| Some([table.find(first)?, table.find(second)?]);
        let ranked = named([WINNER, LOSER]).inspect(|_| winner = None);
        let unused = |x: &usize| {
            ![relation, holds, winner].contains(&Some(*x)) && !table.name(*x).is_empty()
        };
        let others: Vec<_> = (0..table.width()).filter(unused).collect();
        let cells = |column| (0..table.rows()).map(move |row| table.cell(row, column));
        let are_truths = |column| cells(column).all(|cell| truth(cell).is_some());
        let are_ends = |ends: [usize; 2], column| {
            cells(column)
                .enumerate()
                .all(|(row, cell)| ends.iter().any(|&end| table.cell(row, end) == cell))
        };
        let ends = match (ranked.or(named([FIRST, SECOND])), &others[..]) {
            (Some(ends), _) => {
                let may_be_outcome = |&&x: &&usize| {
                    ranked.is_none()
                        && !ends.contains(&x)
                        && (are_truths(x)
                            || are_ends(ends, x)
                            || cells(x).collect::<HashSet<_>>().len() == 2)
                };
                if let Some(&column) = others
                    .iter()
                    .find(may_be_outcome)
                    .filter(|_| holds.or(winner).is_none() && table.rows() > 2)
                {
                    let name = table.name(column);
                    return Err(table.error(format!("the column `{name}` may be the outcome; name it `holds`, `winner` or `relation`, or remove it")));
                }
                ends
            }
            (None, &[first, second]) => [first, second],
            (None, &[first, second, last])
                if table.width() == 3 && are_truths(last) && !cells(first).all(is_number) =>
            {
                holds = Some(last);
                [first, second]
            }
            (None, &[first, middle, second]) if table.width() == 3 => {
                relation = Some(middle);
                [first, second]
            }
            _ => return Err(table.error("needs columns named `first` and `second`")),
        };
        Ok(Self { ends, relation, holds, winner })
    }
}

fn truth(cell: &str) -> Option<bool> {
    match cell.parse::<f64>() {
        Ok(1.0) => Some(true),
        Ok(0.0 | -1.0) => Some(false),
        _ => is_among(cell, &["true", "yes", "false", "no"])
            .then(|| is_among(cell, &["true", "yes"])),
    }
}

fn is_header(cells: &[&str]) -> bool {
    let has = |names: &[&str]| cells.iter().any(|cell| is_among(cell, names));
    // Entities may well be called a and b.
    let lettered = cells.len() == 2 && cells.iter().all(|cell| cell.len() == 1);
    let names_outcome = has(&RELATION[..2]) || has(HOLDS) || has(&WINNER[..1]);
    (has(FIRST) && has(SECOND) && !lettered)
        || (has(WINNER) && has(LOSER))
        || (cells.len() > 2 && names_outcome)
}

impl Triples {
    /// Reads a folder of `train.txt`, `test.txt` and optionally `valid.txt`, or else one file of
    /// training triples. Each is as for [`read_pairs`].
    pub fn read(
        path: impl AsRef<Path>,
        features: Option<&FeatureFiles>,
    ) -> Result<Self, RelationError> {
        let path = path.as_ref();
        let optional = |path: &Path| if path.exists() { read_pairs(path) } else { Ok(Vec::new()) };
        let parts = match path.is_dir() {
            true => [
                read_pairs(path.join("train.txt"))?,
                optional(&path.join("valid.txt"))?,
                optional(&path.join("test.txt"))?,
            ],
            false => [read_pairs(path)?, Vec::new(), Vec::new()],
        };
        if let Some(pair) = parts.iter().flatten().find(|pair| !pair.holds) {
            let cause = format!(
                "says that {pair} is false, but triples are all true; give the file as pairs"
            );
            return Err(DataError::File { path: path.into(), cause }.into());
        }
        let names = parts.iter().flatten().flat_map(NamedPair::names);
        Self::new(
            features.map(|files| files.read(names)).transpose()?,
            parts.each_ref().map(Vec::as_slice),
        )
    }
}
