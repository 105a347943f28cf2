//! Matrix products. A square of 16 × 16 threads keeps a block of the result in its registers,
//! and the factors pass through shared memory a slice at a time.

use cubecl::prelude::*;

use super::evaluate::{load, store};
use super::{Memory, Tile};
use crate::gpu::formula::View;
use crate::gpu::program::{BLOCK, Product, Step, UNITS};

const SIDE: usize = 16;
/// The depth of a slice.
const SLICE: usize = 32;
/// An odd length for a slice's rows spreads its columns over the banks of shared memory.
const PITCH: usize = BLOCK + 1;
/// Room for a slice of each factor, or for a finished block.
pub(super) const SHARED: usize = 2 * SLICE * PITCH;

/// The rows and columns of a block that each thread holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Share {
    rows: usize,
    columns: usize,
}

impl Share {
    fn of(height: usize, width: usize) -> Self {
        let [rows, columns] = [height, width].map(|len| len.min(BLOCK).div_ceil(SIDE));
        Self { rows, columns }
    }
}

/// A block of the result, and the ends of the whole.
#[derive(CubeType, Clone, Copy)]
#[expand(derive(Clone, Copy))]
struct Block {
    top: usize,
    left: usize,
    bottom: usize,
    right: usize,
}

#[cube]
#[allow(clippy::needless_range_loop, reason = "the loop is unrolled when it is compiled")]
pub(super) fn products(
    memory: &mut Memory,
    shared: &mut Shared<[f32]>,
    tile: Tile,
    #[comptime] terms: Vec<Product>,
    #[comptime] step: Step,
) {
    let (width, share) = (comptime![step.width], comptime![Share::of(BLOCK, step.width)]);
    for across in 0..comptime![width.div_ceil(BLOCK)] {
        let block = Block {
            top: tile.start,
            left: across * BLOCK,
            bottom: tile.end,
            right: width.runtime(),
        };
        let mut sums = zeros(share);
        #[unroll]
        for place in 0..comptime![terms.len()] {
            let term = comptime![terms[place]];
            let depth = comptime![term.depth].runtime();
            accumulate(
                &*memory,
                shared,
                &mut sums,
                block,
                0usize,
                depth,
                comptime![[term.left, term.right]],
                share,
            );
        }
        finish(memory, shared, &sums, block, tile, share, comptime![step.clone()], false);
    }
}

#[cube]
pub(super) fn gram(
    memory: &mut Memory,
    shared: &mut Shared<[f32]>,
    tile: Tile,
    #[comptime] left: View,
    #[comptime] right: View,
    #[comptime] height: usize,
    #[comptime] step: Step,
) {
    let (width, share) = (comptime![step.width], comptime![Share::of(height, step.width)]);
    for down in 0..comptime![height.div_ceil(BLOCK)] {
        for across in 0..comptime![width.div_ceil(BLOCK)] {
            let block = Block {
                top: down * BLOCK,
                left: across * BLOCK,
                bottom: height.runtime(),
                right: width.runtime(),
            };
            let mut sums = zeros(share);
            accumulate(
                &*memory,
                shared,
                &mut sums,
                block,
                tile.start,
                tile.end,
                comptime![[left.transposed(), right]],
                share,
            );
            finish(memory, shared, &sums, block, tile, share, comptime![step.clone()], true);
        }
    }
}

#[cube]
fn zeros(#[comptime] share: Share) -> Array<f32> {
    let mut sums = Array::<f32>::new(comptime![share.rows * share.columns]);
    #[unroll]
    for place in 0..comptime![share.rows * share.columns] {
        sums[place] = 0.0;
    }
    sums
}

/// Adds the product of the factors over the depths from `start` to `end`.
#[cube]
fn accumulate(
    memory: &Memory,
    shared: &mut Shared<[f32]>,
    sums: &mut Array<f32>,
    block: Block,
    start: usize,
    end: usize,
    #[comptime] factors: [View; 2],
    #[comptime] share: Share,
) {
    let (rows, columns) = (comptime![share.rows], comptime![share.columns]);
    let (y, x) = (UNIT_POS as usize / SIDE, UNIT_POS as usize % SIDE);
    let mut depth = start;
    while depth < end {
        stage(
            memory,
            shared,
            block.top,
            block.bottom,
            depth,
            end,
            comptime![factors[0]],
            rows,
            0usize,
        );
        let right = comptime![factors[1].transposed()];
        stage(
            memory,
            shared,
            block.left,
            block.right,
            depth,
            end,
            right,
            columns,
            comptime![SLICE * PITCH],
        );
        sync_cube();
        for k in 0..min(end - depth, SLICE) {
            let mut weights = Array::<f32>::new(columns);
            #[unroll]
            for column in 0..columns {
                weights[column] = shared[(SLICE + k) * PITCH + column * SIDE + x];
            }
            #[unroll]
            for row in 0..rows {
                let factor = shared[k * PITCH + row * SIDE + y];
                #[unroll]
                for column in 0..columns {
                    let place = comptime![row * columns + column];
                    sums[place] = fma(factor, weights[column], sums[place]);
                }
            }
        }
        sync_cube();
        depth += SLICE;
    }
}

/// Copies a slice of a view whose columns are the depths. Places past the ends repeat the last.
#[cube]
fn stage(
    memory: &Memory,
    shared: &mut Shared<[f32]>,
    first_row: usize,
    end_row: usize,
    depth: usize,
    end: usize,
    #[comptime] view: View,
    #[comptime] per_thread: usize,
    #[comptime] start: usize,
) {
    let rows = comptime![per_thread * SIDE];
    #[unroll]
    for round in 0..comptime![rows * SLICE / UNITS] {
        let place = round * UNITS + UNIT_POS as usize;
        // Neighbouring threads read neighbouring floats.
        let row = if comptime![view.across == 1] { place / SLICE } else { place % rows };
        let k = if comptime![view.across == 1] { place % SLICE } else { place / rows };
        let value = load(memory, min(first_row + row, end_row - 1), min(depth + k, end - 1), view);
        shared[start + k * PITCH + row] = value;
    }
}

/// Hands the block through shared memory, so that its formulas are compiled only once.
#[cube]
fn finish(
    memory: &mut Memory,
    shared: &mut Shared<[f32]>,
    sums: &Array<f32>,
    block: Block,
    tile: Tile,
    #[comptime] share: Share,
    #[comptime] step: Step,
    #[comptime] flat: bool,
) {
    let (rows, columns) = (comptime![share.rows], comptime![share.columns]);
    let (y, x) = (UNIT_POS as usize / SIDE, UNIT_POS as usize % SIDE);
    let pitch = comptime![columns * SIDE];
    #[unroll]
    for row in 0..rows {
        #[unroll]
        for column in 0..columns {
            shared[(row * SIDE + y) * pitch + column * SIDE + x] =
                sums[comptime![row * columns + column]];
        }
    }
    sync_cube();
    for round in 0..comptime![rows * columns] {
        let place = round * UNITS + UNIT_POS as usize;
        let (row, column) = (block.top + place / pitch, block.left + place % pitch);
        if row < block.bottom && column < block.right {
            if flat {
                store(
                    memory,
                    tile.number,
                    row * block.right + column,
                    shared[place],
                    comptime![step.clone()],
                );
            } else {
                store(memory, row, column, shared[place], comptime![step.clone()]);
            }
        }
    }
    sync_cube();
}
