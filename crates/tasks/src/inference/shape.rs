//! The thirteen structures of Yoon et al. (2018).

use std::ops::Range;

use crate::particles::all_pairs;

/// How the variables of a field are joined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "they have their usual names")]
pub enum Shape {
    Star,
    BinaryTree,
    Path,
    Cycle,
    Ladder,
    Grid,
    CircularLadder,
    Barbell,
    Lollipop,
    Wheel,
    Bipartite,
    Tripartite,
    Complete,
}

impl Shape {
    /// Those without a loop, on which belief propagation is exact.
    pub const TREES: [Self; 3] = [Self::Star, Self::BinaryTree, Self::Path];

    /// The others.
    pub const LOOPY: [Self; 10] = [
        Self::Cycle,
        Self::Ladder,
        Self::Grid,
        Self::CircularLadder,
        Self::Barbell,
        Self::Lollipop,
        Self::Wheel,
        Self::Bipartite,
        Self::Tripartite,
        Self::Complete,
    ];

    /// Its name, in lower case.
    pub fn name(self) -> String {
        match self {
            Self::BinaryTree => "binary tree".into(),
            Self::CircularLadder => "circular ladder".into(),
            other => format!("{other:?}").to_lowercase(),
        }
    }

    /// The pairs that are joined among `count` variables, with the lower number first.
    pub(super) fn pairs(self, count: usize) -> impl Iterator<Item = (usize, usize)> {
        let (half, last) = (count / 2, count.saturating_sub(1));
        let side = count.isqrt().max(1);
        all_pairs(count).filter(move |&(a, b)| {
            let in_rows_of = |width: usize| b == a + width || (b == a + 1 && b % width != 0);
            let within = |part: Range<usize>| part.contains(&a) && part.contains(&b);
            match self {
                Self::Star => a == 0,
                Self::BinaryTree => a == (b - 1) / 2,
                Self::Path => b == a + 1,
                Self::Cycle => b == a + 1 || (a, b) == (0, last),
                Self::Ladder => in_rows_of(2),
                Self::Grid => in_rows_of(side),
                Self::CircularLadder => {
                    in_rows_of(2) || (a < 2 && b + 2 >= count && a % 2 == b % 2)
                }
                Self::Barbell => b == a + 1 || within(0..half) || within(count - half..count),
                Self::Lollipop => b == a + 1 || within(0..count - half),
                Self::Wheel => a == 0 || b == a + 1 || (a, b) == (1, last),
                Self::Bipartite => a % 2 != b % 2,
                Self::Tripartite => a % 3 != b % 3,
                Self::Complete => true,
            }
        })
    }
}
