//! Sums and maxima, each in an order that the shape alone fixes.

use cubecl::prelude::*;

use super::evaluate::{evaluate, listed, store};
use super::{Memory, Tile, scalar};
use crate::gpu::program::{Fold, Over, Step, UNITS};

#[cube]
pub(super) fn fold(
    memory: &mut Memory,
    shared: &mut Shared<[f32]>,
    tile: Tile,
    #[comptime] how: Fold,
    #[comptime] step: Step,
) {
    let (width, lanes) = (comptime![step.width], comptime![how.lanes]);
    let at_once = comptime![UNITS / lanes];
    // Neighbouring threads read neighbouring columns.
    let along_row = comptime![matches!(how.over, Over::Columns(_))];
    let unit = UNIT_POS as usize;
    let lane = if along_row { unit % lanes } else { unit / at_once };
    let member = if along_row { unit / lanes } else { unit % at_once };
    let whole_tile = comptime![how.over == Over::Tile];
    let first_row = if whole_tile { tile.number } else { tile.start };
    let results = if whole_tile { width.runtime() } else { (tile.end - tile.start) * width };

    let mut done = 0usize;
    while done < results {
        let place = done + member;
        let (row, column) = (first_row + place / width, place % width);
        let mut total = 0.0f32;
        if place < results {
            total = share_of_lane(&*memory, tile, row, column, lane, width, comptime![how.clone()]);
        }
        if comptime![lanes > 1] {
            shared[lane * at_once + member] = total;
            sync_cube();
            if lane == 0 {
                for other in 1..lanes {
                    total = combine(
                        total,
                        shared[other * at_once + member],
                        comptime![how.lowest.is_some()],
                    );
                }
            }
            sync_cube();
        }
        if lane == 0 && place < results {
            store(memory, row, column, total, comptime![step.clone()]);
        }
        done += at_once;
    }
}

#[cube]
fn share_of_lane(
    memory: &Memory,
    tile: Tile,
    row: usize,
    column: usize,
    lane: usize,
    #[comptime] width: usize,
    #[comptime] how: Fold,
) -> f32 {
    let mut total = 0.0f32;
    if comptime![how.lowest.is_some()] {
        total = f32::reinterpret(*memory.scalars.index(comptime![how.lowest.unwrap()]));
    }
    let mut place = lane;
    let end = match comptime![how.over] {
        Over::Columns(count) => count.runtime(),
        Over::Tile => {
            place += tile.start;
            tile.end
        }
        Over::Segment { offsets, .. } => {
            place += listed(memory, row, offsets);
            listed(memory, row + 1, offsets)
        }
        Over::Copies(count) => scalar(memory, count),
    };
    while place < end {
        let (mut from_row, mut from_column) = (place, column);
        match comptime![how.over] {
            Over::Columns(count) => {
                from_row = row;
                from_column = column * count + place;
            }
            Over::Tile => {}
            Over::Segment { order, .. } => {
                if scalar(memory, comptime![order.start]) > 0 {
                    from_row = listed(memory, place, order);
                }
            }
            Over::Copies(_) => from_column = row * width + column,
        }
        let value = evaluate(memory, from_row, from_column, 0.0, comptime![how.of.clone()]);
        total = combine(total, value, comptime![how.lowest.is_some()]);
        place += comptime![how.lanes];
    }
    total
}

#[cube]
fn combine(total: f32, value: f32, #[comptime] largest: bool) -> f32 {
    if largest {
        select(total.is_nan(), total, select(value.is_nan(), value, max(total, value)))
    } else {
        total + value
    }
}
