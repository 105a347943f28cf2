//! Adding up a model's errors, batch by batch.

use graphnets_blocks::ModelError;
use graphnets_data::{Answers, Example, best_class};
use graphnets_graph::{ByLevel, Graph, Level};
use graphnets_ops::read_back;

use crate::loss::{output_parts, part_loss};
use crate::{Metric, Scores, TrainError};

#[derive(Default)]
pub(crate) struct Tally {
    /// For each level, one for each of its targets.
    parts: [Vec<PartTally>; 3],
    graphs: usize,
    solved: usize,
    of_pairs: bool,
}

#[derive(Default)]
pub(crate) struct PartTally {
    rows: usize,
    loss: f64,
    /// `None` for regression.
    right: Option<usize>,
    /// With two classes: how far each row leans to the second, and whether that is its class.
    leanings: Vec<(f32, bool)>,
}

impl Tally {
    pub fn add(&mut self, output: &Graph, batch: &Example) -> Result<(), TrainError> {
        self.of_pairs = batch.pairs().is_some();
        let topology = batch.pairs().unwrap_or(batch.graph()).topology();
        let mut solved = vec![None; topology.graph_count()];
        for (level, target) in batch.targets().iter() {
            let tallies = &mut self.parts[level as usize];
            tallies.resize_with(tallies.len().max(target.parts().len()), PartTally::default);
            for ((logits, part), tally) in output_parts(output, level, target)?.zip(tallies) {
                let rows = part.known_rows().count();
                if rows == 0 {
                    continue;
                }
                let loss: Vec<f64> =
                    read_back(part_loss(logits.clone(), part)?).map_err(ModelError::from)?;
                tally.loss += loss[0] * rows as f64;
                if !tally.loss.is_finite() {
                    return Err(TrainError::ScoreNotFinite(level));
                }
                tally.rows += rows;
                let Answers::Classes { ref labels, count } = *part.answers() else { continue };
                let logits: Vec<f32> = read_back(logits).map_err(ModelError::from)?;
                for row in part.known_rows() {
                    let right = tally.count(&logits[row * count..][..count], labels[row]);
                    let graph = match level {
                        Level::Edges => topology.edge_graphs().ids()[row] as usize,
                        Level::Nodes => topology.node_graphs().ids()[row] as usize,
                        Level::Globals => row,
                    };
                    *solved[graph].get_or_insert(true) &= right;
                }
            }
        }
        self.graphs += solved.iter().flatten().count();
        self.solved += solved.iter().filter(|&&solved| solved == Some(true)).count();
        Ok(())
    }

    pub fn parts(&self, level: Level) -> &[PartTally] {
        &self.parts[level as usize]
    }

    pub fn scores(&self) -> Result<Scores, TrainError> {
        let level_loss = |parts: &Vec<PartTally>| {
            let losses: Vec<_> = parts.iter().filter_map(PartTally::loss).collect();
            (!losses.is_empty()).then(|| losses.iter().sum::<f64>() / losses.len() as f64)
        };
        let losses = self.parts.iter().filter_map(level_loss);
        Ok(Scores {
            loss: losses.reduce(|sum, loss| sum + loss).ok_or(TrainError::NoTargets)?,
            metrics: ByLevel::from_fn(|level| match self.parts(level) {
                [only] => self.of_pairs.then(|| only.auc()).flatten().or(only.metric()),
                _ => None,
            }),
            solved: (self.graphs > 0).then(|| self.solved as f64 / self.graphs as f64),
        })
    }
}

impl PartTally {
    /// Counts a row of classes, and says whether it is right.
    fn count(&mut self, logits: &[f32], label: usize) -> bool {
        let right = best_class(logits) == label;
        *self.right.get_or_insert(0) += usize::from(right);
        if let [first, second] = logits {
            self.leanings.push((second - first, label == 1));
        }
        right
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    fn loss(&self) -> Option<f64> {
        (self.rows > 0).then(|| self.loss / self.rows as f64)
    }

    /// The accuracy or the RMSE, unless there are no rows.
    pub fn metric(&self) -> Option<Metric> {
        let loss = self.loss()?;
        Some(
            self.right.map_or(Metric::Rmse(loss.sqrt()), |x| {
                Metric::Accuracy(x as f64 / self.rows as f64)
            }),
        )
    }

    /// If there are two classes, and rows of both.
    pub fn auc(&self) -> Option<Metric> {
        let mut leanings = self.leanings.clone();
        leanings.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (mut negatives, mut positives, mut in_order) = (0.0, 0.0, 0.0);
        for tied in leanings.chunk_by(|a, b| a.0 == b.0) {
            let yes = tied.iter().filter(|(_, positive)| *positive).count() as f64;
            let no = tied.len() as f64 - yes;
            in_order += yes * (negatives + no / 2.0);
            (negatives, positives) = (negatives + no, positives + yes);
        }
        (negatives * positives > 0.0).then(|| Metric::Auc(in_order / (negatives * positives)))
    }
}
