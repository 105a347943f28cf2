//! Gradients of weights. The first chunk adds to them directly. Each other chunk has sums of its
//! own, which are added afterwards in a fixed order.

use std::ops::Range;

use crate::Few;
use crate::cpu::Gradients;
use crate::cpu::buffer::Buffer;
use crate::cpu::chunks::Chunks;
use crate::cpu::matrix::Matrix;
use crate::cpu::rows::{Rows, RowsMut, Selection, SharedRows};
use crate::cpu::rowwise::add_rows;
use crate::cpu::simd::padded;
use crate::cpu::team;
use crate::tape::Slot;

/// Some rows of a parameter, by their place among the pieces.
#[derive(Clone, Copy)]
pub(super) struct Piece(usize);

struct Layout {
    /// The parameter, by its place among the totals.
    total: usize,
    rows: Range<usize>,
    width: usize,
    /// Where the rows lie, padded, among one chunk's sums.
    floats: Range<usize>,
}

pub(super) struct ParameterSums {
    pieces: Vec<Layout>,
    totals: Vec<(Slot, Matrix)>,
    /// The sums of the later chunks, one after another.
    later: Buffer,
}

impl ParameterSums {
    pub fn with_capacity(pieces: usize) -> Self {
        let (pieces, totals) = (Vec::with_capacity(pieces), Vec::with_capacity(pieces));
        Self { pieces, totals, later: Buffer::default() }
    }

    /// The rows must not be reserved already.
    pub fn reserve(
        &mut self,
        (slot, parameter): (Slot, &Matrix),
        rows: Range<usize>,
        gradients: &mut Gradients,
    ) -> Piece {
        let earlier =
            || (slot, gradients.take(slot).unwrap_or_else(|| Matrix::zeros(parameter.shape())));
        let total = crate::find_or_push(&mut self.totals, |total| total.0 == slot, earlier);
        let (start, width) = (self.floats(), parameter.width());
        let floats = start..start + rows.len() * padded(width);
        self.pieces.push(Layout { total, rows, width, floats });
        Piece(self.pieces.len() - 1)
    }

    /// The floats in one chunk's sums.
    fn floats(&self) -> usize {
        self.pieces.last().map_or(0, |piece| piece.floats.end)
    }

    pub fn shared(&mut self, chunks: Chunks) -> SharedSums<'_> {
        let (count, floats) = (chunks.count() - 1, self.floats());
        self.later = Buffer::new(count * floats);
        SharedSums {
            pieces: &self.pieces,
            totals: self.totals.iter_mut().map(|(_, total)| total.shared()).collect(),
            later: SharedRows::new(&mut self.later, count, floats),
        }
    }

    /// To be called when every chunk has run.
    pub fn finish(mut self, gradients: &mut Gradients) {
        if !self.later.is_empty() {
            self.add_later_chunks();
        }
        self.totals.into_iter().for_each(|(slot, total)| gradients.add(slot, || total));
    }

    /// Each task takes a stripe of the rows of every piece. Their number changes no sum.
    fn add_later_chunks(&mut self) {
        const FLOATS_IN_A_TASK: usize = 1 << 14;
        let floats = self.floats();
        let stripes = (self.later.len() / FLOATS_IN_A_TASK).clamp(1, rayon::current_num_threads());
        let totals: Vec<_> = self.totals.iter_mut().map(|(_, total)| total.shared()).collect();
        let stripes = stripes.min(team::MOST_TASKS);
        team::share(stripes, |stripe| {
            for piece in &self.pieces {
                let (first, len) = (piece.rows.start, piece.rows.len());
                let rows = len * stripe / stripes..len * (stripe + 1) / stripes;
                if rows.is_empty() {
                    continue;
                }
                let of_total = Selection::Range(first + rows.start..first + rows.end);
                // SAFETY: neither stripes nor pieces overlap.
                let mut out = unsafe { totals[piece.total].claim(&of_total) };
                for group in self.later.chunks(3 * floats) {
                    let terms = group.chunks(floats).map(|sums| {
                        let sums = &sums[piece.floats.clone()];
                        Rows::new(sums, len, piece.width, padded(piece.width)).slice(rows.clone())
                    });
                    add_rows(out.reborrow(), true, &Few::from_iter(terms));
                }
            }
        });
    }
}

/// The sums while the threads fill them.
pub(super) struct SharedSums<'a> {
    pieces: &'a [Layout],
    totals: Vec<SharedRows<'a>>,
    later: SharedRows<'a>,
}

impl SharedSums<'_> {
    /// # Safety
    /// A chunk's sums may be opened only once.
    pub unsafe fn open(&self, chunk: usize) -> ChunkSums<'_> {
        // SAFETY: this row belongs to the chunk.
        let own = chunk.checked_sub(1).map(|row| unsafe { self.later.claim_block(row..row + 1) });
        let mut sums = ChunkSums { shared: self, own };
        sums.own.iter_mut().for_each(|own| own.fill(0.0));
        sums
    }
}

/// What one chunk adds to.
pub(super) struct ChunkSums<'a> {
    shared: &'a SharedSums<'a>,
    own: Option<&'a mut [f32]>,
}

impl ChunkSums<'_> {
    pub fn rows(&mut self, Piece(piece): Piece) -> RowsMut<'_> {
        let Layout { total, rows, width, floats } = &self.shared.pieces[piece];
        match &mut self.own {
            Some(own) => RowsMut::new(&mut own[floats.clone()], rows.len(), *width, padded(*width)),
            // SAFETY: only the first chunk claims the totals, and it is borrowed.
            None => unsafe { self.shared.totals[*total].claim(&Selection::Range(rows.clone())) },
        }
    }

    /// Two different parameters of rank 1.
    pub fn vectors(&mut self, pieces: [Piece; 2]) -> [&mut [f32]; 2] {
        let pieces = pieces.map(|Piece(piece)| &self.shared.pieces[piece]);
        assert_ne!(pieces[0].total, pieces[1].total);
        match &mut self.own {
            Some(own) => {
                own.get_disjoint_mut(pieces.map(|x| x.floats.clone())).expect("they differ")
            }
            // SAFETY: as in `rows`, and the two differ.
            None => pieces.map(|x| unsafe { self.shared.totals[x.total].claim_block(0..1) }),
        }
    }
}
