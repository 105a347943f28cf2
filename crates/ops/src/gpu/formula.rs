//! A float for each row and column, as a tree that the kernel is compiled from.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// A buffer, by its place among those of a plan or a launch.
pub(super) type Buffer = usize;
/// A `u32` that is given at each launch, so that changing it compiles nothing.
pub(super) type Scalar = usize;

/// Where the float of each row and column lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct View {
    pub buffer: Buffer,
    pub start: usize,
    pub down: usize,
    pub across: usize,
    /// This many neighbouring columns read the same float.
    pub repeat: usize,
    /// Turns each row into another first.
    pub picks: Option<List>,
}

/// Some `u32`s within a buffer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct List {
    pub buffer: Buffer,
    pub start: Scalar,
}

impl View {
    /// The view that begins at this row and column.
    pub fn offset(self, row: usize, column: usize) -> Self {
        Self { start: self.start + row * self.down + column * self.across, ..self }
    }

    pub fn transposed(self) -> Self {
        Self { down: self.across, across: self.down, ..self }
    }

    pub fn picked_by(self, picks: Option<List>) -> Self {
        Self { picks, ..self }
    }

    /// One row for all rows.
    pub fn row(self, row: usize) -> Self {
        Self { down: 0, ..self.offset(row, 0) }
    }

    /// One column for all columns.
    pub fn column(self, column: usize) -> Self {
        Self { across: 0, ..self.offset(0, column) }
    }

    /// Each column for a head of this many.
    pub fn per_head(self, width: usize) -> Self {
        Self { repeat: width.max(1), ..self }
    }

    pub fn visit(&mut self, visitor: &mut impl FnMut(&mut Buffer)) {
        visitor(&mut self.buffer);
        self.picks.iter_mut().for_each(|picks| visitor(&mut picks.buffer));
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Formula {
    /// The bits of a finite float.
    Constant(u32),
    /// The bits of any float.
    Given(Scalar),
    Load(View),
    /// What the step has computed for this row and column.
    Outcome,
    /// The size of the row's segment by these offsets, or of the segment that the ids give it.
    Size(List, Option<List>),
    /// 1 in the column that is the row's id, and else 0.
    OneHot(List),
    /// 1 where dropout keeps the element, and else 0, from two keys and a threshold in a row.
    Kept(Scalar),
    Unary(Function, Box<Self>),
    Binary(Operator, Box<[Self; 2]>),
    /// The third where the first two pass the test, and else the fourth.
    Choice(Test, Box<[Self; 4]>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Function {
    Exp,
    Log,
    Sqrt,
    Tanh,
    Erf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
}

/// NaN passes neither.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Test {
    AtMost,
    Equal,
}

impl Formula {
    pub fn apply(self, function: Function) -> Self {
        Self::Unary(function, Box::new(self))
    }

    pub fn square(self) -> Self {
        self.clone() * self
    }

    pub fn choose(
        self,
        (test, other): (Test, impl Into<Self>),
        then: impl Into<Self>,
        otherwise: impl Into<Self>,
    ) -> Self {
        Self::Choice(test, Box::new([self, other.into(), then.into(), otherwise.into()]))
    }

    pub fn sum(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().reduce(Add::add).unwrap_or(0.0.into())
    }

    pub fn visit(&mut self, visitor: &mut impl FnMut(&mut Buffer)) {
        match self {
            Self::Constant(_) | Self::Given(_) | Self::Outcome | Self::Kept(_) => {}
            Self::Load(view) => view.visit(visitor),
            Self::OneHot(ids) => visitor(&mut ids.buffer),
            Self::Size(offsets, ids) => {
                ids.iter_mut().chain([offsets]).for_each(|list| visitor(&mut list.buffer));
            }
            Self::Unary(_, operand) => operand.visit(visitor),
            Self::Binary(_, operands) => operands.iter_mut().for_each(|x| x.visit(visitor)),
            Self::Choice(_, operands) => operands.iter_mut().for_each(|x| x.visit(visitor)),
        }
    }
}

impl From<f32> for Formula {
    fn from(value: f32) -> Self {
        Self::Constant(value.to_bits())
    }
}

impl From<View> for Formula {
    fn from(view: View) -> Self {
        Self::Load(view)
    }
}

impl Neg for Formula {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        operators!(@for Formula, $operator, $method);
        operators!(@for View, $operator, $method);
    )*};
    (@for $left:ident, $operator:ident, $method:ident) => {
        impl<T: Into<Formula>> $operator<T> for $left {
            type Output = Formula;

            fn $method(self, other: T) -> Formula {
                Formula::Binary(Operator::$operator, Box::new([self.into(), other.into()]))
            }
        }
    };
}
operators!(Add add, Sub sub, Mul mul, Div div);
