//! An index in the GPU's memory, where it goes once.

use std::sync::{Arc, Mutex, PoisonError};

use burn_cubecl::CubeDevice;
use cubecl::server::Handle;

use super::formula::{Formula, List, View};
use super::limit::insist_on_fit;
use super::matrix::{Gpu, Matrix};
use super::plan::Plan;
use crate::Index;

/// The most rows that one fold takes. Longer segments are cut into pieces, folded side by side.
const LONGEST_FOLD: u32 = 512;

/// The copies of one index, by device.
#[derive(Default)]
pub(crate) struct Uploads(Mutex<Vec<(CubeDevice, Arc<Upload>)>>);

/// One buffer that begins with the ids. The other fields are places in it.
pub(super) struct Upload {
    handle: Handle,
    /// The rows in the order of their segments, or 0 if the ids are sorted.
    pub order: usize,
    offsets: usize,
    /// Each folds the results of the one before, and the last gives the segments.
    pub stages: Vec<Stage>,
}

pub(super) struct Stage {
    pub offsets: usize,
    pub results: usize,
    /// Whether its folds are long enough to share among threads.
    pub long: bool,
}

impl Upload {
    fn new(index: &Index, gpu: &Gpu) -> Self {
        let mut words = index.ids().to_vec();
        let mut append = |list: &[u32]| {
            words.extend_from_slice(list);
            words.len() - list.len()
        };
        let (order, offsets) =
            (index.permutation().map_or(0, &mut append), append(index.offsets()));
        let (mut stages, mut bounds) = (Vec::new(), index.offsets().to_vec());
        let stage = |offsets, bounds: &[u32]| {
            let results = bounds.len() - 1;
            Stage { offsets, results, long: bounds[results] as usize >= 16 * results }
        };
        while bounds.windows(2).any(|pair| pair[1] - pair[0] > LONGEST_FOLD) {
            let (mut pieces, mut firsts) = (Vec::new(), vec![0]);
            for pair in bounds.windows(2) {
                pieces.extend((pair[0]..pair[1]).step_by(LONGEST_FOLD as usize / 4));
                firsts.push(pieces.len() as u32);
            }
            pieces.extend(bounds.last());
            stages.push(stage(append(&pieces), &pieces));
            bounds = firsts;
        }
        stages.push(stage(if stages.is_empty() { offsets } else { append(&bounds) }, &bounds));
        insist_on_fit(&gpu.client, [words.len(), 1]);
        let handle = gpu.client.create_from_slice(bytemuck::cast_slice(&words));
        Self { handle, order, offsets, stages }
    }
}

impl Plan {
    pub fn upload(&self, index: &Index) -> Arc<Upload> {
        let mut copies = index.uploads().0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, upload)) = copies.iter().find(|(device, _)| *device == self.gpu.device) {
            return Arc::clone(upload);
        }
        let upload = Arc::new(Upload::new(index, &self.gpu));
        copies.push((self.gpu.device.clone(), Arc::clone(&upload)));
        upload
    }

    pub fn list(&mut self, upload: &Upload, start: usize) -> List {
        List { buffer: self.bind(&upload.handle), start: self.scalar(start) }
    }

    fn ids(&mut self, index: Option<&Index>) -> Option<List> {
        index.map(|index| self.list(&self.upload(index), 0))
    }

    /// The rows that the index picks from a table, or the table itself without one.
    pub fn gather(&mut self, table: &Matrix, index: Option<&Index>) -> View {
        self.read(table).picked_by(self.ids(index))
    }

    pub fn one_hot(&mut self, index: &Index) -> Formula {
        Formula::OneHot(self.list(&self.upload(index), 0))
    }

    /// The size of each segment, or of each row's segment.
    pub fn sizes(&mut self, index: &Index, of_rows: bool) -> Formula {
        let upload = self.upload(index);
        Formula::Size(self.list(&upload, upload.offsets), self.ids(of_rows.then_some(index)))
    }
}
