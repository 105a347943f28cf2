//! Collecting jobs, and packing them into launches.

use std::mem::take;
use std::sync::Arc;

use cubecl::prelude::{BufferArg, CubeCount, CubeDim};
use cubecl::server::Handle;

use super::formula::{Buffer, Formula, Scalar, View};
use super::kernel::{MemoryLaunch, run_jobs};
use super::launches::note_program;
use super::matrix::{Dims, Gpu, Matrix};
use super::program::{Job, Step, UNITS};
use crate::find_or_push;

/// Groups of threads for one job. With more tiles than this, each takes several.
const MOST_GROUPS: usize = 8192;

/// Phases of jobs. A job may read what earlier phases wrote.
pub(super) struct Plan {
    pub gpu: Gpu,
    buffers: Vec<Handle>,
    scalars: Vec<u32>,
    phases: Vec<Vec<Job>>,
    /// The phase that new jobs go to.
    pub phase: usize,
}

impl Plan {
    pub fn new(gpu: &Gpu) -> Self {
        let (buffers, scalars, phases) = Default::default();
        Self { gpu: gpu.clone(), buffers, scalars, phases, phase: 0 }
    }

    /// Launches what `describe` asks for.
    pub fn run<R>(gpu: &Gpu, describe: impl FnOnce(&mut Self) -> R) -> R {
        let mut plan = Self::new(gpu);
        let result = describe(&mut plan);
        plan.submit();
        result
    }

    /// Makes later jobs wait for all so far.
    pub fn wait(&mut self) {
        self.phase = self.phases.len();
    }

    pub fn bind(&mut self, handle: &Handle) -> Buffer {
        // Slices of one tensor share its memory.
        let same = |other: &Handle| {
            other.memory.descriptor() == handle.memory.descriptor()
                && (other.offset_start, other.offset_end)
                    == (handle.offset_start, handle.offset_end)
        };
        find_or_push(&mut self.buffers, same, || handle.clone())
    }

    /// A matrix of rank 1 stands for itself in every row.
    pub fn read(&mut self, matrix: &Matrix) -> View {
        let down = if matrix.dims.flat { 0 } else { matrix.dims.width };
        let buffer = self.bind(&matrix.handle);
        View { buffer, start: 0, down, across: 1, repeat: 1, picks: None }
    }

    pub fn dims(&self, [height, width]: [usize; 2]) -> Dims {
        Dims { gpu: self.gpu.clone(), height, width, flat: false }
    }

    /// A matrix for a job to write.
    pub fn create(&mut self, shape: [usize; 2]) -> (Matrix, View) {
        let matrix = self.dims(shape).allocate();
        let view = self.read(&matrix);
        (matrix, view)
    }

    pub fn scalar(&mut self, value: usize) -> Scalar {
        self.scalars.push(u32::try_from(value).expect("sizes fit an index"));
        self.scalars.len() - 1
    }

    pub fn given(&mut self, value: f32) -> Formula {
        Formula::Given(self.scalar(value.to_bits() as usize))
    }

    pub fn job(&mut self, rows: usize, tile_rows: usize, steps: Vec<Step>) {
        let (rows, tile_rows) = (self.scalar(rows), self.scalar(tile_rows));
        self.phases.resize_with(self.phases.len().max(self.phase + 1), Vec::new);
        self.phases[self.phase].push(Job { rows, tile_rows, steps });
    }

    /// A job of one step.
    pub fn step(&mut self, rows: usize, step: Step) {
        self.job(rows, step.tile_rows(), vec![step]);
    }

    pub fn map(&mut self, dims: Dims, value: Formula) -> Matrix {
        let matrix = dims.allocate();
        let out = self.read(&matrix);
        self.step(matrix.dims.height, Step::map(matrix.dims.width, out, value));
        matrix
    }

    fn most_buffers(&self) -> usize {
        self.gpu.client.properties().hardware.max_bindings.min(64) as usize - 1
    }

    /// Launches what there is unless this many more buffers fit the same launch. Equal jobs then
    /// make equal launches, which are compiled once.
    pub fn make_room(&mut self, buffers: usize) {
        if self.buffers.len() + buffers > self.most_buffers() {
            self.submit();
        }
    }

    /// A phase is one launch, unless it needs more buffers than the adapter can bind at once.
    pub fn submit(&mut self) {
        let most = self.most_buffers();
        for jobs in take(&mut self.phases) {
            let mut launch = Launch::default();
            for Job { rows, tile_rows, steps } in jobs {
                let mut started = false;
                for mut step in steps.into_iter().filter(|step| step.width > 0) {
                    if launch.buffers_with(&mut step) > most {
                        take(&mut launch).submit(self);
                        started = false;
                    }
                    if !started {
                        launch.jobs.push(Job { rows, tile_rows, steps: Vec::new() });
                        started = true;
                    }
                    launch.add(step);
                }
            }
            launch.submit(self);
        }
        *self = Self::new(&self.gpu);
    }
}

#[derive(Default)]
struct Launch {
    /// By their places in the plan.
    buffers: Vec<Buffer>,
    jobs: Vec<Job>,
}

/// Adds the buffer to the list if it is new.
fn place_among(buffers: &mut Vec<Buffer>, buffer: Buffer) -> usize {
    find_or_push(buffers, |&other| other == buffer, || buffer)
}

impl Launch {
    fn buffers_with(&self, step: &mut Step) -> usize {
        let mut buffers = self.buffers.clone();
        step.visit(&mut |buffer| _ = place_among(&mut buffers, *buffer));
        buffers.len()
    }

    fn add(&mut self, mut step: Step) {
        step.visit(&mut |buffer| *buffer = place_among(&mut self.buffers, *buffer));
        self.jobs.last_mut().expect("a job was started").steps.push(step);
    }

    fn submit(self, plan: &Plan) {
        let tiles = |job: &Job| plan.scalars[job.rows].div_ceil(plan.scalars[job.tile_rows]);
        let Some(groups @ 1..) = self.jobs.iter().map(tiles).max() else { return };
        let count = CubeCount::Static(groups.min(MOST_GROUPS as u32), self.jobs.len() as u32, 1);
        // SAFETY: the kernel never asks for a length, and each view stays within its matrix, since
        // the operations check their shapes and an index checks its ids.
        unsafe {
            let bind = |&x: &Buffer| BufferArg::from_raw_parts(plan.buffers[x].clone(), 1);
            let buffers = self.buffers.iter().map(bind).collect();
            let memory = MemoryLaunch::new(buffers, plan.scalars.iter().copied().collect());
            let (units, jobs) = (CubeDim::new_1d(UNITS as u32), Arc::new(self.jobs));
            note_program(&jobs, [self.buffers.len(), plan.scalars.len()]);
            run_jobs::launch_unchecked(&plan.gpu.client, count, units, memory, jobs);
        }
    }
}
