//! Why a model could not be built or run.

use graphnets_graph::{GraphError, Level, Widths};
use graphnets_ops::DeviceError;

use crate::Input;

/// Why a model could not be built or run.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum ModelError {
    /// The graph lacks something that the model needs.
    #[error(transparent)]
    Graph(#[from] GraphError),
    /// The device cannot hold what the model computes.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// A block must read an attribute that is absent.
    #[error("`reading` asks for `Input::{0:?}`, but there is no {level} attribute", level = .0.source())]
    AbsentInput(Input),
    /// A block is asked to read what only another kind of block can.
    #[error("`Input::{input:?}` is not among this block's inputs, which are {offered:?}")]
    ForeignInput { input: Input, offered: Vec<Input> },
    /// None of a block's update functions has anything to read.
    #[error("the block has nothing to read in a graph of the widths {0}")]
    NothingToRead(Widths),
    /// Two widths that must be equal are not.
    #[error("{left} is {left_width} wide, but {right} is {right_width} wide")]
    WidthMismatch { left: &'static str, left_width: usize, right: &'static str, right_width: usize },
    /// A block that is to run again on its own output changes the widths.
    #[error("a repeated block must keep its widths, but it takes {input} and gives {output}")]
    NotRepeatable { input: Widths, output: Widths },
    /// A graph has other attributes than the model was built for.
    #[error("the {graph} has the widths {found}, but the model was built for {expected}")]
    WrongWidths { graph: &'static str, found: Widths, expected: Widths },
    /// Two graphs that are read together have different topologies.
    #[error("the input and the state must have the same topology")]
    DifferentTopologies,
    /// A user's update function or aggregator gave a tensor of the wrong shape.
    #[error("a custom {part} gave the shape {found:?} instead of {expected:?}")]
    WrongShape { part: &'static str, found: [usize; 2], expected: [usize; 2] },
    /// A setting is out of range, or does not suit its place.
    #[error("{0}")]
    Setting(String),
    /// A config asks for more weights than [`Init::at_most`](crate::Init::at_most) allows.
    #[error("the config asks for more than {0} weights")]
    TooManyWeights(usize),
    /// A config that was deserialised names a user's part, whose code it does not hold.
    #[error("the config has a custom part; build the model in code and call `load_weights`")]
    CustomPart,
    /// An error in one part of a model.
    #[error("{place}: {cause}")]
    Within { place: String, cause: Box<Self> },
}

impl ModelError {
    /// Gives [`WrongWidths`](Self::WrongWidths) unless the named graph has the expected widths.
    pub fn check_widths(graph: &'static str, found: Widths, expected: Widths) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::WrongWidths { graph, found, expected }) }
    }

    /// Says in which part of a model the error arose.
    pub fn within(self, place: impl Into<String>) -> Self {
        Self::Within { place: place.into(), cause: Box::new(self) }
    }

    /// The error without the places around it.
    pub fn cause(&self) -> &Self {
        match self {
            Self::Within { cause, .. } => cause.cause(),
            other => other,
        }
    }

    pub(crate) fn in_block(self, level: Level) -> Self {
        self.within(format!("{level} block"))
    }
}

pub(crate) fn require(holds: bool, rule: &str) -> Result<(), ModelError> {
    if holds { Ok(()) } else { Err(ModelError::Setting(rule.to_owned())) }
}

pub(crate) fn require_equal(
    (left, left_width): (&'static str, usize),
    (right, right_width): (&'static str, usize),
) -> Result<(), ModelError> {
    if left_width == right_width {
        return Ok(());
    }
    Err(ModelError::WidthMismatch { left, left_width, right, right_width })
}

pub(crate) fn require_shape(
    part: &'static str,
    found: [usize; 2],
    expected: [usize; 2],
) -> Result<(), ModelError> {
    if found == expected { Ok(()) } else { Err(ModelError::WrongShape { part, found, expected }) }
}
