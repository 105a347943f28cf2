//! The arguments of `graphnets relations`, and the library call that they stand for.

use std::error::Error;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{ArgGroup, Args, ValueEnum};
use graphnets::relations::*;
use graphnets::report::Report;

use crate::arguments::Run;

const TEST: &str = "Testing";
const USE: &str = "Using the model";
const MODELS: &str = "Settings of the models";

#[derive(Args)]
#[command(group(ArgGroup::new("source").required(true).args(["ratings", "pairs", "triples", "load"])))]
#[command(group(ArgGroup::new("asked").multiple(true).args(["ask", "questions"])))]
pub struct Relations {
    /// A vector for each entity, as CSV or as word2vec or GloVe text. Repeat it for more files
    #[arg(long, value_name = "FILE", required_unless_present_any = ["triples", "load"])]
    features: Vec<PathBuf>,
    /// Columns that are no features
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    ignore: Vec<String>,
    /// A table of entities and their ratings, and perhaps a column `category`
    #[arg(long, value_name = "FILE", requires = "scale")]
    ratings: Option<PathBuf>,
    /// The column of the ratings. Each further one is another relation
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',', conflicts_with_all = ["pairs", "triples", "load"])]
    scale: Vec<String>,
    /// A table of examples: first and second, and optionally relation, and holds or winner
    #[arg(long, value_name = "FILE")]
    pairs: Option<PathBuf>,
    /// Whether exactly one order of each pair holds [default: yes if all pairs hold]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true, conflicts_with_all = ["ratings", "triples", "load"])]
    comparison: Option<bool>,
    /// True triples to complete: a file, or a folder of train.txt, valid.txt and test.txt
    #[arg(long, value_name = "PATH", conflicts_with_all = ["split", "train_pairs", "cross_pairs", "min_gap", "entities", "predicates"])]
    triples: Option<PathBuf>,
    /// The model
    #[arg(long, default_value = "graph")]
    model: Model,
    #[command(flatten)]
    pub run: Run,

    /// What is new in the test: the pairs, or both of their entities
    #[arg(long, default_value = "pairs", help_heading = TEST)]
    split: Novel,
    /// Training pairs for each relation [default: 100 from ratings, or four fifths of the pairs]
    #[arg(long, value_name = "N", help_heading = TEST)]
    train_pairs: Option<usize>,
    /// How many of them join two categories; the rest are shared equally among the categories
    /// [default: categories are ignored, or a ninth for `hierarchical`]
    #[arg(long, value_name = "N", help_heading = TEST)]
    cross_pairs: Option<usize>,
    /// The least difference of two ratings that makes a pair
    #[arg(long, value_name = "G", default_value_t = 0.0, conflicts_with = "pairs", help_heading = TEST)]
    min_gap: f64,
    /// Take only this many entities of these categories in each run
    #[arg(long, value_name = "CATEGORY=N,...", value_delimiter = ',', value_parser = counted, help_heading = TEST)]
    entities: Vec<(String, usize)>,
    /// How often to train and test [default: 10, or 1 with triples]
    #[arg(long, value_name = "N", help_heading = TEST)]
    runs: Option<usize>,

    /// Ask about a pair, as FIRST,SECOND or FIRST,RELATION,SECOND. Repeat it for more
    #[arg(long, value_name = "PAIR", value_parser = question, help_heading = USE)]
    ask: Vec<NamedPair>,
    /// Ask about the pairs in a table
    #[arg(long, value_name = "FILE", help_heading = USE)]
    questions: Option<PathBuf>,
    /// Train once more with nothing held out, and write that model here
    #[arg(long, value_name = "FILE", help_heading = USE)]
    save: Option<PathBuf>,
    /// Ask a saved model
    #[arg(long, value_name = "FILE", requires = "asked", conflicts_with = "save", help_heading = USE)]
    load: Option<PathBuf>,

    /// graph: judge by the features alone, without inferring from the known comparisons
    #[arg(long, help_heading = MODELS)]
    features_only: bool,
    /// BART: learn as in the papers, from true pairs alone, with each category centred on its own
    #[arg(long, help_heading = MODELS)]
    published: bool,
    /// BART: as published, but subtract the means in this table of feature and mean, and multiply by 100
    #[arg(long, value_name = "FILE", visible_alias = "center", help_heading = MODELS)]
    centre: Option<PathBuf>,
    /// BART: learn one-place predicates from this table of continuum, pole and entity
    #[arg(long, value_name = "FILE", help_heading = MODELS)]
    predicates: Option<PathBuf>,
    /// BART: use the predicates with this `input`
    #[arg(long, value_name = "NAME", requires = "predicates", help_heading = MODELS)]
    predicate_input: Option<String>,
    /// BART: give the weights a prior mean of 0, in place of a predicate's
    #[arg(long, conflicts_with = "predicates", help_heading = MODELS)]
    no_prior: bool,
    /// BART: how many features to keep [default: 100, or 50 as published]
    #[arg(long, value_name = "N", help_heading = MODELS)]
    keep: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Model {
    /// A graph network over each pair
    Graph,
    /// Bayesian logistic regression, with priors from one-place predicates
    Bart,
    /// BART on second-order features, which each category learns
    Hierarchical,
    /// The baseline: logistic regression on feature differences
    Logistic,
    /// The baseline for triples
    Distmult,
}

