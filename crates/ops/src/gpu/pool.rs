//! Reductions over segments and over all rows, and the way back from them.

use super::formula::{Formula, Test, View};
use super::matrix::{Dims, Matrix};
use super::plan::Plan;
use super::program::{Fold, Over, Step, UNITS, Work};
use crate::tape::Value;
use crate::{Index, Reduction};

/// A GPU's division may be off in the last bit, and then equal rows would differ from their mean.
fn quotient(sum: Formula, count: Formula) -> Formula {
    let rough = sum.clone() / count.clone();
    let correction = (sum - rough.clone() * count.clone()) / count;
    // It is NaN, and so not equal to itself, if the sum is infinite.
    rough + correction.clone().choose((Test::Equal, correction.clone()), correction, 0.0)
}

impl Plan {
    /// Reduces the rows of each segment. Long segments take further phases, so `wait` before
    /// reading the result.
    pub fn pool(
        &mut self,
        (values, width): (impl Into<Formula>, usize),
        index: &Index,
        reduction: Reduction,
    ) -> Matrix {
        let (upload, first_phase, sizes) =
            (self.upload(index), self.phase, self.sizes(index, false));
        let (mut values, outcome) = (values.into(), Formula::Outcome);
        let result = match reduction {
            Reduction::Sum => outcome,
            Reduction::Mean => {
                sizes.clone().choose((Test::Equal, 0.0), 0.0, quotient(outcome, sizes))
            }
            Reduction::Max => sizes.choose((Test::Equal, 0.0), 0.0, outcome),
            Reduction::Min => {
                values = -values;
                sizes.choose((Test::Equal, 0.0), 0.0, -outcome)
            }
        };
        let lowest = matches!(reduction, Reduction::Max | Reduction::Min)
            .then(|| self.scalar(f32::NEG_INFINITY.to_bits() as usize));
        let mut folded = None;
        for (number, stage) in upload.stages.iter().enumerate() {
            let (matrix, out) = self.create([stage.results, width]);
            let order = self.list(&upload, if number == 0 { upload.order } else { 0 });
            let over = Over::Segment { offsets: self.list(&upload, stage.offsets), order };
            let of = std::mem::replace(&mut values, out.into());
            let fold = Work::Fold(Fold { of, over, lanes: if stage.long { 8 } else { 1 }, lowest });
            let last = number + 1 == upload.stages.len();
            let value = if last { result.clone() } else { Formula::Outcome };
            self.phase = first_phase + number;
            self.step(stage.results, Step::new(width, fold, out, value));
            folded = Some(matrix);
        }
        self.phase = first_phase;
        folded.expect("there is a stage")
    }

    /// The gradient of each row, from that of its segment's reduction. A maximum or a minimum must
    /// count its ties, so `wait` before using it.
    pub fn spread(
        &mut self,
        gradient: &Matrix,
        (index, reduction): (&Index, Reduction),
        [values, reduced]: [Option<View>; 2],
    ) -> Formula {
        let shares = self.gather(gradient, Some(index));
        match (reduction, values.zip(reduced)) {
            (Reduction::Sum, _) => shares.into(),
            (Reduction::Mean, _) => shares / self.sizes(index, true),
            (_, contest) => {
                let (values, reduced) = contest.expect("a maximum keeps its rows and its result");
                let best = (Test::Equal, reduced.picked_by(shares.picks));
                let wins = Formula::from(values).choose(best, 1.0, 0.0);
                let ties = self.pool((wins, gradient.width()), index, Reduction::Sum);
                let ties = self.gather(&ties, Some(index));
                Formula::from(values).choose(best, shares / ties, 0.0)
            }
        }
    }

    /// Sums `work` over each tile of the rows now, and over the tiles in the next phase. `value` is
    /// a formula of that total.
    pub fn total(
        &mut self,
        rows: usize,
        [height, width]: [usize; 2],
        work: Work,
        (out, value): (View, Formula),
    ) {
        // Each tile has a whole result of its own.
        const MOST_FLOATS: usize = 4 << 20;
        if height * width == 0 {
            return;
        }
        let most_tiles = (MOST_FLOATS / (height * width)).clamp(1, 256);
        let least_rows = if height * width == 1 { 16 * UNITS } else { 128 };
        let tile_rows = rows.div_ceil(most_tiles).next_multiple_of(32).max(least_rows);
        let tiles = rows.div_ceil(tile_rows);
        let (_, sums) = self.create([tiles, height * width]);
        self.job(rows, tile_rows, vec![Step::new(width, work, sums, Formula::Outcome)]);
        let over_tiles = Work::sum(sums, Over::Copies(self.scalar(tiles)), 8);
        self.phase += 1;
        self.step(height, Step::new(width, over_tiles, out, value));
        self.phase -= 1;
    }

    /// The sum of all rows, as a tensor of rank 1. `finish` is a formula of its outcome.
    pub fn column_sums(
        &mut self,
        values: Formula,
        [rows, width]: [usize; 2],
        finish: Formula,
    ) -> Matrix {
        let sums = Dims { flat: true, ..self.dims([1, width]) }.allocate();
        let (lanes, out) = (if width == 1 { UNITS } else { 8 }, self.read(&sums));
        self.total(rows, [1, width], Work::sum(values, Over::Tile, lanes), (out, finish));
        sums
    }
}
