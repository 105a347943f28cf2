//! The outcome of an experiment: its figures as text or JSON, and its pictures as SVG.

mod bar_chart;
mod diagram;
mod folder;
mod graph_picture;
mod heat_map;
mod layout;
mod line_chart;
mod matrix_picture;
mod network;
mod panels;
mod picture;
mod report;

pub use bar_chart::BarChart;
pub use diagram::{Diagram, DiagramNode};
pub use folder::{Destination, OutputFolder, ReportError, refuse_existing, write_whole};
pub use graph_picture::{GraphPanel, Mark, graph_panels};
pub use heat_map::HeatMap;
pub use line_chart::LineChart;
pub use matrix_picture::MatrixPicture;
pub use network::NetworkDrawing;
pub use panels::{Panel, draw_panels};
pub use picture::Picture;
pub use report::{Report, first_names, rounded};