#[derive(Clone, Copy, ValueEnum)]
enum Novel {
    Pairs,
    Entities,
}

impl Relations {
    pub fn report(&self) -> Result<Report, Box<dyn Error>> {
        let features = FeatureFiles { paths: self.features.clone(), ignored: self.ignore.clone() };
        let questions = [
            self.ask.clone(),
            self.questions.as_ref().map(read_pairs).transpose()?.unwrap_or_default(),
        ]
        .concat();
        if let Some(path) = &self.load {
            return Ok(Inquiry::ask_saved(path, &features, &questions, &self.run.device.open()?)?);
        }
        let inquiry = Inquiry {
            model: self.model()?,
            study: self.study(),
            save: self.save.clone(),
            questions,
        };
        let source = match (&self.ratings, &self.pairs, &self.triples) {
            (Some(path), ..) => Source::Ratings(path.clone(), self.scale.clone()),
            (_, Some(path), _) => Source::Pairs(path.clone(), self.comparison),
            (.., path) => {
                let path = path.as_ref().expect("clap requires a source");
                return Ok(inquiry.run_on_triples(Triples::read(
                    path,
                    Some(&features).filter(|x| !x.paths.is_empty()),
                )?)?);
            }
        };
        let (predicates, predicate_input) = (self.predicates.clone(), self.predicate_input.clone());
        Ok(inquiry.run(
            &EvidenceFiles { features, source, predicates, predicate_input }
                .read(&inquiry.questions)?,
        )?)
    }

    fn study(&self) -> Study {
        let study = Study {
            split: self.split(),
            train_pairs: self.train_pairs,
            cross_pairs: self.cross_pairs,
            min_gap: self.min_gap,
            sample: self.entities.clone(),
            runs: self.runs.unwrap_or(if self.triples.is_some() { 1 } else { 10 }),
            seed: self.run.seed.unwrap_or(0),
            ..Study::default()
        };
        let by_category = self.model == Model::Hierarchical && self.ratings.is_some();
        if by_category { study.with_papers_share_of_cross_pairs() } else { study }
    }

    fn split(&self) -> Split {
        match self.split {
            Novel::Pairs => Split::Pairs,
            Novel::Entities => Split::Entities,
        }
    }

    fn model(&self) -> Result<ModelConfig, Box<dyn Error>> {
        let mut bart = if self.published || self.centre.is_some() {
            BartConfig::published()
        } else {
            BartConfig::default()
        };
        bart.centring = self.centre.as_ref().map_or(Ok(bart.centring), Centring::read)?;
        (bart.features, bart.empirical_prior) =
            (self.keep.unwrap_or(bart.features), !self.no_prior);
        let (device, epochs) = (self.run.device.open()?, self.run.epochs);
        let graph = GraphConfig {
            device,
            epochs,
            transitive: !self.features_only,
            distmult: self.model == Model::Distmult,
        };
        Ok(match self.model {
            Model::Graph | Model::Distmult => ModelConfig::Graph(graph),
            Model::Bart => ModelConfig::Bart(bart),
            Model::Hierarchical => ModelConfig::Hierarchical(bart),
            Model::Logistic => ModelConfig::Logistic(self.split()),
        })
    }
}

fn counted(text: &str) -> Result<(String, usize), &'static str> {
    let counted =
        text.rsplit_once('=').and_then(|(name, count)| Some((name.into(), count.parse().ok()?)));
    counted.ok_or("write a category and a number, as in animal=32")
}

fn question(text: &str) -> Result<NamedPair, &'static str> {
    match text.split(',').map(str::trim).collect::<Vec<_>>()[..] {
        [first, second] => Ok(NamedPair::new(first, second)),
        [first, relation, second] => Ok(NamedPair::new(first, second).with_relation(relation)),
        _ => Err(
            "write FIRST,SECOND or FIRST,RELATION,SECOND; names with commas go in `--questions FILE`",
        ),
    }
}
