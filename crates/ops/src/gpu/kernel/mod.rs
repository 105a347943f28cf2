//! The one kernel. All that is marked `comptime` is decided when a program is compiled.

mod evaluate;
mod fold;
mod product;

use std::sync::Arc;

use cubecl::prelude::*;

use super::program::{Job, Step, UNITS, Work};
use evaluate::store;

pub(super) const SHARED_BYTES: usize = product::SHARED * size_of::<f32>();

/// Floats are kept as their bits, so that one list holds the indices too.
#[derive(CubeType, CubeLaunch)]
pub(super) struct Memory {
    buffers: Sequence<Box<[u32]>>,
    scalars: Sequence<u32>,
}

/// The rows that a group of threads is working on.
#[derive(CubeType, Clone, Copy)]
#[expand(derive(Clone, Copy))]
struct Tile {
    number: usize,
    start: usize,
    end: usize,
}

#[cube]
fn scalar(memory: &Memory, #[comptime] place: usize) -> usize {
    *memory.scalars.index(place) as usize
}

#[cube(launch_unchecked)]
pub(super) fn run_jobs(mut memory: Memory, #[comptime] jobs: Arc<Vec<Job>>) {
    let mut shared = Shared::<[f32]>::new_slice(comptime![shared_floats(&jobs)]);
    #[unroll]
    for place in 0..comptime![jobs.len()] {
        if CUBE_POS_Y == comptime![place as u32] {
            run_job(&mut memory, &mut shared, comptime![jobs[place].clone()]);
        }
    }
}

fn shared_floats(jobs: &[Job]) -> usize {
    let multiplies = |step: &Step| matches!(step.work, Work::Products(_) | Work::Gram(..));
    if jobs.iter().flat_map(|job| &job.steps).any(multiplies) { product::SHARED } else { UNITS }
}

#[cube]
#[allow(clippy::needless_range_loop, reason = "the loop is unrolled when it is compiled")]
fn run_job(memory: &mut Memory, shared: &mut Shared<[f32]>, #[comptime] job: Job) {
    let rows = scalar(&*memory, comptime![job.rows]);
    let size = scalar(&*memory, comptime![job.tile_rows]);
    let mut number = CUBE_POS_X as usize;
    while number * size < rows {
        let tile = Tile { number, start: number * size, end: min(number * size + size, rows) };
        #[unroll]
        for place in 0..comptime![job.steps.len()] {
            if comptime![place > 0] {
                sync_storage();
            }
            run_step(memory, shared, tile, comptime![job.steps[place].clone()]);
        }
        number += CUBE_COUNT_X as usize;
    }
}

#[cube]
fn run_step(memory: &mut Memory, shared: &mut Shared<[f32]>, tile: Tile, #[comptime] step: Step) {
    match comptime![step.work.clone()] {
        Work::Nothing => map(memory, tile, step),
        Work::Products(products) => product::products(memory, shared, tile, products, step),
        Work::Gram(left, right, height) => {
            product::gram(memory, shared, tile, left, right, height, step)
        }
        Work::Fold(how) => fold::fold(memory, shared, tile, how, step),
    }
}

#[cube]
fn map(memory: &mut Memory, tile: Tile, #[comptime] step: Step) {
    let width = comptime![step.width];
    let mut place = UNIT_POS as usize;
    while place < (tile.end - tile.start) * width {
        store(memory, tile.start + place / width, place % width, 0.0, comptime![step.clone()]);
        place += UNITS;
    }
}
