//! The two inner loops, written once for AVX-512, AVX2 and NEON.
#![allow(unsafe_code)]

use std::sync::LazyLock;

use pulp::{Arch, Simd, WithSimd};

/// A coefficient, and where the values that it scales begin.
pub type Term = (f32, usize);

/// Where a stretch of the summed dimension begins in the left and in the right matrix.
pub type Segment = (usize, usize);

/// `out[row][column] (+)= Σ left[row][k] right[k][column]`, with `k` running over each segment.
/// The right matrix is dense and `registers` vectors wide.
pub struct Product<'a> {
    pub left: &'a [f32],
    pub left_per_row: usize,
    pub left_per_step: usize,
    pub right: &'a [f32],
    pub registers: usize,
    pub segments: &'a [Segment],
    pub segment_length: usize,
    pub rows: usize,
    pub out: &'a mut [f32],
    pub out_per_row: usize,
    pub accumulate: bool,
}

pub trait Vectors: Sync + Send {
    fn lanes(&self) -> usize;
    /// The widths of the right matrix, in vectors, whose sums fit in the registers.
    fn panel_registers(&self) -> &'static [usize];
    fn multiply(&self, product: Product<'_>);
    /// Fills `out` with the sum of the terms, each a stretch of `source`.
    fn mix(&self, out: &mut [f32], source: &[f32], terms: &[Term]);
}

pub fn native() -> &'static dyn Vectors {
    struct Erase;
    impl WithSimd for Erase {
        type Output = Box<dyn Vectors>;
        fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
            Box::new(simd)
        }
    }
    static NATIVE: LazyLock<Box<dyn Vectors>> = LazyLock::new(|| Arch::new().dispatch(Erase));
    NATIVE.as_ref()
}

pub fn instruction_set() -> &'static str {
    match native().lanes() {
        16 => "AVX-512",
        8 => "AVX2",
        4 => "NEON",
        _ => "no vector instructions",
    }
}

impl<S: Simd> Vectors for S {
    fn lanes(&self) -> usize {
        S::F32_LANES
    }

    fn panel_registers(&self) -> &'static [usize] {
        if S::REGISTER_COUNT >= 32 { &[4, 2, 1] } else { &[2, 1] }
    }

    fn multiply(&self, product: Product<'_>) {
        self.vectorize(product);
    }

    fn mix(&self, out: &mut [f32], source: &[f32], terms: &[Term]) {
        self.vectorize(Mix { out, source, terms });
    }
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        self.check_bounds(self.registers * S::F32_LANES);
        // Even tiles keep enough independent sums in flight to hide the latency of each.
        let mut tiles = self.rows.div_ceil(if self.registers == 1 { 8 } else { 6 });
        let mut row = 0;
        while tiles > 0 {
            let rows = ((self.rows - row) as u32).div_ceil(tiles as u32) as usize;
            macro_rules! specialise {
                ($($registers:literal: $($rows:literal)*;)*) => {
                    match (self.registers, rows) {
                        // SAFETY: the bounds were checked for all rows at this width.
                        $($(($registers, $rows) => unsafe { self.tile::<S, $rows, $registers>(simd, row) },)*)*
                        _ => unreachable!("no such tile"),
                    }
                };
            }
            specialise!(1: 1 2 3 4 5 6 7 8; 2: 1 2 3 4 5 6; 4: 1 2 3 4 5 6;);
            row += rows;
            tiles -= 1;
        }
    }
}

impl Product<'_> {
    #[inline(always)]
    fn check_bounds(&self, width: usize) {
        assert!(self.rows > 0 && self.segment_length > 0);
        let left_reach =
            (self.rows - 1) * self.left_per_row + (self.segment_length - 1) * self.left_per_step;
        for &(left, right) in self.segments {
            assert!(left + left_reach < self.left.len());
            assert!(right + self.segment_length * width <= self.right.len());
        }
        assert!((self.rows - 1) * self.out_per_row + width <= self.out.len());
    }

    /// # Safety
    /// `check_bounds` must have passed for `REGISTERS` vectors, and the rows must exist.
    #[inline(always)]
    unsafe fn tile<S: Simd, const ROWS: usize, const REGISTERS: usize>(
        &mut self,
        simd: S,
        first_row: usize,
    ) {
        let (per_row, per_step) = (self.left_per_row, self.left_per_step);
        let mut sums = [[simd.splat_f32s(0.0); REGISTERS]; ROWS];
        for &(left, right) in self.segments {
            let mut left = self.left.as_ptr().wrapping_add(left + first_row * per_row);
            let mut right = self.right.as_ptr().wrapping_add(right).cast::<[S::f32s; REGISTERS]>();
            for _ in 0..self.segment_length {
                // SAFETY: within the checked reach of this segment.
                let columns = unsafe { right.read_unaligned() };
                for (row, sums) in sums.iter_mut().enumerate() {
                    // SAFETY: likewise.
                    let value = simd.splat_f32s(unsafe { *left.add(row * per_row) });
                    for (sum, column) in sums.iter_mut().zip(columns) {
                        *sum = simd.mul_add_e_f32s(value, column, *sum);
                    }
                }
                left = left.wrapping_add(per_step);
                right = right.wrapping_add(1);
            }
        }
        for (row, sums) in sums.into_iter().enumerate() {
            let out = self.out.as_mut_ptr().wrapping_add((first_row + row) * self.out_per_row);
            for (register, mut sum) in sums.into_iter().enumerate() {
                // SAFETY: within the checked extent of the output.
                unsafe {
                    let out = out.cast::<S::f32s>().add(register);
                    if self.accumulate {
                        sum = simd.add_f32s(sum, out.read_unaligned());
                    }
                    out.write_unaligned(sum);
                }
            }
        }
    }
}

struct Mix<'a> {
    out: &'a mut [f32],
    source: &'a [f32],
    terms: &'a [Term],
}

impl WithSimd for Mix<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let length = self.out.len();
        assert!(self.terms.iter().all(|&(_, start)| start + length <= self.source.len()));
        if length >= 8 * S::F32_LANES {
            self.in_pieces::<S, 8>(simd);
        } else if length >= S::F32_LANES {
            self.in_pieces::<S, 1>(simd);
        } else {
            self.in_pieces::<pulp::Scalar, 1>(pulp::Scalar);
        }
    }
}

impl Mix<'_> {
    /// The last piece overlaps the one before it, so there is no scalar tail.
    #[inline(always)]
    fn in_pieces<S: Simd, const REGISTERS: usize>(&mut self, simd: S) {
        let (length, piece) = (self.out.len(), REGISTERS * S::F32_LANES);
        for index in 0..length.div_ceil(piece) {
            let at = (index * piece).min(length - piece);
            let mut sums = [simd.splat_f32s(0.0); REGISTERS];
            for &(coefficient, start) in self.terms {
                let coefficient = simd.splat_f32s(coefficient);
                let values = self.source.as_ptr().wrapping_add(start + at).cast::<S::f32s>();
                for (register, sum) in sums.iter_mut().enumerate() {
                    // SAFETY: the piece lies within the term, which lies within the source.
                    let value = unsafe { values.add(register).read_unaligned() };
                    *sum = simd.mul_add_e_f32s(coefficient, value, *sum);
                }
            }
            self.out[at..at + piece].copy_from_slice(bytemuck::cast_slice(&sums));
        }
    }
}
