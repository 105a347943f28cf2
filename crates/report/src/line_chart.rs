//! Lines over a common axis, such as learning curves.

use std::ops::Range;

use plotters::prelude::*;

use crate::picture::{FONT, GREY, SERIES};
use crate::{Picture, ReportError};

/// A chart of named lines.
#[derive(Debug, Clone)]
pub struct LineChart {
    title: String,
    axes: [String; 2],
    lines: Vec<(String, Vec<Point>)>,
    scale: Scale,
}

/// The kind of vertical axis.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Scale {
    Linear,
    Logarithmic,
    PercentFrom(f64),
}

/// x, y, and half the length of an error bar.
type Point = (f64, f64, f64);

impl LineChart {
    /// A chart with these labels, and no lines yet.
    pub fn new(title: &str, x: &str, y: &str) -> Self {
        Self {
            title: title.into(),
            axes: [x.into(), y.into()],
            lines: Vec::new(),
            scale: Scale::Linear,
        }
    }

    /// Adds a line. Points that are not finite are left out.
    pub fn with_line(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with_errors(name, points.into_iter().map(|(x, y)| (x, y, 0.0)))
    }

    /// Runs the vertical axis from `lowest` to 100, and puts the legend at the bottom.
    pub fn with_percent_axis(self, lowest: f64) -> Self {
        Self { scale: Scale::PercentFrom(lowest), ..self }
    }

    /// Makes the vertical axis logarithmic. Points that are not above 0 are then left out.
    pub fn with_log_axis(self) -> Self {
        Self { scale: Scale::Logarithmic, ..self }
    }

    /// Adds a line of points (x, y, error), with bars from y − error to y + error.
    pub fn with_errors(mut self, name: &str, points: impl IntoIterator<Item = Point>) -> Self {
        let points = points.into_iter().filter(|(x, y, _)| x.is_finite() && y.is_finite());
        self.lines.push((name.into(), points.collect()));
        self
    }

    /// Draws the chart. By default its axes include 0.
    pub fn draw(&self) -> Result<Picture, ReportError> {
        let logarithmic = self.scale == Scale::Logarithmic;
        let height = |y: f64| if logarithmic { y.log10() } else { y };
        let shown = |point: &&Point| height(point.1).is_finite();
        let points = || self.lines.iter().flat_map(|(_, points)| points).filter(shown);
        let legend_room = 0.06 + 0.1 * self.lines.len() as f64;
        let (heights, corner) = match self.scale {
            Scale::Logarithmic => {
                let [low, high] = [f64::min, f64::max]
                    .map(|end| points().map(|x| height(x.1)).reduce(end).unwrap_or(0.0));
                let high = high + legend_room * (high - low);
                (low.floor()..high.max(low.floor() + 1.0), SeriesLabelPosition::UpperRight)
            }
            Scale::PercentFrom(lowest) => (
                points().fold(lowest, |low, x| low.min(x.1 - x.2))..100.0,
                SeriesLabelPosition::LowerRight,
            ),
            Scale::Linear => {
                (span(points().map(|x| x.1 + x.2), legend_room), SeriesLabelPosition::UpperRight)
            }
        };
        Picture::draw((720, 440), |canvas| {
            let mut chart = ChartBuilder::on(canvas)
                .caption(&self.title, (FONT, 22))
                .margin(16)
                .x_label_area_size(44)
                .y_label_area_size(60)
                .build_cartesian_2d(span(points().map(|x| x.0), 0.02), heights)?;
            let mut mesh = chart.configure_mesh();
            let power =
                |y: &f64| if y.fract() == 0.0 { format!("1e{y:.0}") } else { String::new() };
            if logarithmic {
                mesh.y_label_formatter(&power);
            }
            mesh.x_desc(&self.axes[0])
                .y_desc(&self.axes[1])
                .x_label_formatter(&|x| format!("{}", *x as f32))
                .label_style((FONT, 16))
                .max_light_lines(0)
                .bold_line_style(GREY.mix(0.5))
                .draw()?;
            for ((name, points), colour) in self.lines.iter().zip(SERIES.iter().cycle()) {
                let style = colour.stroke_width(2);
                let line = LineSeries::new(
                    points.iter().filter(shown).map(|&(x, y, _)| (x, height(y))),
                    style,
                )
                .point_size(2 * u32::from(points.len() == 1));
                let bar = |&(x, y, error): &Point| {
                    ErrorBar::new_vertical(
                        x,
                        height(y - error),
                        height(y),
                        height(y + error),
                        colour.filled(),
                        7,
                    )
                };
                chart.draw_series(
                    points.iter().filter(|x| x.2 > 0.0 && height(x.1 - x.2).is_finite()).map(bar),
                )?;
                chart
                    .draw_series(line)?
                    .label(name)
                    .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
            }
            let mut legend = chart.configure_series_labels();
            legend.position(corner).label_font((FONT, 16));
            legend.background_style(WHITE).border_style(GREY).draw()
        })
    }
}

fn span(values: impl Iterator<Item = f64>, room: f64) -> Range<f64> {
    let (low, high) = values.fold((0f64, 0f64), |(low, high), x| (low.min(x), high.max(x)));
    if low < high { low..high + room * (high - low) } else { 0.0..1.0 }
}
