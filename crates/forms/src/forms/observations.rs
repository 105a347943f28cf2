//! Data of one kind, ready to be scored against graphs.

use faer::{Mat, MatRef};

use super::gaussian::{Gaussian, Scatter};
use super::prior::Prior;
use super::relational::{Relational, Ties};
use super::search::{Distances, Likelihood};
use super::{ClusterGraph, Fit, Form, Hypothesis};
use crate::measurements::STANDARDISED;
use crate::moments::{mean, mean_and_spread, rows};
use crate::{Measurements, StructureError};

const ENTITIES: [usize; 2] = [2, 200];
/// Kemp and Tenenbaum's choice.
const FEATURES_OF_SIMILARITIES: f64 = 1000.0;

/// Features, similarities or a relation, for 2 to 200 entities. Any cell may be missing.
#[derive(Debug, Clone)]
pub struct Observations {
    pub(super) table: Measurements,
    model: Model,
    pub(super) distances: Distances,
    pub(super) warnings: Vec<String>,
}

#[derive(Debug, Clone)]
enum Model {
    Gaussian(Scatter),
    Relational(Ties),
}

impl Observations {
    /// A row of features for each entity. If their scales differ widely, each is standardised.
    pub fn features(table: &Measurements) -> Result<Self, StructureError> {
        check_size(table)?;
        table.check_rows()?;
        let (table, mut warnings) = (table.as_numbers(), Vec::new());
        let standardised = table.standardised_if_unequal();
        let cells = standardised.as_ref().unwrap_or(&table).cells();
        let squares = mean_squared_differences(cells);
        check_variety(&squares)?;
        let scatter = if standardised.is_some() || has_far_levels(cells) {
            let centred = "the columns lie at very different levels, so each was centred";
            warnings.push(if standardised.is_some() { STANDARDISED } else { centred }.into());
            Scatter::of_features(levelled(cells).as_ref(), &squares).halved()
        } else {
            Scatter::of_features(cells, &squares)
        };
        Ok(Self::new(&table, Model::Gaussian(scatter), Distances::new(squares, None), warnings))
    }

    /// A square table that is largest on its diagonal, at about 1. It stands for the covariance of
    /// 1,000 features.
    pub fn similarities(table: &Measurements) -> Result<Self, StructureError> {
        check_size(table)?;
        let (table, mut warnings) = (table.squared()?, Vec::new());
        let matrix = super::similarity::completed(&table, &mut warnings)?;
        let size = matrix.nrows();
        let apart = |a, b| f64::max(matrix[(a, a)] + matrix[(b, b)] - 2.0 * matrix[(a, b)], 0.0);
        let squares = Mat::from_fn(size, size, apart);
        check_variety(&squares)?;
        let scatter = Scatter::of_similarities(matrix.as_ref(), FEATURES_OF_SIMILARITIES, &squares);
        Ok(Self::new(&table, Model::Gaussian(scatter), Distances::new(squares, None), warnings))
    }

    /// A square table of 0 and 1, or of counts, in which the row acts on the column. Its diagonal
    /// is not read.
    pub fn relation(table: &Measurements) -> Result<Self, StructureError> {
        check_size(table)?;
        let table = table.squared()?;
        table.check_counts()?;
        let (cells, size) = (table.cells(), table.entities().len());
        // Roots give counts about one variance.
        let root = |a, b| if a == b { f64::NAN } else { cells[(a, b)].sqrt() };
        let profiles =
            Mat::from_fn(
                size,
                2 * size,
                |a, b| if b < size { root(a, b) } else { root(b - size, a) },
            );
        if !profiles.col_iter().any(|column| column.iter().any(|&cell| cell > 0.0)) {
            return Err(StructureError::Unsuitable(
                "the relation holds for no two entities".into(),
            ));
        }
        let weakness =
            Mat::from_fn(size, size, |a, b| -(root(a, b).max(0.0) + root(b, a).max(0.0)));
        let distances = Distances::new(mean_squared_differences(profiles.as_ref()), Some(weakness));
        Ok(Self::new(&table, Model::Relational(Ties::new(cells)), distances, Vec::new()))
    }

    /// For complete features that are on the scale of the prior already.
    pub(crate) fn of_draws(table: &Measurements) -> Self {
        let (cells, squares) = (table.cells(), mean_squared_differences(table.cells()));
        let count = cells.ncols() as f64;
        let scatter =
            Scatter::of_similarities((cells * cells.transpose() / count).as_ref(), count, &squares);
        Self::new(table, Model::Gaussian(scatter), Distances::new(squares, None), Vec::new())
    }

    fn new(
        table: &Measurements,
        model: Model,
        distances: Distances,
        warnings: Vec<String>,
    ) -> Self {
        Self { table: table.clone(), model, distances, warnings }
    }

    /// The names of the entities.
    pub fn entities(&self) -> &[String] {
        self.table.entities()
    }

    /// The number of features that the data counts as. A relation has none.
    pub fn feature_count(&self) -> Option<f64> {
        if let Model::Gaussian(scatter) = &self.model { Some(scatter.features) } else { None }
    }

