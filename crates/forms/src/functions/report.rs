//! A function's structure in words, and its forecast as a table and a picture.

use graphnets_data::csv_text;
use graphnets_report::{Panel, Report, draw_panels, rounded};
use serde_json::{Value, json};

use super::clock::Clock;
use super::{Factor, GaussianProcess, Series, Term, periods};
use crate::StructureError;

/// Standard deviations on each side of a 95% band.
const BAND: f64 = 1.96;
const DRAWN: usize = 900;
const MOST_STEPS: f64 = 10_000.0;

impl GaussianProcess {
    /// The kernel, `forecast.csv`, and pictures. It looks so far `ahead` of the last point, in the
    /// units of x, or else a quarter of the span.
    pub fn report(&self, ahead: Option<f64>) -> Result<Report, StructureError> {
        let (kernel, x, [x_name, y_name]) = (self.kernel(), &self.series.x, &self.series.names);
        let (first, last, clock) = (x[0], x[x.len() - 1], self.series.clock);
        let ahead = ahead.unwrap_or((last - first) / 4.0);
        if first == last || !(0.0..=1000.0 * (last - first)).contains(&ahead) {
            return Err(StructureError::Setting(
                "the forecast must reach from 0 to 1,000 spans ahead".into(),
            ));
        }
        let mut report =
            Report::new(format!("{y_name} as a function of {x_name}{}: {kernel}", clock.unit()));
        let parts = kernel.terms.iter().filter(|term| !term.factors.is_empty());
        parts.for_each(|term| _ = report.line(term.to_string(), term.meaning()));
        report
            .line("noise", format!("a standard deviation of {}", rounded(kernel.noise.sqrt(), 4)));
        report.line(
            "log likelihood",
            format!("{:.2}, for {} points", self.log_likelihood(), x.len()),
        );
        report
            .field("structure", kernel.to_string())
            .field("log_likelihood", self.log_likelihood());
        report
            .field("terms", kernel.terms.iter().map(described).collect::<Value>())
            .field("noise_variance", kernel.noise);

        let step = (periods::shortest(x) / 2.0).max(ahead / MOST_STEPS);
        let future =
            (1..=(ahead / step - 1e-6).ceil() as usize).map(|steps| last + step * steps as f64);
        let mut asked: Vec<_> = self.series.gaps.iter().copied().chain(future).collect();
        asked.sort_by(f64::total_cmp);
        asked.dedup_by(|a, b| *a - *b < 1e-6 * step);
        let (rows, names) = (self.bands(&asked), ["x", "mean", "lower", "upper"]);
        let entry = |row: &[f64; 4]| {
            let mut entry: Value = names.into_iter().zip(*row).collect();
            if clock != Clock::Numbers {
                entry["date"] = clock.written(row[0]).into();
            }
            entry
        };
        report.field("forecast", rows.iter().map(entry).collect::<Value>());
        let written = |&[x, mean, low, high]: &[f64; 4]| {
            [clock.written(x), mean.to_string(), low.to_string(), high.to_string()]
        };
        let header = [x_name, y_name, "lower", "upper"].map(String::from);
        report.attachment(
            "forecast.csv",
            csv_text([header].into_iter().chain(rows.iter().map(written))),
        );
        self.draw(&mut report, [first, last + ahead])?;
        Ok(report)
    }

    fn draw(&self, report: &mut Report, [first, last]: [f64; 2]) -> Result<(), StructureError> {
        let (kernel, Series { x, names: [x_name, y_name], clock, .. }) =
            (self.kernel(), &self.series);
        let parts = || kernel.terms.iter().enumerate().filter(|(_, term)| !term.factors.is_empty());
        let (x_name, along) = &clock.axis(x_name, [first, last]);
        let places: Vec<_> =
            (0..=DRAWN).map(|x| first + (last - first) * x as f64 / DRAWN as f64).collect();
        let (bands, point) = (self.bands(&places), |x: f64, y: f64| [along(x) as f32, y as f32]);
        let panel = Panel::new("", x_name, y_name)
            .wide()
            .with_area(
                "mean and 95% band",
                bands.iter().map(|&[x, _, low, high]| [along(x), low, high].map(|x| x as f32)),
            )
            .with_line("mean and 95% band", bands.iter().map(|row| point(row[0], row[1])))
            .with_dots("data", x.iter().zip(&self.series.y).map(|(&x, &y)| point(x, y)));
        report.picture("function", draw_panels(&kernel.to_string(), 1, &[panel])?);
        let part = |(number, term): (usize, &Term)| {
            let line = places.iter().map(|&x| point(x, self.part(number, x)));
            Panel::new(&format!("{term}: {}", term.meaning()), x_name, y_name)
                .wide()
                .with_line("mean", line)
        };
        if parts().count() > 1 {
            report.picture(
                "parts",
                draw_panels(
                    "The parts that add up to the function",
                    1,
                    &parts().map(part).collect::<Vec<_>>(),
                )?,
            );
        }
        Ok(())
    }

    /// Each place, the mean there, and the ends of the band.
    fn bands(&self, places: &[f64]) -> Vec<[f64; 4]> {
        let band = |(&x, [mean, spread]): (&f64, [f64; 2])| {
            [x, mean, mean - BAND * spread, mean + BAND * spread]
        };
        places.iter().zip(self.predict(places)).map(band).collect()
    }
}

fn described(term: &Term) -> Value {
    let factor = |&factor: &Factor| match factor {
        Factor::SquaredExponential { length } => json!({"kernel": "SE", "length": length}),
        Factor::Linear { origin } => json!({"kernel": "LIN", "origin": origin}),
        Factor::Periodic { period, length } => {
            json!({"kernel": "PER", "period": period, "length": length})
        }
        Factor::RationalQuadratic { length, alpha } => {
            json!({"kernel": "RQ", "length": length, "alpha": alpha})
        }
    };
    json!({"variance": term.variance, "factors": term.factors.iter().map(factor).collect::<Value>(), "meaning": term.meaning()})
}
