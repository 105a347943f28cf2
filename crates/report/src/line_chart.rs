//! Lines over a common axis, such as learning curves.

use std::ops::Range;

use plotters::prelude::*;

use crate::picture::{BLUE, FONT, GREEN, GREY, PURPLE, RED};
use crate::{Picture, ReportError};

/// A chart of named lines.
#[derive(Debug, Clone)]
pub struct LineChart {
    title: String,
    axes: [String; 2],
    lines: Vec<(String, Vec<(f64, f64)>)>,
}

impl LineChart {
    /// A chart with these labels, and no lines yet.
    pub fn new(title: &str, x: &str, y: &str) -> Self {
        Self { title: title.into(), axes: [x.into(), y.into()], lines: Vec::new() }
    }

    /// Adds a line. Points that are not finite are left out.
    pub fn with_line(mut self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite());
        self.lines.push((name.into(), points.collect()));
        self
    }

    /// Draws the chart, with axes that include 0.
    pub fn draw(&self) -> Result<Picture, ReportError> {
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let legend_room = 0.06 + 0.1 * self.lines.len() as f64;
        Picture::draw((720, 440), |canvas| {
            let mut chart = ChartBuilder::on(canvas)
                .caption(&self.title, (FONT, 22))
                .margin(16)
                .x_label_area_size(44)
                .y_label_area_size(60)
                .build_cartesian_2d(
                    span(points().map(|x| x.0), 0.02),
                    span(points().map(|x| x.1), legend_room),
                )?;
            chart
                .configure_mesh()
                .x_desc(&self.axes[0])
                .y_desc(&self.axes[1])
                .x_label_formatter(&|x| format!("{}", *x as f32))
                .label_style((FONT, 16))
                .max_light_lines(0)
                .bold_line_style(GREY.mix(0.5))
                .draw()?;
            for ((name, points), colour) in
                self.lines.iter().zip([BLUE, RED, GREEN, PURPLE].iter().cycle())
            {
                let style = colour.stroke_width(2);
                let line = LineSeries::new(points.iter().copied(), style)
                    .point_size(2 * u32::from(points.len() == 1));
                chart
                    .draw_series(line)?
                    .label(name)
                    .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
            }
            let mut legend = chart.configure_series_labels();
            legend.position(SeriesLabelPosition::UpperRight).label_font((FONT, 16));
            legend.background_style(WHITE).border_style(GREY).draw()
        })
    }
}

fn span(values: impl Iterator<Item = f64>, room: f64) -> Range<f64> {
    let (low, high) = values.fold((0f64, 0f64), |(low, high), x| (low.min(x), high.max(x)));
    if low < high { low..high + room * (high - low) } else { 0.0..1.0 }
}