    /// The same covariances, as if they came from so many features. Fewer favour simpler forms.
    pub fn with_feature_count(&self, count: usize) -> Result<Self, StructureError> {
        StructureError::check_size("the model of forms", "features", [1, 1_000_000], count)?;
        let Model::Gaussian(scatter) = &self.model else {
            return Err(StructureError::Setting("a relation has no number of features".into()));
        };
        Ok(Self { model: Model::Gaussian(scatter.weighing(count as f64)), ..self.clone() })
    }

    /// ln P(data | graph) + ln P(graph | form), at the graph's own lengths.
    pub fn score(
        &self,
        hypothesis: Hypothesis,
        graph: &ClusterGraph,
    ) -> Result<f64, StructureError> {
        Ok(self.prior(hypothesis, graph)? + self.evidence(hypothesis, graph))
    }

    /// The same graph with its best lengths, to set a structure of your own beside those found.
    pub fn fit(&self, hypothesis: Hypothesis, graph: &ClusterGraph) -> Result<Fit, StructureError> {
        let (prior, mut graph) = (self.prior(hypothesis, graph)?, graph.clone());
        if let Model::Gaussian(scatter) = &self.model {
            Gaussian::new(scatter).fit_lengths(&mut graph);
        }
        let score = prior + self.evidence(hypothesis, &graph);
        Ok(Fit { hypothesis, score, graph, columns: None })
    }

    /// ln P(graph | form), if the graph has the form.
    fn prior(&self, hypothesis: Hypothesis, graph: &ClusterGraph) -> Result<f64, StructureError> {
        if !self.hypotheses(hypothesis.form)?.contains(&hypothesis) {
            return Err(StructureError::Setting(format!(
                "this kind of data cannot be a `{hypothesis}`"
            )));
        }
        let clusters = graph.check(hypothesis, self.entities().len())?;
        Ok(Prior::new(hypothesis, self.entities().len(), false).of_size(clusters))
    }

    /// ln P(data | graph).
    pub(super) fn evidence(&self, hypothesis: Hypothesis, graph: &ClusterGraph) -> f64 {
        match &self.model {
            Model::Gaussian(scatter) => Gaussian::new(scatter).of(graph),
            Model::Relational(ties) => Relational::new(ties, hypothesis).of(graph),
        }
    }

    pub(super) fn forms(&self) -> &'static [Form] {
        if self.feature_count().is_some() { &Form::OF_FEATURES } else { &Form::OF_RELATIONS }
    }

    pub(super) fn hypotheses(&self, form: Form) -> Result<Vec<Hypothesis>, StructureError> {
        match &self.model {
            _ if !self.forms().contains(&form) => {
                let forms: Vec<_> = self.forms().iter().map(Form::to_string).collect();
                let cause =
                    format!("this kind of data has no form `{form}`, only {}", forms.join(", "));
                Err(StructureError::Setting(cause))
            }
            Model::Gaussian(_) => Ok(vec![Hypothesis::of_features(form)]),
            Model::Relational(_) => Ok(Hypothesis::of_relations(form).collect()),
        }
    }

    pub(super) fn likelihood(&self, hypothesis: Hypothesis) -> Box<dyn Likelihood + '_> {
        match &self.model {
            Model::Gaussian(scatter) => Box::new(Gaussian::new(scatter)),
            Model::Relational(ties) => Box::new(Relational::new(ties, hypothesis)),
        }
    }
}

fn check_size(table: &Measurements) -> Result<(), StructureError> {
    StructureError::check_size("the model of forms", "entities", ENTITIES, table.entities().len())
}

fn check_variety(squares: &Mat<f64>) -> Result<(), StructureError> {
    if squares.norm_max() > 0.0 { Ok(()) } else { Err(StructureError::nothing_differs()) }
}

/// The mean of each column, and the usual spread within one.
fn levels(cells: MatRef<f64>) -> (Vec<f64>, f64) {
    let moments: Vec<_> = cells.col_iter().map(|x| mean_and_spread(x.iter().copied())).collect();
    (moments.iter().map(|x| x[0]).collect(), mean(moments.iter().map(|x| x[1] * x[1])).sqrt())
}

/// The model would take such levels for what the entities share, and all their differences for tiny.
fn has_far_levels(cells: MatRef<f64>) -> bool {
    let (means, within) = levels(cells);
    mean_and_spread(means)[1] > 5.0 * within
}

/// Each column twice, one spread above 0 and one below. The model expects columns to differ in
/// level, and in centred ones the entities would seem to repel each other.
fn levelled(cells: MatRef<f64>) -> Mat<f64> {
    let (means, within) = levels(cells);
    Mat::from_fn(cells.nrows(), 2 * cells.ncols(), |row, x| {
        cells[(row, x / 2)] - means[x / 2] + [within, -within][x % 2]
    })
}

/// Between each two rows, over the columns that both have. Rows that share none get the mean.
fn mean_squared_differences(cells: MatRef<f64>) -> Mat<f64> {
    let rows = rows(cells);
    let between =
        |a: usize, b: usize| mean(rows[a].iter().zip(&rows[b]).map(|(a, b)| (a - b).powi(2)));
    let squares = Mat::from_fn(rows.len(), rows.len(), between);
    let usual = mean(squares.col_iter().flat_map(|column| column.iter().copied())).max(0.0);
    squares.map(|&square| if square.is_nan() { usual } else { square })
}
