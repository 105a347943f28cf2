//! Signed values as coloured cells.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::picture::{BLUE, FONT, RED, shortened};
use crate::{Picture, ReportError};

const ROW: i32 = 14;
const CELL: i32 = 60;
const LABELS: i32 = 220;
const HEADING: i32 = 26;
const TOP: i32 = 100;

/// A named row of values.
type Row = (String, Vec<f64>);
/// Named rows.
type Group = (String, Vec<Row>);

/// Panels side by side, each with groups of rows. Blue is above 0 and orange below, on one scale.
#[derive(Debug, Clone)]
pub struct HeatMap {
    title: String,
    columns: Vec<String>,
    panels: Vec<(String, Vec<Group>)>,
}

impl HeatMap {
    /// A map whose panels will have these columns.
    pub fn new(title: &str, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            title: title.into(),
            columns: columns.into_iter().map(Into::into).collect(),
            panels: Vec::new(),
        }
    }

    /// Adds a panel. Each group is a name and rows, and each row a name and values.
    pub fn with_panel(mut self, name: &str, groups: impl IntoIterator<Item = Group>) -> Self {
        self.panels.push((name.into(), groups.into_iter().collect()));
        self
    }

    /// Draws the map, with its scale below.
    pub fn draw(&self) -> Result<Picture, ReportError> {
        let rows = self.panels.iter().flat_map(|(_, groups)| groups).flat_map(|(_, rows)| rows);
        let largest = rows
            .flat_map(|(_, values)| values)
            .fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs()));
        let length = |groups: &[Group]| {
            groups.iter().map(|(_, rows)| HEADING + ROW * rows.len() as i32).sum()
        };
        let bottom = TOP + self.panels.iter().map(|(_, groups)| length(groups)).max().unwrap_or(0);
        let panel_width = LABELS + CELL * self.columns.len() as i32;
        let width = (panel_width * self.panels.len() as i32 + 40).max(720);
        Picture::draw((width as u32, bottom as u32 + 70), |canvas| {
            let text = |words: &str, size, anchor, at| {
                canvas.draw_text(
                    words,
                    &TextStyle::from((FONT, size)).pos(Pos::new(anchor, VPos::Center)),
                    at,
                )
            };
            let cell = |value: f64, (x, y): (i32, i32), width| {
                let colour = if value < 0.0 { RED } else { BLUE }.mix(value.abs() / largest);
                canvas.draw(&Rectangle::new([(x, y), (x + width, y + ROW)], colour.filled()))
            };
            text(&self.title, 22, HPos::Center, (width / 2, 28))?;
            for (panel, (name, groups)) in (0..).zip(&self.panels) {
                let (left, mut y) = (panel * panel_width + LABELS, TOP);
                text(name, 20, HPos::Center, (left + (panel_width - LABELS) / 2, TOP - 34))?;
                for (place, column) in (0..).zip(&self.columns) {
                    text(column, 16, HPos::Center, (left + place * CELL + CELL / 2, TOP - 10))?;
                }
                for (group, rows) in groups {
                    text(group, 17, HPos::Right, (left - 8, y + HEADING - 11))?;
                    y += HEADING;
                    for (name, values) in rows {
                        text(&shortened(name, 32), 13, HPos::Right, (left - 8, y + ROW / 2))?;
                        (0..).zip(values).try_for_each(|(place, &x)| {
                            cell(x, (left + place * CELL, y), CELL - 2)
                        })?;
                        y += ROW;
                    }
                }
            }
            (-10..=10).try_for_each(|step| {
                cell(largest * f64::from(step) / 10.0, (width / 2 + 10 * step - 5, bottom + 30), 10)
            })?;
            text(&format!("−{largest:.2}"), 16, HPos::Right, (width / 2 - 112, bottom + 37))?;
            text(&format!("+{largest:.2}"), 16, HPos::Left, (width / 2 + 112, bottom + 37))
        })
    }
}
