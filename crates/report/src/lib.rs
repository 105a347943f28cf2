//! The outcome of an experiment: its figures as text or JSON, and its pictures as SVG.

mod folder;
mod graph_picture;
mod line_chart;
mod picture;
mod report;

pub use folder::{OutputFolder, ReportError};
pub use graph_picture::{GraphPanel, Mark, graph_panels};
pub use line_chart::LineChart;
pub use picture::Picture;
pub use report::Report;
