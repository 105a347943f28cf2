//! Every operation from burn's own, for any backend. It is also the oracle for the kernels.

mod perceptron;
mod segment;

pub(crate) use perceptron::{matmul, perceptron};
pub(crate) use segment::{gather, head_dots, ids, reduce, weighted_sum};
