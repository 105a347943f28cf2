//! What `graphnets relations` does: test a model, keep one, and answer questions.

use std::path::{Path, PathBuf};
use std::time::Instant;

use burn::tensor::Device;
use graphnets_report::Report;
use serde_json::{Map, Value, json};

use crate::error::listed;
use crate::{
    Entities, Evidence, FeatureFiles, Findings, Judge, Lesson, ModelConfig, NamedPair, Ranks,
    RelationError, RelationModel, Study, Triples,
};

/// A model to test, and what to do with one that then learns from everything.
#[derive(Debug, Clone)]
pub struct Inquiry {
    /// The model.
    pub model: ModelConfig,
    /// How to test it. With 0 runs, it is not tested.
    pub study: Study,
    /// Where to save it.
    pub save: Option<PathBuf>,
    /// What to ask it.
    pub questions: Vec<NamedPair>,
}

impl Inquiry {
    /// Learns from ratings or example pairs.
    pub fn run(&self, evidence: &Evidence) -> Result<Report, RelationError> {
        self.around(
            evidence,
            || self.study.lesson(evidence),
            |report| {
                match self.study.run::<Judge>(&self.model, evidence) {
                    // A handful of examples is still worth learning from.
                    Err(cause @ RelationError::TooFewPairs { .. }) if self.keeps_model() => {
                        _ = report.line("not tested", cause)
                    }
                    findings => report_findings(report, &findings?),
                }
                Ok(())
            },
        )
    }

    /// Learns from triples. Of the study, only the runs and the seed count.
    pub fn run_on_triples(&self, triples: Triples) -> Result<Report, RelationError> {
        let Study { runs, seed, .. } = self.study;
        let triples = triples.with_test(seed);
        self.around(
            triples.evidence(),
            || Ok(triples.lesson(seed)),
            |report| {
                let [validation, test] = triples.rank::<Judge>(&self.model, runs, seed)?;
                report
                    .field("runs", runs)
                    .field("validation_mrr", validation.as_ref().map(|x| x.mrr.mean()));
                report.field("mrr", test.as_ref().map(|x| x.mrr.mean()));
                if let Some(Ranks { triples, mrr, hits_at_1, hits_at_10 }) = &test {
                    report
                        .field("standard_error", mrr.standard_error())
                        .field("test_triples", *triples);
                    report
                        .field("hits_at_1", hits_at_1.mean())
                        .field("hits_at_10", hits_at_10.mean());
                }
                let parts =
                    validation.map(|x| ("validation", Some(x))).into_iter().chain([("test", test)]);
                for (part, ranks) in parts {
                    let describe = |x: Ranks| {
                        format!(
                            "filtered MRR {:.3} on {} triples; first {}, in the first ten {}",
                            x.mrr.mean(),
                            x.triples,
                            x.hits_at_1,
                            x.hits_at_10
                        )
                    };
                    report.line(
                        part,
                        ranks.map_or("too few triples to hold any out".into(), describe),
                    );
                }
                Ok(())
            },
        )
    }

    /// Puts questions to a saved model.
    pub fn ask_saved(
        path: &Path,
        features: &FeatureFiles,
        questions: &[NamedPair],
        device: &Device,
    ) -> Result<Report, RelationError> {
        let judge = Judge::load(path, device)?;
        let entities = features.read_for(&judge, questions)?;
        let mut report = Report::new(format!("A model of {}", listed(judge.relations())));
        report.field("relations", judge.relations());
        report_answers(&mut report, &judge, &entities, questions)?;
        Ok(report)
    }

    fn keeps_model(&self) -> bool {
        self.save.is_some() || !self.questions.is_empty()
    }

    fn around(
        &self,
        evidence: &Evidence,
        everything: impl FnOnce() -> Result<Lesson, RelationError>,
        test: impl FnOnce(&mut Report) -> Result<(), RelationError>,
    ) -> Result<Report, RelationError> {
        let (start, entities, relations) =
            (Instant::now(), evidence.entities(), evidence.relations());
        let learned = if relations.len() > 8 {
            format!("{} relations", relations.len())
        } else {
            listed(relations)
        };
        let sizes =
            format!("{} entities, {} features", entities.count(), entities.features().len());
        let mut report =
            Report::new(format!("Learning {learned} with {}: {sizes}", self.model.name()));
        report.field("model", self.model.name()).field("relations", relations);
        report.field("entities", entities.count()).field("features", entities.features().len());
        report_without_features(&mut report, evidence);
        let kind = if evidence.whole.comparative {
            "comparisons: one order of each pair holds"
        } else {
            "any relation"
        };
        report.field("comparative", evidence.whole.comparative).line("taken as", kind);
        entities.places_of(self.questions.iter().flat_map(NamedPair::names))?;
        self.save.as_deref().map_or(Ok(()), Judge::check_replaceable)?;
        if self.study.runs > 0 || !self.keeps_model() {
            test(&mut report)?;
        }
        if self.keeps_model() {
            let lesson = everything()?;
            let (judge, count) = (Judge::learn(&self.model, &lesson)?, lesson.judgements.len());
            report
                .field("final_pairs", count)
                .line("final model", format!("trained on {count} pairs"));
            if let Some(path) = &self.save {
                judge.save(path)?;
                report.file(path.clone());
            }
            report_answers(&mut report, &judge, entities, &self.questions)?;
        }
        report.field("seed", self.study.seed).field("seconds", start.elapsed().as_secs_f64());
        Ok(report)
    }
}

pub(crate) fn report_without_features(report: &mut Report, evidence: &Evidence) {
    let names = evidence.without_features();
    if !names.is_empty() {
        report.line("left out, without features", listed(&names));
    }
    report.field("without_features", names);
}

fn report_findings(report: &mut Report, findings: &Findings) {
    let Findings { accuracy, relative_accuracy, by_relation, by_kind, pairs: [training, test] } =
        findings;
    report
        .field("runs", accuracy.0.len())
        .field("train_pairs", *training)
        .field("test_pairs", *test);
    report.line(
        "runs",
        format!("{}, each with {training} training pairs and {test} test pairs", accuracy.0.len()),
    );
    report.field("accuracy", accuracy.mean()).field("standard_error", accuracy.standard_error());
    report
        .field("relative_accuracy", relative_accuracy.as_ref().map(|x| x.mean()))
        .field("accuracies", &accuracy.0[..]);
    report.line("accuracy", accuracy);
    for (key, groups) in [("by_relation", by_relation), ("by_kind", by_kind)] {
        report.field(
            key,
            Map::from_iter(groups.iter().map(|(name, x)| (name.clone(), x.mean().into()))),
        );
        for (name, accuracy) in groups.iter().filter(|_| groups.len() > 1) {
            report.line(format!("  {name}"), accuracy);
        }
    }
    if let Some(relative) = relative_accuracy {
        report.line("relative accuracy", relative);
    }
}

fn report_answers(
    report: &mut Report,
    judge: &Judge,
    entities: &Entities,
    questions: &[NamedPair],
) -> Result<(), RelationError> {
    let mut answers = Vec::<Value>::new();
    for (question, probability) in questions.iter().zip(judge.ask(entities, questions)?) {
        let relation = question.relation.as_ref().unwrap_or(&judge.relations()[0]);
        report.line(
            question.clone().with_relation(relation).to_string(),
            format!("{probability:.3}"),
        );
        answers.push(json!({"first": question.first, "relation": relation, "second": question.second, "probability": probability}));
    }
    report.field("answers", answers);
    Ok(())
}
