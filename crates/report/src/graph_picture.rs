//! Small graphs side by side, with a model's answers marked.

use plotters::prelude::*;

use crate::picture::{BLUE, Canvas, Drawn, FONT, GREY, PURPLE, RED};
use crate::{Picture, ReportError};

const PANEL: u32 = 260;
const COLUMNS: usize = 4;

/// How a yes-or-no answer for a node or an edge compares with the truth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// Rightly left out.
    Plain,
    /// Rightly chosen.
    Found,
    /// Wrongly left out.
    Missed,
    /// Wrongly chosen.
    Wrong,
}

impl Mark {
    pub(crate) const KEY: [(Self, &str); 3] = [
        (Self::Found, "chosen, and right"),
        (Self::Wrong, "chosen, but wrong"),
        (Self::Missed, "missed"),
    ];

    /// Compares an answer with the truth.
    pub fn of(chosen: bool, truth: bool) -> Self {
        match (chosen, truth) {
            (false, false) => Self::Plain,
            (true, true) => Self::Found,
            (false, true) => Self::Missed,
            (true, false) => Self::Wrong,
        }
    }

    fn style(self) -> ShapeStyle {
        let (colour, width) = [(GREY, 1), (BLUE, 3), (PURPLE, 3), (RED, 3)][self as usize];
        colour.filled().stroke_width(width)
    }
}

/// One graph to draw.
#[derive(Debug, Clone)]
pub struct GraphPanel {
    /// The text above it.
    pub caption: String,
    /// Each node's position in the unit square, and its mark.
    pub nodes: Vec<([f32; 2], Mark)>,
    /// Each edge's two nodes, and its mark.
    pub edges: Vec<([usize; 2], Mark)>,
    /// Text beside some nodes.
    pub labels: Vec<(usize, String)>,
}

/// Draws graphs in rows of four, with a key to the marks.
///
/// # Panics
/// If an edge or a label refers to a node that is not there.
pub fn graph_panels(title: &str, panels: &[GraphPanel]) -> Result<Picture, ReportError> {
    let rows = panels.len().div_ceil(COLUMNS).max(1);
    Picture::draw((PANEL * COLUMNS as u32, PANEL * rows as u32 + 90), |canvas| {
        let body = canvas.margin(10, 0, 0, 0).titled(title, (FONT, 24))?;
        let (key, body) = body.split_vertically(40);
        for ((mark, meaning), x) in Mark::KEY.into_iter().zip((260..).step_by(200)) {
            key.draw(&PathElement::new([(x, 16), (x + 28, 16)], mark.style()))?;
            key.draw(&Text::new(meaning, (x + 36, 10), (FONT, 17)))?;
        }
        body.split_evenly((rows, COLUMNS))
            .iter()
            .zip(panels)
            .try_for_each(|(area, panel)| panel.draw(area))
    })
}

impl GraphPanel {
    fn draw(&self, area: &Canvas) -> Drawn {
        let area = area.titled(&self.caption, (FONT, 17))?;
        let side = area.dim_in_pixel().1 as f32 - 44.0;
        let place = |node: usize| {
            let [x, y] = self.nodes[node].0;
            ((28.0 + x * side) as i32, (18.0 + (1.0 - y) * side) as i32)
        };
        let mut edges = self.edges.clone();
        edges.sort_by_key(|&(_, mark)| mark);
        for (ends, mark) in edges {
            area.draw(&PathElement::new(ends.map(place), mark.style()))?;
        }
        for (node, &(_, mark)) in self.nodes.iter().enumerate() {
            area.draw(&Circle::new(
                place(node),
                if mark == Mark::Plain { 3 } else { 5 },
                mark.style(),
            ))?;
        }
        self.labels.iter().try_for_each(|(node, label)| {
            let (x, y) = place(*node);
            area.draw(&Text::new(label.as_str(), (x + 6, y - 17), (FONT, 16)))
        })
    }
}
