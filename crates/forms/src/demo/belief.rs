//! Belief about the form as features arrive.

use graphnets_graph::Level;
use graphnets_report::{Panel, draw_panels};
use graphnets_train::demo::{Demo, answers};
use serde_json::json;

use super::forms::{DOUBLINGS, FORMS, Table};
use super::problem::{Contest, Problem};
use crate::logs::ln_sum;
use crate::moments::mean;
use crate::{Form, StructureError};

const FOLLOWED: [Form; 3] = [Form::Ring, Form::Tree, Form::Grid];

/// Follows one fresh data set of each of three forms, and gives the test's accuracy by its features.
pub(super) fn follow(
    demo: &mut Demo,
    contest: &Contest<Table>,
    share: f64,
) -> Result<(), StructureError> {
    let doublings = (*DOUBLINGS.start() as u32..=*DOUBLINGS.end() as u32).step_by(if share < 1.0 {
        6
    } else {
        1
    });
    let (mut rows, mut followed) = ([Vec::new(), Vec::new()], Vec::new());
    for form in (0..FORMS.len()).filter(|&form| FOLLOWED.contains(&FORMS[form])) {
        let all = Table::of_form(
            form,
            [Table::TEST_ENTITIES, DOUBLINGS.end().exp2() as usize],
            &mut demo.generator,
        );
        let parts: Vec<_> = doublings
            .clone()
            .map(|x| Table { form, cells: all.cells.subcols(0, 1 << x).to_owned() })
            .collect();
        let learned = answers(&contest.model, parts.iter().map(Table::graph), Level::Globals)?;
        let inferred = parts.iter().map(Table::bayesian).collect::<Result<Vec<_>, _>>()?.concat();
        let beliefs =
            [learned, inferred].map(|rows| rows.iter().map(|x| chances(x)).collect::<Vec<_>>());
        for ((row, beliefs), who) in
            rows.iter_mut().zip(&beliefs).zip(["network", "Bayesian model"])
        {
            let panel =
                Panel::new(&format!("a {}: {who}", FORMS[form]), "log₂ of the features", "belief");
            row.push(FORMS.iter().enumerate().fold(panel, |panel, (other, name)| {
                panel.with_line(
                    &name.to_string(),
                    doublings.clone().zip(beliefs).map(|(x, belief)| [x as f32, belief[other]]),
                )
            }));
        }
        let [network, bayesian] =
            beliefs.map(|beliefs| beliefs.iter().map(|belief| belief[form]).collect::<Vec<_>>());
        let features: Vec<_> = doublings.clone().map(|x| 1 << x).collect();
        followed.push(json!({"form": FORMS[form].to_string(), "features": features, "network": network, "bayesian": bayesian}));
    }
    let picture = draw_panels(
        "Belief about the form of synthetic data, as features arrive",
        FOLLOWED.len(),
        &rows.concat(),
    )?;
    demo.report.field("belief", followed).picture("belief", picture);

    let band = |least: usize| {
        let tests = contest
            .problems
            .iter()
            .zip(&contest.scores)
            .filter(|x| (least..4 * least).contains(&x.0.cells.ncols()));
        let [network, bayesian] = [0, 1].map(|side| mean(tests.clone().map(|x| x.1[side])));
        json!({"least_features": least, "network": network, "bayesian": bayesian})
    };
    demo.report.field("forms_by_features", Vec::from([16, 64, 256].map(band)));
    Ok(())
}

fn chances(logs: &[f32]) -> Vec<f32> {
    let total = ln_sum(logs.iter().map(|&log| f64::from(log))) as f32;
    logs.iter().map(|log| (log - total).exp()).collect()
}
