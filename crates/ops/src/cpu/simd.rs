//! One source for AVX-512, AVX2, NEON and plain floats, chosen at run time.

use std::ops::{Add, Div, Mul, Sub};
use std::sync::LazyLock;

use pulp::{Arch, Simd};

pub(super) static ARCH: LazyLock<Arch> =
    LazyLock::new(|| match std::env::var("GRAPHNETS_SIMD").as_deref() {
        Ok("scalar") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    });

/// Compiles the body once for each instruction set, and runs the one in use. Whatever the body
/// calls must be `#[inline(always)]`, or it is compiled without those instructions.
///
/// The other forms also make `width` a constant at the usual or the given widths, so that loops
/// unroll.
macro_rules! vectorised {
    (|$simd:ident| $body:expr) => {
        match *$crate::cpu::simd::ARCH {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4($simd) => $simd.vectorize($crate::cpu::simd::once(
                #[inline(always)]
                move || $body,
            )),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3($simd) => $simd.vectorize($crate::cpu::simd::once(
                #[inline(always)]
                move || $body,
            )),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon($simd) => $body,
            _ => {
                let $simd = pulp::Scalar;
                $body
            }
        }
    };
    (|$simd:ident, $width:ident| $body:expr) => {
        vectorised!(|$simd, $width in 16 32 64 128| $body)
    };
    (|$simd:ident, $width:ident in $($usual:literal)*| $body:expr) => {
        match $width {
            $($usual => vectorised!(|$simd| {
                let $width: usize = $usual;
                $body
            }),)*
            _ => vectorised!(|$simd| $body),
        }
    };
}

/// Makes a closure `FnOnce`. Any other kind is called through a shim that lacks the instructions.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn once<R, F: FnOnce() -> R>(closure: F) -> F {
    closure
}

/// The instructions that the CPU kernels use: `avx512`, `avx2`, `neon` or `scalar`.
///
/// It is the widest set that the processor has. Setting the environment variable
/// `GRAPHNETS_SIMD` to `avx2` or `scalar` narrows it.
pub fn instruction_set() -> &'static str {
    match lanes() {
        16 => "avx512",
        8 => "avx2",
        4 => "neon",
        _ => "scalar",
    }
}

/// The floats in one vector.
#[inline]
pub(super) fn lanes() -> usize {
    static LANES: LazyLock<usize> = LazyLock::new(|| vectorised!(|simd| simd.lanes()));
    *LANES
}

/// `width`, rounded up to whole vectors.
#[inline]
pub(super) fn padded(width: usize) -> usize {
    let spare = lanes() - 1;
    (width + spare) & !spare
}

pub(super) const MOST_LANES: usize = 16;

/// An instruction set. pulp's own partial loads go through a jump table, which is too slow here.
pub(super) trait Lanes: Simd {
    #[inline(always)]
    fn load_first(self, values: &[f32]) -> Self::f32s {
        self.partial_load_f32s(values)
    }

    #[inline(always)]
    fn store_first(self, values: &mut [f32], vector: Self::f32s) {
        self.partial_store_f32s(values, vector);
    }

    /// The lanes of `a` and `b` in turn: a₀ b₀ a₁ b₁ and so on.
    #[inline(always)]
    fn zip(self, a: Self::f32s, b: Self::f32s) -> [Self::f32s; 2] {
        let (pair, mut zipped) = ([a, b], [a, b]);
        let lanes: &[f32] = bytemuck::cast_slice(&pair);
        for (place, lane) in bytemuck::cast_slice_mut(&mut zipped).iter_mut().enumerate() {
            *lane = lanes[place % 2 * Self::F32_LANES + place / 2];
        }
        zipped
    }

    /// Transposes the square of the first vectors, as many as there are lanes.
    #[inline(always)]
    fn transposed(self, mut square: [Vector<Self>; MOST_LANES]) -> [Vector<Self>; MOST_LANES] {
        let half = Self::F32_LANES / 2;
        for _ in 0..Self::F32_LANES.ilog2() {
            let rows = square;
            for row in 0..half {
                [square[2 * row].1, square[2 * row + 1].1] =
                    self.zip(rows[row].1, rows[row + half].1);
            }
        }
        square
    }

    #[inline(always)]
    fn lanes(self) -> usize {
        Self::F32_LANES
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Vector<Self> {
        Vector(self, self.splat_f32s(value))
    }

    /// The vectors that cover a row. The last may be partial.
    #[inline(always)]
    fn spans(self, width: usize) -> Spans<Self> {
        Spans { simd: self, next: 0, width }
    }
}

impl Lanes for pulp::Scalar {}

#[cfg(target_arch = "aarch64")]
impl Lanes for pulp::aarch64::Neon {}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use pulp::cast;
    use pulp::x86::{V3, V4};

    #[inline(always)]
    fn first_of_16(count: usize) -> u16 {
        ((1u32 << count.min(16)) - 1) as u16
    }

    #[inline(always)]
    fn first_of_8(simd: V3, count: usize) -> __m256i {
        let count = simd.avx._mm256_set1_epi32(count.min(8) as i32);
        simd.avx2._mm256_cmpgt_epi32(count, cast([0i32, 1, 2, 3, 4, 5, 6, 7]))
    }

