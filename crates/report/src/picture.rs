//! A finished drawing, and the style that all drawings share.

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::ReportError;

pub(crate) const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
pub(crate) const BLUE: RGBColor = RGBColor(0, 114, 178);
pub(crate) const RED: RGBColor = RGBColor(213, 94, 0);
pub(crate) const GREEN: RGBColor = RGBColor(0, 158, 115);
pub(crate) const PURPLE: RGBColor = RGBColor(204, 121, 167);
pub(crate) const GREY: RGBColor = RGBColor(200, 200, 200);
pub(crate) const SERIES: [RGBColor; 8] = [
    BLUE,
    RED,
    GREEN,
    PURPLE,
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(200, 190, 40),
    RGBColor(0, 0, 0),
];

pub(crate) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(crate) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// An SVG image.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Picture(String);

impl Picture {
    pub(crate) fn draw(
        size: (u32, u32),
        draw: impl FnOnce(&Canvas) -> Drawn,
    ) -> Result<Self, ReportError> {
        let mut svg = String::new();
        let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let drawn =
            canvas.fill(&WHITE).and_then(|()| draw(&canvas)).and_then(|()| canvas.present());
        drawn.map_err(|error| ReportError::Draw(error.to_string()))?;
        drop(canvas);
        // XML has no way to write control characters, which a user's text may hold.
        svg.retain(|sign| sign == '\n' || !sign.is_control());
        Ok(Self(svg))
    }

    /// Puts more SVG on top. It must hold no text of a user's.
    pub(crate) fn with_elements(mut self, elements: &str) -> Self {
        self.0.insert_str(self.0.rfind("</svg>").unwrap_or(self.0.len()), elements);
        self
    }

    /// The text of the SVG file.
    pub fn svg(&self) -> &str {
        &self.0
    }
}

/// At most so many characters, of which the last shows that there were more.
pub(crate) fn shortened(name: &str, most: usize) -> String {
    match name.chars().count() > most {
        true => name.chars().take(most - 1).chain(['…']).collect(),
        false => name.into(),
    }
}
