//! Small plots side by side, which may move.

use std::fmt::Write;
use std::ops::Range;

use plotters::prelude::*;

use crate::picture::{Canvas, Drawn, FONT, GREY, SERIES};
use crate::{Mark, Picture, ReportError};

const SIZE: (u32, u32) = (380, 350);
const WIDE: u32 = 900;
const HEADING: u32 = 80;
const SECONDS_A_FRAME: f64 = 0.1;

type Points = Vec<[f32; 2]>;

/// One plot for [`draw_panels`]. Each mark belongs to a named series, which has one colour in all
/// panels. Points that are not finite are left out.
#[derive(Debug, Clone)]
pub struct Panel {
    caption: String,
    axes: [String; 2],
    marks: Vec<(String, Marks)>,
    to_scale: bool,
    wide: bool,
}

#[derive(Debug, Clone)]
enum Marks {
    Line(Points),
    Band(Points),
    Area(Points),
    Dots(Points),
    Moving(Vec<Points>),
}

impl Panel {
    /// An empty plot with these labels.
    pub fn new(caption: &str, x: &str, y: &str) -> Self {
        Self {
            caption: caption.into(),
            axes: [x.into(), y.into()],
            marks: Vec::new(),
            to_scale: false,
            wide: false,
        }
    }

    /// Gives both axes one scale, as in a map.
    pub fn to_scale(self) -> Self {
        Self { to_scale: true, ..self }
    }

    /// Makes the picture's panels wide enough for a long series.
    pub fn wide(self) -> Self {
        Self { wide: true, ..self }
    }

    /// Adds a line through the points.
    pub fn with_line(self, series: &str, points: impl IntoIterator<Item = [f32; 2]>) -> Self {
        self.with(series, Marks::Line(finite(points)))
    }

    /// Adds a line between each two points, coloured by how a model's choice of it fared. Those that
    /// were rightly left out are not drawn.
    pub fn with_answers(self, lines: impl IntoIterator<Item = ([[f32; 2]; 2], Mark)>) -> Self {
        let panel = Mark::KEY.iter().fold(self, |panel, (_, name)| panel.with_line(name, []));
        lines.into_iter().fold(panel, |panel, (ends, mark)| {
            match Mark::KEY.iter().find(|x| x.0 == mark) {
                Some((_, name)) => panel.with_line(name, ends),
                None => panel,
            }
        })
    }

    /// Adds a broad, pale line, which still shows under the marks that follow it.
    pub fn with_band(self, series: &str, points: impl IntoIterator<Item = [f32; 2]>) -> Self {
        self.with(series, Marks::Band(finite(points)))
    }

    /// Shades the space between two curves, whose points are x, the lower y and the upper.
    pub fn with_area(self, series: &str, points: impl IntoIterator<Item = [f32; 3]>) -> Self {
        let (lower, upper): (Vec<_>, Vec<_>) =
            points.into_iter().map(|[x, low, high]| ([x, low], [x, high])).unzip();
        self.with(series, Marks::Area(finite(lower.into_iter().chain(upper.into_iter().rev()))))
    }

    /// Adds a dot at each point. Many dots are drawn smaller.
    pub fn with_dots(self, series: &str, points: impl IntoIterator<Item = [f32; 2]>) -> Self {
        self.with(series, Marks::Dots(finite(points)))
    }

    /// Adds a string of beads that moves through the frames, ten a second, again and again. A viewer
    /// that cannot animate shows the last frame.
    pub fn with_motion(
        self,
        series: &str,
        frames: impl IntoIterator<Item = Vec<[f32; 2]>>,
    ) -> Self {
        self.with(series, Marks::Moving(frames.into_iter().map(finite).collect()))
    }

    fn with(mut self, series: &str, marks: Marks) -> Self {
        self.marks.push((series.into(), marks));
        self
    }

    fn ranges(&self, (width, height): (u32, u32)) -> [Range<f64>; 2] {
        let points = self.marks.iter().flat_map(|(_, marks)| match marks {
            Marks::Line(points)
            | Marks::Band(points)
            | Marks::Area(points)
            | Marks::Dots(points) => std::slice::from_ref(points),
            Marks::Moving(frames) => frames,
        });
        let [(x, mut across), (y, mut up)] = [0, 1].map(|axis| {
            let values = points.clone().flatten().map(|point| f64::from(point[axis]));
            let [low, high] =
                [f64::min, f64::max].map(|end| values.clone().reduce(end).unwrap_or(0.0));
            ((low + high) / 2.0, if low < high { 0.56 * (high - low) } else { 1.0 })
        });
        if self.to_scale {
            let aspect = f64::from(width) / f64::from(height);
            (across, up) = (across.max(up * aspect), up.max(across / aspect));
        }
        [x - across..x + across, y - up..y + up]
    }