    impl super::Lanes for V4 {
        #[inline(always)]
        fn load_first(self, values: &[f32]) -> Self::f32s {
            // SAFETY: `self` proves the instructions, and the mask keeps within the slice.
            cast(unsafe { _mm512_maskz_loadu_ps(first_of_16(values.len()), values.as_ptr()) })
        }

        #[inline(always)]
        fn store_first(self, values: &mut [f32], vector: Self::f32s) {
            let mask = first_of_16(values.len());
            // SAFETY: as above.
            unsafe { _mm512_mask_storeu_ps(values.as_mut_ptr(), mask, cast(vector)) }
        }

        #[inline(always)]
        fn zip(self, a: Self::f32s, b: Self::f32s) -> [Self::f32s; 2] {
            let low = cast([0i32, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23]);
            let high = self.avx512f._mm512_add_epi32(low, cast([8i32; 16]));
            cast([
                self.avx512f._mm512_permutex2var_ps(cast(a), low, cast(b)),
                self.avx512f._mm512_permutex2var_ps(cast(a), high, cast(b)),
            ])
        }
    }

    impl super::Lanes for V3 {
        #[inline(always)]
        fn load_first(self, values: &[f32]) -> Self::f32s {
            // SAFETY: as above.
            cast(unsafe { _mm256_maskload_ps(values.as_ptr(), first_of_8(self, values.len())) })
        }

        #[inline(always)]
        fn store_first(self, values: &mut [f32], vector: Self::f32s) {
            let mask = first_of_8(self, values.len());
            // SAFETY: as above.
            unsafe { _mm256_maskstore_ps(values.as_mut_ptr(), mask, cast(vector)) }
        }

        #[inline(always)]
        fn zip(self, a: Self::f32s, b: Self::f32s) -> [Self::f32s; 2] {
            let low = self.avx._mm256_unpacklo_ps(cast(a), cast(b));
            let high = self.avx._mm256_unpackhi_ps(cast(a), cast(b));
            cast([
                self.avx._mm256_permute2f128_ps::<0x20>(low, high),
                self.avx._mm256_permute2f128_ps::<0x31>(low, high),
            ])
        }
    }
}

/// One register of floats.
#[derive(Clone, Copy)]
pub(super) struct Vector<S: Lanes>(S, S::f32s);

macro_rules! operators {
    ($($operator:ident $method:ident $instruction:ident),*) => {$(
        impl<S: Lanes> $operator for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }
    )*};
}
operators!(Add add add_f32s, Sub sub sub_f32s, Mul mul mul_f32s, Div div div_f32s);

impl<S: Lanes> Vector<S> {
    /// self × factor + addend
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(self.0, self.0.mul_add_e_f32s(self.1, factor.1, addend.1))
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.0.reduce_sum_f32s(self.1)
    }

    /// `then` where self < other, and `otherwise` elsewhere, which includes NaN.
    #[inline(always)]
    pub fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        let mask = self.0.less_than_f32s(self.1, other.1);
        Self(self.0, self.0.select_f32s(mask, then.1, otherwise.1))
    }

    /// `then` where self = other, and `otherwise` elsewhere, which includes NaN.
    #[inline(always)]
    pub fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self {
        let mask = self.0.equal_f32s(self.1, other.1);
        Self(self.0, self.0.select_f32s(mask, then.1, otherwise.1))
    }
}

/// The columns of a row that one vector holds.
#[derive(Clone, Copy)]
pub(super) struct Span<S> {
    pub simd: S,
    pub start: usize,
    pub len: usize,
}

impl<S: Lanes> Span<S> {
    /// Lanes past the span are 0.
    #[inline(always)]
    pub fn load(self, row: &[f32]) -> Vector<S> {
        let values = &row[self.start..][..self.len];
        if self.len == S::F32_LANES {
            Vector(self.simd, bytemuck::pod_read_unaligned(bytemuck::cast_slice(values)))
        } else {
            Vector(self.simd, self.simd.load_first(values))
        }
    }

    #[inline(always)]
    pub fn store(self, row: &mut [f32], vector: Vector<S>) {
        let values = &mut row[self.start..][..self.len];
        if self.len == S::F32_LANES {
            bytemuck::cast_slice_mut(values).copy_from_slice(bytemuck::bytes_of(&vector.1));
        } else {
            self.simd.store_first(values, vector.1);
        }
    }

    /// Zeroes the lanes past the span.
    #[inline(always)]
    pub fn clip(self, vector: Vector<S>) -> Vector<S> {
        const LANE: [f32; 16] =
            [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        if self.len == S::F32_LANES {
            return vector;
        }
        let lane = Span { start: 0, len: S::F32_LANES, ..self }.load(&LANE);
        lane.if_less(self.simd.splat(self.len as f32), vector, self.simd.splat(0.0))
    }
}

pub(super) struct Spans<S> {
    simd: S,
    next: usize,
    width: usize,
}

impl<S: Lanes> Iterator for Spans<S> {
    type Item = Span<S>;

    #[inline(always)]
    fn next(&mut self) -> Option<Span<S>> {
        let start = self.next;
        if start >= self.width {
            return None;
        }
        self.next += S::F32_LANES;
        Some(Span { simd: self.simd, start, len: S::F32_LANES.min(self.width - start) })
    }
}
