//! Eight numbers that go through the same arithmetic, which the compiler turns into vectors.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub(super) const LANES: usize = 8;

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);
    pub const ONE: Self = Self([1.0; LANES]);

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }

    #[inline(always)]
    pub fn dot(left: &[Self], right: &[Self]) -> Self {
        let mut sum = Self::ZERO;
        for (&left, &right) in left.iter().zip(right) {
            sum += left * right;
        }
        sum
    }

    /// `sums` += `self` × `terms`.
    #[inline(always)]
    pub fn times_into(self, terms: &[Self], sums: &mut [Self]) {
        for (sum, &term) in sums.iter_mut().zip(terms) {
            *sum += self * term;
        }
    }
}

macro_rules! by_lane {
    ($($operation:ident $method:ident),*) => {$(
        impl $operation for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..LANES {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }

        impl $operation<f64> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(Self([other; LANES]))
            }
        }
    )*};
}
by_lane!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// The logarithm of a long product, with few calls of `ln`.
pub(super) struct LnProduct {
    product: Lanes,
    factors: usize,
    ln: Lanes,
}

impl LnProduct {
    /// No factor is beyond 10¹², so this many cannot overflow.
    const MOST_FACTORS: usize = 24;
    pub const EMPTY: Self = Self { product: Lanes::ONE, factors: 0, ln: Lanes::ZERO };

    #[inline(always)]
    pub fn times(&mut self, factor: Lanes) {
        (self.product, self.factors) = (self.product * factor, self.factors + 1);
        if self.factors == Self::MOST_FACTORS {
            *self = Self { ln: self.ln(), ..Self::EMPTY };
        }
    }

    #[inline(always)]
    pub fn ln(&self) -> Lanes {
        self.ln + Lanes(self.product.0.map(f64::ln))
    }
}