    /// Draws what stands still, and appends the SVG of what moves.
    fn draw(&self, area: &Canvas, names: &[&str], moving: &mut String) -> Drawn {
        let area = area.titled(&self.caption, (FONT, 19))?.margin(6, 10, 6, 14);
        let ((width, height), (left, bottom)) = (area.dim_in_pixel(), (58, 42));
        let [across, up] = self.ranges((width - left, height - bottom));
        // Ticks that should be 0 are off by a rounding error.
        let least = 1e-9 * (across.end - across.start).min(up.end - up.start);
        let mut chart = ChartBuilder::on(&area)
            .x_label_area_size(bottom)
            .y_label_area_size(left)
            .build_cartesian_2d(across, up)?;
        let label =
            |value: &f64| format!("{}", if value.abs() < least { 0.0 } else { *value as f32 });
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(&self.axes[0]).y_desc(&self.axes[1]).label_style((FONT, 16));
        mesh.x_labels(7).y_labels(7).x_label_formatter(&label).y_label_formatter(&label);
        mesh.max_light_lines(0).bold_line_style(GREY.mix(0.4)).draw()?;

        let place = |&[x, y]: &[f32; 2]| (f64::from(x), f64::from(y));
        for (series, marks) in &self.marks {
            let rank = names.iter().position(|name| name == series).unwrap_or(0);
            let colour = SERIES[rank % SERIES.len()];
            match marks {
                Marks::Line(points) => {
                    chart.draw_series(LineSeries::new(
                        points.iter().map(place),
                        colour.stroke_width(2),
                    ))?;
                }
                Marks::Band(points) => {
                    let style = colour.mix(0.45).stroke_width(7);
                    chart.draw_series(LineSeries::new(points.iter().map(place), style))?;
                }
                Marks::Area(points) => {
                    let outline: Vec<_> = points.iter().map(place).collect();
                    chart.draw_series([Polygon::new(outline, colour.mix(0.25).filled())])?;
                }
                Marks::Dots(points) => {
                    let (radius, opacity) = if points.len() > 100 { (2, 0.5) } else { (4, 1.0) };
                    let dot =
                        |point| Circle::new(place(point), radius, colour.mix(opacity).filled());
                    chart.draw_series(points.iter().map(dot))?;
                }
                Marks::Moving(frames) => {
                    let pixels = |frame: &Points| {
                        frame.iter().map(|x| chart.backend_coord(&place(x))).collect()
                    };
                    let more = animated(
                        &frames.iter().map(pixels).collect::<Vec<_>>(),
                        colour,
                        rank,
                        moving.len(),
                    );
                    *moving += &more;
                }
            }
        }
        Ok(())
    }
}

fn finite(points: impl IntoIterator<Item = [f32; 2]>) -> Points {
    points.into_iter().filter(|point| point.iter().all(|x| x.is_finite())).collect()
}

/// Later series are thinner, so that those under them still show.
fn animated(
    frames: &[Vec<(i32, i32)>],
    RGBColor(red, green, blue): RGBColor,
    rank: usize,
    id: usize,
) -> String {
    let (colour, width) =
        (format!("rgb({red},{green},{blue})"), 5usize.saturating_sub(3 * rank).max(2));
    let listed = |frame: &Vec<(i32, i32)>| {
        frame.iter().fold(String::new(), |mut text, (x, y)| {
            _ = write!(text, "{x},{y} ");
            text
        })
    };
    let frames: Vec<_> = frames.iter().map(listed).collect();
    let (last, seconds) =
        (frames.last().map_or("", String::as_str), frames.len() as f64 * SECONDS_A_FRAME);
    let bead = format!("url(#bead-{id})");
    format!(
        r#"<marker id="bead-{id}" markerWidth="4" markerHeight="4" refX="2" refY="2"><circle cx="2" cy="2" r="1.6" fill="{colour}"/></marker>
<polyline fill="none" stroke="{colour}" stroke-width="{width}" marker-start="{bead}" marker-mid="{bead}" marker-end="{bead}" points="{last}">
<animate attributeName="points" dur="{seconds:.1}s" repeatCount="indefinite" values="{}"/>
</polyline>
"#,
        frames.join(";")
    )
}

/// Draws the panels in rows of `columns`, under one legend.
pub fn draw_panels(title: &str, columns: usize, panels: &[Panel]) -> Result<Picture, ReportError> {
    let columns = columns.max(1);
    let (rows, mut names) = (panels.len().div_ceil(columns).max(1), Vec::new());
    for (name, _) in panels.iter().flat_map(|panel| &panel.marks) {
        names.extend(Some(name.as_str()).filter(|name| !names.contains(name)));
    }
    let width = if panels.iter().any(|panel| panel.wide) { WIDE } else { SIZE.0 };
    let (size, mut moving) =
        ((width * columns as u32, SIZE.1 * rows as u32 + HEADING), String::new());
    let still = Picture::draw(size, |canvas| {
        let (heading, body) = canvas.split_vertically(HEADING);
        let key = heading.margin(10, 0, 0, 0).titled(title, (FONT, 24))?;
        let room = |name: &&str| 50 + 8 * name.chars().count() as i32;
        let mut x = (size.0 as i32 - names.iter().map(room).sum::<i32>()) / 2 + 16;
        for (name, colour) in names.iter().zip(SERIES.iter().cycle()) {
            key.draw(&Rectangle::new([(x, 12), (x + 14, 26)], colour.filled()))?;
            key.draw(&Text::new(*name, (x + 20, 13), (FONT, 17)))?;
            x += room(name);
        }
        let areas = body.split_evenly((rows, columns));
        areas.iter().zip(panels).try_for_each(|(area, panel)| panel.draw(area, &names, &mut moving))
    })?;
    Ok(still.with_elements(&moving))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_and_odd_points_are_drawn_or_left_out() {
        let panels = [
            Panel::new("<b>", "x", "y")
                .with_dots("a & b", [[1.0, 1.0], [f32::NAN, 0.0]])
                .to_scale(),
            Panel::new("", "", "").with_motion("c", [vec![[0.0, 0.0]], vec![[1e30, 1.0]]]),
            Panel::new("", "", "").with_line("c", []),
        ];
        let picture = draw_panels("</svg>", 2, &panels).unwrap();
        let count = |text| picture.svg().matches(text).count();
        assert_eq!(
            ["&lt;b&gt;", "a &amp; b", "</svg>", "<animate ", "NaN"].map(count),
            [1, 1, 1, 1, 0]
        );
    }
}
