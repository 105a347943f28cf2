//! What a model should give for the rows of one level.

use graphnets_graph::Level;

use crate::DataError;

/// The right answer for each row.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Answers {
    /// One class for each row. The model gives one logit for each class.
    Classes {
        /// The class of each row.
        labels: Vec<usize>,
        /// The number of classes.
        count: usize,
    },
    /// Numbers, which the model gives as they are.
    Values {
        /// Row after row.
        values: Vec<f32>,
        /// The numbers in a row.
        width: usize,
    },
    /// Several targets, each with its own mask. The model gives their columns side by side.
    Several(Vec<Target>),
}

/// Answers for the edges, nodes or graphs of an example, and which of them count.
#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    answers: Answers,
    mask: Vec<bool>,
}

impl Target {
    /// For classification: each row's class, from 0 to `count` − 1.
    pub fn classes(labels: impl IntoIterator<Item = usize>, count: usize) -> Self {
        Answers::Classes { labels: labels.into_iter().collect(), count }.into()
    }

    /// For regression: `width` numbers for each row, one row after another.
    pub fn values(values: impl IntoIterator<Item = f32>, width: usize) -> Self {
        Answers::Values { values: values.into_iter().collect(), width }.into()
    }

    /// For regression: the numbers of each row.
    pub fn rows<const WIDTH: usize>(rows: impl IntoIterator<Item = [f32; WIDTH]>) -> Self {
        Self::values(rows.into_iter().flatten(), WIDTH)
    }

    /// Targets for the same rows, of any kinds. Each counts equally in the loss, and a row counts
    /// for those that do not mask it.
    pub fn several(targets: impl IntoIterator<Item = Self>) -> Self {
        let mut parts: Vec<_> = targets.into_iter().flat_map(|x| x.parts().to_vec()).collect();
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let rows = parts.first().map_or(0, |first| first.mask.len());
        let mask =
            (0..rows).map(|row| parts.iter().any(|x| x.mask.get(row) == Some(&true))).collect();
        Self { answers: Answers::Several(parts), mask }
    }

    /// The targets that it is made of, or itself.
    pub fn parts(&self) -> &[Self] {
        match &self.answers {
            Answers::Several(parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    /// The same for only these rows.
    ///
    /// # Panics
    /// If one is not there.
    pub fn picked(&self, rows: &[usize]) -> Self {
        let mask = rows.iter().map(|&row| self.mask[row]).collect();
        let answers = match *self.answers() {
            Answers::Classes { ref labels, count } => {
                Answers::Classes { labels: rows.iter().map(|&row| labels[row]).collect(), count }
            }
            Answers::Values { ref values, width } => {
                let values = rows.iter().flat_map(|row| &values[row * width..][..width]);
                Answers::Values { values: values.copied().collect(), width }
            }
            Answers::Several(ref parts) => {
                Answers::Several(parts.iter().map(|x| x.picked(rows)).collect())
            }
        };
        Self { answers, mask }
    }

    /// Counts only the rows that are `true`, in the loss and in the scores. The others may hold
    /// anything, NaN included.
    pub fn with_mask(mut self, mask: impl IntoIterator<Item = bool>) -> Self {
        self.mask = mask.into_iter().collect();
        if let Answers::Several(parts) = &mut self.answers {
            for (row, counts) in self.mask.iter_mut().enumerate() {
                let masks = parts.iter_mut().filter_map(|part| part.mask.get_mut(row));
                *counts = masks.fold(false, |any, own| {
                    *own &= *counts;
                    any | *own
                });
            }
        }
        self
    }

    /// The answers of all rows.
    pub fn answers(&self) -> &Answers {
        &self.answers
    }

    /// For each row, whether it counts.
    pub fn mask(&self) -> &[bool] {
        &self.mask
    }

    /// The rows that count.
    pub fn known_rows(&self) -> impl Iterator<Item = usize> + '_ {
        self.mask.iter().enumerate().filter_map(|(row, &known)| known.then_some(row))
    }

    /// The number of columns that a model must give.
    pub fn width(&self) -> usize {
        match self.answers {
            Answers::Classes { count: width, .. } | Answers::Values { width, .. } => width,
            Answers::Several(ref parts) => parts.iter().map(Self::width).sum(),
        }
    }

    pub(crate) fn check(&self, level: Level, expected: usize) -> Result<(), DataError> {
        let rows =
            [self.answers.rows(), self.mask.len()].into_iter().find(|&rows| rows != expected);
        if let Some(rows) = rows {
            return Err(DataError::TargetRows { level, rows, expected });
        }
        if let Answers::Several(parts) = &self.answers {
            return parts.iter().try_for_each(|part| part.check(level, expected));
        }
        if let Answers::Values { ref values, width } = self.answers
            && (width == 0 || values.len() != expected * width)
        {
            let cause = format!("does not have {width} numbers, or the width is 0");
            return Err(DataError::BadAnswer { level, row: expected.saturating_sub(1), cause });
        }
        let fault = |row: usize| match self.answers {
            Answers::Classes { count: ..2, .. } => Some("needs 2 classes or more".to_owned()),
            Answers::Classes { ref labels, count } => (labels[row] >= count)
                .then(|| format!("has the class {}, but classes are below {count}", labels[row])),
            Answers::Values { ref values, width } => {
                let finite = values[row * width..][..width].iter().all(|value| value.is_finite());
                (!finite).then(|| "is not finite; mask it if it is unknown".to_owned())
            }
            Answers::Several(_) => None,
        };
        match self.known_rows().find_map(|row| Some((row, fault(row)?))) {
            Some((row, cause)) => Err(DataError::BadAnswer { level, row, cause }),
            None => Ok(()),
        }
    }

    /// Appends the rows of `more`, and says whether it is of the same kind and width.
    pub(crate) fn append(&mut self, more: &Self) -> bool {
        match (&mut self.answers, &more.answers) {
            (Answers::Classes { labels, .. }, Answers::Classes { labels: more, .. }) => {
                labels.extend(more)
            }
            (Answers::Values { values, .. }, Answers::Values { values: more, .. }) => {
                values.extend(more)
            }
            (Answers::Several(parts), Answers::Several(more)) if parts.len() == more.len() => {
                if !parts.iter_mut().zip(more).all(|(part, more)| part.append(more)) {
                    return false;
                }
            }
            _ => return false,
        }
        self.mask.extend(&more.mask);
        self.width() == more.width()
    }
}

impl Answers {
    fn rows(&self) -> usize {
        match self {
            Self::Classes { labels, .. } => labels.len(),
            Self::Values { values, width } => values.len().div_ceil((*width).max(1)),
            Self::Several(parts) => parts.first().map_or(0, |first| first.mask.len()),
        }
    }
}

impl From<Answers> for Target {
    fn from(answers: Answers) -> Self {
        match answers {
            Answers::Several(parts) => Self::several(parts),
            answers => Self { mask: vec![true; answers.rows()], answers },
        }
    }
}

/// The place of the largest logit, and of the first if several tie.
pub fn best_class(logits: &[impl PartialOrd]) -> usize {
    (0..logits.len()).fold(0, |best, class| if logits[class] > logits[best] { class } else { best })
}
