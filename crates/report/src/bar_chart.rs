//! Groups of bars with error bars.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::picture::{FONT, GREY, SERIES};
use crate::{Picture, ReportError};

/// Percentages from 0 to 100, with one bar for each series in each group.
#[derive(Debug, Clone)]
pub struct BarChart {
    title: String,
    axis: String,
    groups: Vec<String>,
    series: Vec<(String, Vec<(f64, f64)>)>,
}

impl BarChart {
    /// A chart with these labels, and no bars yet.
    pub fn percentages(title: &str, axis: &str, groups: impl IntoIterator<Item = String>) -> Self {
        Self {
            title: title.into(),
            axis: axis.into(),
            groups: groups.into_iter().collect(),
            series: Vec::new(),
        }
    }

    /// Adds a bar to each group, as its height and its error.
    pub fn with_series(mut self, name: &str, bars: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.series.push((name.into(), bars.into_iter().collect()));
        self
    }

    /// Draws the chart, with its legend on the right.
    pub fn draw(&self) -> Result<Picture, ReportError> {
        let width = 0.8 / self.series.len() as f64;
        Picture::draw((860, 440), |canvas| {
            let mut chart = ChartBuilder::on(canvas)
                .caption(&self.title, (FONT, 22))
                .margin(16)
                .margin_right(150)
                .x_label_area_size(30)
                .y_label_area_size(60)
                .build_cartesian_2d(0.0..self.groups.len().max(1) as f64, 0.0..100.0)?;
            let mut mesh = chart.configure_mesh();
            mesh.x_labels(0)
                .y_desc(&self.axis)
                .y_label_formatter(&|y| format!("{y:.0}"))
                .label_style((FONT, 16));
            mesh.max_light_lines(0).bold_line_style(GREY.mix(0.5)).draw()?;
            let text =
                |horizontal| TextStyle::from((FONT, 16)).pos(Pos::new(horizontal, VPos::Center));
            for (place, group) in self.groups.iter().enumerate() {
                let (x, y) = chart.backend_coord(&(place as f64 + 0.5, 0.0));
                canvas.draw_text(group, &text(HPos::Center), (x, y + 18))?;
            }
            for (place, ((name, bars), colour)) in
                (0..).zip(self.series.iter().zip(SERIES.iter().cycle()))
            {
                for (group, &(height, error)) in (0..).zip(bars) {
                    let left = f64::from(group) + 0.1 + f64::from(place) * width;
                    chart.draw_series([Rectangle::new(
                        [(left, 0.0), (left + 0.92 * width, height)],
                        colour.filled(),
                    )])?;
                    let (x, style) = (left + 0.46 * width, BLACK.filled());
                    let bar =
                        ErrorBar::new_vertical(x, height - error, height, height + error, style, 6);
                    chart.draw_series((error > 0.0).then_some(bar))?;
                }
                let y = 70 + 26 * place;
                canvas.draw(&Rectangle::new([(724, y - 7), (738, y + 7)], colour.filled()))?;
                canvas.draw_text(name, &text(HPos::Left), (746, y))?;
            }
            Ok(())
        })
    }
}
