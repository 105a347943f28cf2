//! The checked map from rows to segments.

use std::sync::{Arc, OnceLock};

/// Why an [`Index`] could not be built.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum IndexError {
    /// A row points past the last segment.
    #[error("row {row} has the id {id}, but ids must be below {count}")]
    OutOfBounds {
        /// The row at fault.
        row: usize,
        /// Its id.
        id: usize,
        /// The number of segments.
        count: usize,
    },
    /// There are more rows or segments than [`Index::LIMIT`].
    #[error("{0} rows or segments are more than the limit of {limit}", limit = Index::LIMIT)]
    TooLarge(usize),
}

/// For each row, the id of a segment: for example, for each edge, its receiver.
///
/// Ids are checked once. The rows of each segment (CSR with a permutation) are listed on
/// first use, in O(rows + segments), and clones share all of it.
#[derive(Clone)]
pub struct Index(Arc<Shared>);

struct Shared {
    ids: Vec<u32>,
    count: usize,
    sorted: bool,
    offsets: OnceLock<Vec<u32>>,
    permutation: OnceLock<Vec<u32>>,
    #[cfg(feature = "wgpu")]
    uploads: crate::gpu::Uploads,
}

impl Index {
    /// The most rows, and the most segments. Backends index with 32-bit signed integers.
    pub const LIMIT: usize = i32::MAX as usize;

    /// Maps row `k` to the segment `ids[k]`, of `count` segments.
    pub fn new(ids: Vec<u32>, count: usize) -> Result<Self, IndexError> {
        Self::check_size(count.max(ids.len()))?;
        match ids.iter().position(|&id| id as usize >= count) {
            Some(row) => Err(IndexError::OutOfBounds { row, id: ids[row] as usize, count }),
            None => Ok(Self::trusted(ids, count)),
        }
    }

    /// Consecutive segments with the given numbers of rows.
    pub fn from_sizes(sizes: &[usize]) -> Result<Self, IndexError> {
        let rows = sizes.iter().fold(0, |sum: usize, &size| sum.saturating_add(size));
        Self::check_size(rows.max(sizes.len()))?;
        let mut ids = Vec::with_capacity(rows);
        for (id, &size) in sizes.iter().enumerate() {
            ids.resize(ids.len() + size, id as u32);
        }
        Ok(Self::trusted(ids, sizes.len()))
    }

    fn check_size(size: usize) -> Result<(), IndexError> {
        if size > Self::LIMIT { Err(IndexError::TooLarge(size)) } else { Ok(()) }
    }

    pub(crate) fn trusted(ids: Vec<u32>, count: usize) -> Self {
        let sorted = ids.is_sorted();
        let (offsets, permutation) = Default::default();
        Self(Arc::new(Shared {
            ids,
            count,
            sorted,
            offsets,
            permutation,
            #[cfg(feature = "wgpu")]
            uploads: Default::default(),
        }))
    }

    /// The segment of each row.
    pub fn ids(&self) -> &[u32] {
        &self.0.ids
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.ids.len()
    }

    /// The number of segments, empty ones included.
    pub fn segments(&self) -> usize {
        self.0.count
    }

    /// Where each segment starts among the rows sorted by segment, and then the row count.
    pub fn offsets(&self) -> &[u32] {
        self.0.offsets.get_or_init(|| {
            let mut offsets = vec![0u32; self.segments() + 1];
            for &id in self.ids() {
                offsets[id as usize + 1] += 1;
            }
            let mut total = 0;
            for offset in &mut offsets {
                total += *offset;
                *offset = total;
            }
            offsets
        })
    }

    /// The number of rows in each segment.
    pub fn sizes(&self) -> impl ExactSizeIterator<Item = usize> + '_ {
        self.offsets().windows(2).map(|pair| (pair[1] - pair[0]) as usize)
    }

    /// The rows of one segment, in ascending order.
    ///
    /// # Panics
    /// If there is no such segment.
    pub fn members(&self, segment: usize) -> impl ExactSizeIterator<Item = usize> + '_ {
        let (offsets, permutation) = (self.offsets(), self.permutation());
        (offsets[segment] as usize..offsets[segment + 1] as usize)
            .map(move |place| permutation.map_or(place, |sorted| sorted[place] as usize))
    }

    /// The rows segment by segment, each segment's in their own order. `None` if they lie so already.
    pub(crate) fn permutation(&self) -> Option<&[u32]> {
        let sort = || {
            let mut next = self.offsets().to_vec();
            let mut rows = vec![0; self.rows()];
            for (row, &id) in self.ids().iter().enumerate() {
                let place = &mut next[id as usize];
                rows[*place as usize] = row as u32;
                *place += 1;
            }
            rows
        };
        (!self.0.sorted).then(|| &self.0.permutation.get_or_init(sort)[..])
    }

    #[cfg(feature = "wgpu")]
    pub(crate) fn uploads(&self) -> &crate::gpu::Uploads {
        &self.0.uploads
    }

    pub(crate) fn is_sorted(&self) -> bool {
        self.0.sorted
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl PartialEq for Index {
    fn eq(&self, other: &Self) -> bool {
        self.is(other) || (self.segments() == other.segments() && self.ids() == other.ids())
    }
}

impl Eq for Index {}

impl std::fmt::Debug for Index {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Index({} rows in {} segments)", self.rows(), self.segments())
    }
}
