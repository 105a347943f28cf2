//! A graph whose nodes have their places, and lists of names beside them.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::network::{draw_edge, pixel};
use crate::picture::{BLUE, FONT, shortened};
use crate::{Picture, ReportError};

const MARGIN: f64 = 30.0;
const HEADING: f64 = 64.0;
const GAP: f64 = 11.0;

/// A drawing in pixels, with y running down. It is moved to fit the page.
#[derive(Debug, Clone, Default)]
pub struct Diagram {
    /// The text above it.
    pub title: String,
    /// A line under the title, which says how to read it.
    pub legend: String,
    /// The nodes.
    pub nodes: Vec<DiagramNode>,
    /// The points along each link, and whether it ends in an arrow.
    pub links: Vec<(Vec<[f64; 2]>, bool)>,
}

/// A dot, which is hollow if it has no label.
#[derive(Debug, Clone, Default)]
pub struct DiagramNode {
    /// Its centre.
    pub place: [f64; 2],
    /// Lines of text, from [`Diagram::label`].
    pub label: Vec<String>,
    /// The middle of the near end of the label's first line, from the centre. The label runs to the
    /// left if that is on the left.
    pub offset: [f64; 2],
}

impl Diagram {
    /// The height of a line of a label.
    pub const LINE: f64 = 18.0;
    /// The offset of a label on the right of its node.
    pub const BESIDE: [f64; 2] = [GAP, 0.0];

    /// The names, on lines of about so many characters.
    pub fn label<'a>(names: impl IntoIterator<Item = &'a str>, characters: usize) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for name in names.into_iter().map(|name| shortened(name, 24)) {
            match lines.last_mut() {
                Some(line) if line.chars().count() + name.chars().count() < characters => {
                    *line += &format!(", {name}");
                }
                _ => lines.push(name),
            }
        }
        lines
    }

    /// About how wide a label is drawn.
    pub fn width_of(label: &[String]) -> f64 {
        let width =
            |line: &String| line.chars().map(|x| if x < '\u{1100}' { 8.0 } else { 14.0 }).sum();
        label.iter().map(width).fold(0.0, f64::max)
    }

    /// Draws it.
    pub fn draw(&self) -> Result<Picture, ReportError> {
        let corners = self.nodes.iter().flat_map(|DiagramNode { place, label, offset }| {
            let far = [
                Self::width_of(label).copysign(offset[0]),
                Self::LINE * (label.len() as f64 - 1.0),
            ];
            [*place, [0, 1].map(|axis| place[axis] + offset[axis] + far[axis])]
        });
        let points = corners.chain(self.links.iter().flat_map(|link| link.0.iter().copied()));
        let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
            [f64::min, f64::max]
                .map(|end| points.clone().map(|x| x[axis]).reduce(end).unwrap_or(0.0))
        });
        let texts = [1.4, 1.0].into_iter().zip([&self.title, &self.legend]);
        let width = texts
            .map(|(size, x)| size * Self::width_of(std::slice::from_ref(x)))
            .fold(right - left, f64::max);
        let on_page = |[x, y]: [f64; 2]| [x - left + MARGIN, y - top + MARGIN + HEADING];
        let size = ((width + 2.0 * MARGIN) as u32, (bottom - top + 2.0 * MARGIN + HEADING) as u32);
        Picture::draw(size, |canvas| {
            canvas.draw(&Text::new(self.title.as_str(), (16, 12), (FONT, 24)))?;
            canvas.draw(&Text::new(self.legend.as_str(), (16, 44), (FONT, 16)))?;
            for (path, arrow) in &self.links {
                for (place, ends) in path.array_windows().enumerate() {
                    draw_edge(canvas, ends.map(on_page), *arrow && place + 2 == path.len())?;
                }
            }
            for DiagramNode { place, label, offset } in &self.nodes {
                let [x, y] = on_page(*place);
                let (radius, colour) = if label.is_empty() { (3, WHITE) } else { (6, BLUE) };
                canvas.draw(&Circle::new(pixel([x, y]), radius, colour.filled()))?;
                canvas.draw(&Circle::new(pixel([x, y]), radius, BLUE))?;
                let side = if offset[0] < 0.0 { HPos::Right } else { HPos::Left };
                let style = TextStyle::from((FONT, 17)).pos(Pos::new(side, VPos::Center));
                for (line, number) in label.iter().zip(0..) {
                    let start = [x + offset[0], y + offset[1] + Self::LINE * f64::from(number)];
                    canvas.draw_text(line, &style, pixel(start))?;
                }
            }
            Ok(())
        })
    }
}
