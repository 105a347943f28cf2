//! One small graph, laid out by forces.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::layout::spread;
use crate::picture::{Canvas, Drawn, FONT, GREY, SERIES, shortened};
use crate::{Picture, ReportError};

const MOST_NODES: usize = 500;
const MOST_EDGES: usize = 10_000;
/// More names than this would hide the graph.
const MOST_NAMES: usize = 150;
/// A longer name would run into its neighbours, or off the page.
const LONGEST_NAME: usize = 16;
const EDGE: RGBColor = RGBColor(170, 170, 170);

/// A graph to draw, of up to 500 nodes and 10,000 edges.
#[derive(Debug, Clone)]
pub struct NetworkDrawing {
    /// The text above it.
    pub title: String,
    /// Each node's name, and the group that gives it its colour. The eight largest have one.
    pub nodes: Vec<(String, Option<String>)>,
    /// Each edge's two nodes, and whether it has an arrow.
    pub edges: Vec<([usize; 2], bool)>,
}

impl NetworkDrawing {
    /// Lays the graph out, and draws it.
    ///
    /// # Panics
    /// If an edge refers to a node that is not there.
    pub fn draw(&self) -> Result<Picture, ReportError> {
        let (nodes, edges) = (self.nodes.len(), self.edges.len());
        if nodes > MOST_NODES || edges > MOST_EDGES {
            return Err(ReportError::Draw(format!(
                "the graph has {nodes} nodes and {edges} edges, and the limits are {MOST_NODES} and {MOST_EDGES}"
            )));
        }
        let (side, groups) = ((110.0 * (nodes as f64).sqrt()).clamp(320.0, 1200.0), self.groups());
        let ends: Vec<_> = self.edges.iter().map(|edge| edge.0).collect();
        let places: Vec<_> =
            spread(nodes, &ends).iter().map(|[x, y]| [70.0 + x * side, 70.0 + y * side]).collect();
        let key_width = if groups.is_empty() { 0 } else { 180 };
        Picture::draw((side as u32 + 140 + key_width, side as u32 + 110), |canvas| {
            canvas.draw(&Text::new(self.title.as_str(), (16, 12), (FONT, 24)))?;
            self.edges
                .iter()
                .try_for_each(|&(ends, arrow)| draw_edge(canvas, ends.map(|x| places[x]), arrow))?;
            for ((_, group), &place) in self.nodes.iter().zip(&places) {
                let rank =
                    group.as_ref().map_or(Some(0), |x| groups.iter().position(|other| other == x));
                canvas.draw(&Circle::new(
                    pixel(place),
                    6,
                    SERIES.get(rank.unwrap_or(usize::MAX)).unwrap_or(&GREY).filled(),
                ))?;
            }
            for ((name, _), &[x, y]) in
                self.nodes.iter().zip(&places).filter(|_| nodes <= MOST_NAMES)
            {
                let centred = Pos::new(HPos::Center, VPos::Bottom);
                canvas.draw(&Text::new(
                    shortened(name, LONGEST_NAME),
                    pixel([x, y - 8.0]),
                    TextStyle::from((FONT, 15)).pos(centred),
                ))?;
            }
            let others = (groups.len() > SERIES.len()).then_some(("others", &GREY));
            let key = groups.iter().copied().zip(&SERIES).chain(others);
            key.zip((70..).step_by(24)).try_for_each(|((name, colour), y)| {
                let x = side as i32 + 150;
                canvas.draw(&Circle::new((x, y), 6, colour.filled()))?;
                canvas.draw(&Text::new(
                    shortened(if name.is_empty() { "missing" } else { name }, LONGEST_NAME),
                    (x + 14, y - 6),
                    (FONT, 17),
                ))
            })
        })
    }

    /// From the largest down.
    fn groups(&self) -> Vec<&str> {
        let mut names: Vec<_> =
            self.nodes.iter().filter_map(|(_, group)| group.as_deref()).collect();
        names.sort_unstable();
        let mut groups: Vec<_> = names.chunk_by(|a, b| a == b).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        groups.iter().map(|group| group[0]).collect()
    }
}

pub(crate) fn pixel([x, y]: [f64; 2]) -> (i32, i32) {
    (x.round() as i32, y.round() as i32)
}

pub(crate) fn draw_edge(canvas: &Canvas, [from, to]: [[f64; 2]; 2], arrow: bool) -> Drawn {
    if from == to {
        return canvas.draw(&Circle::new(pixel([to[0] + 7.0, to[1] + 7.0]), 9, EDGE));
    }
    canvas.draw(&PathElement::new([pixel(from), pixel(to)], EDGE))?;
    let length = (to[0] - from[0]).hypot(to[1] - from[1]);
    let [x, y] = [0, 1].map(|axis| (to[axis] - from[axis]) / length);
    let point =
        |back: f64, aside: f64| pixel([to[0] - back * x + aside * y, to[1] - back * y - aside * x]);
    let head = [point(6.0, 0.0), point(17.0, 4.0), point(17.0, -4.0)];
    if arrow { canvas.draw(&Polygon::new(head, RGBColor(110, 110, 110).filled())) } else { Ok(()) }
}
