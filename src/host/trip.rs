//! How one round goes through a device: its pieces, how they travel, and the memory that they need.

use std::ops::Range;

use super::twiddles::FourStepTwiddles;
use super::view::{Store, View, packed_strides};
use crate::problem::{Direction, Operand};
use crate::rounds::{BoxPieces, IndexBox};

/// A window starts at such an address, since kernels may read a `double2` as aligned.
pub const WINDOW_ALIGNMENT: u64 = 16;

/// How a piece's part of an array reaches the device, or leaves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// The device works in the array itself.
    Window,
    /// It is copied as it lies, which is less than packing it if its transforms overlap.
    Span,
    Packed,
    /// It is an operand that the caller has put in a buffer.
    Resident,
}

/// An array that a trip reads or writes.
#[derive(Clone, Debug)]
pub struct Carried {
    pub view: View,
    pub transport: Transport,
    /// The array's extents during this trip.
    pub extents: Vec<u64>,
    /// The dims that a piece holds whole.
    pub whole: Vec<usize>,
    /// Of the dims, if it is packed.
    pub order: Vec<usize>,
}

impl Carried {
    pub fn region(&self, piece: &IndexBox) -> IndexBox {
        let mut region = piece.spanning(&self.whole, &self.extents);
        if let Store::Operand(_) = self.view.store {
            // Transforms that share their entries need them only once.
            let shared = region.0.iter_mut().zip(self.view.strides()).filter(|(_, s)| **s == 0);
            shared.for_each(|(range, _)| *range = 0..1);
        }
        region
    }

    /// The byte of the array at the piece's first corner, counted from element 0.
    pub fn corner(&self, piece: &IndexBox) -> i64 {
        self.view.patches[0].start_of(&self.region(piece)) * self.view.element_bytes as i64
    }

    pub fn bytes_spanned(&self, piece: &IndexBox) -> Range<i64> {
        let (span, bytes) = (self.view.span(&self.region(piece)), self.view.element_bytes as i64);
        span.start * bytes..span.end * bytes
    }

    /// On the device.
    pub fn strides(&self, piece: &IndexBox) -> Vec<i64> {
        match self.transport {
            Transport::Window | Transport::Span | Transport::Resident => {
                self.view.strides().to_vec()
            }
            Transport::Packed => packed_strides(&self.order, &self.region(piece).extents()),
        }
    }

    /// Of each plane, on the device.
    fn bytes(&self, piece: &IndexBox) -> u64 {
        let region = self.region(piece);
        let spanned = || self.view.span_elements(&region.extents()) * self.view.element_bytes;
        match self.transport {
            Transport::Window => spanned() + WINDOW_ALIGNMENT - self.view.element_bytes,
            Transport::Span => spanned(),
            Transport::Resident => 0,
            Transport::Packed => region.points() * self.view.element_bytes,
        }
    }
}

/// What one of a lane's buffers is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BufferRole {
    Input { plane: usize },
    Output { plane: usize },
    Operand(Operand),
    Twiddles,
    Scratch,
}

#[derive(Clone, Copy, Debug)]
pub struct BufferNeed {
    pub role: BufferRole,
    pub bytes: u64,
    /// It counts against the cap, but is not allocated.
    pub is_window: bool,
}

/// One way to make a trip.
#[derive(Clone)]
pub struct Trip {
    pub pieces: BoxPieces,
    pub source: Carried,
    pub target: Carried,
    /// The spectrum and the weights that this round applies.
    pub operands: Vec<(Operand, Carried)>,
    /// The source's buffers or windows are the target's too.
    pub in_place: bool,
    pub twiddles: Option<FourStepTwiddles>,
    pub direction: Direction,
}

impl Trip {
    /// The first piece has the largest shape, and the last has the other if there are two.
    pub fn shapes(&self) -> Vec<IndexBox> {
        let shape = |index| IndexBox::whole(&self.pieces.get(index).extents());
        let mut shapes = vec![shape(0), shape(self.pieces.count() - 1)];
        shapes.dedup();
        shapes
    }

    /// All but the scratch.
    pub fn needs(&self) -> Vec<BufferNeed> {
        let piece = self.pieces.get(0);
        let need = |carried: &Carried, role| {
            let is_window = carried.transport == Transport::Window;
            BufferNeed { role, bytes: carried.bytes(&piece), is_window }
        };
        let own = |role, bytes| BufferNeed { role, bytes, is_window: false };
        let mut needs = Vec::new();
        for plane in 0..self.source.view.planes() {
            let mut input = need(&self.source, BufferRole::Input { plane });
            if self.in_place {
                input.bytes = input.bytes.max(self.target.bytes(&piece));
            }
            needs.push(input);
        }
        let planes = if self.in_place { 0 } else { self.target.view.planes() };
        needs.extend((0..planes).map(|plane| need(&self.target, BufferRole::Output { plane })));
        let carried = self.operands.iter().filter(|own| own.1.transport != Transport::Resident);
        needs
            .extend(carried.map(|(operand, carried)| need(carried, BufferRole::Operand(*operand))));
        needs.extend(self.twiddles.map(|twiddles| own(BufferRole::Twiddles, twiddles.bytes())));
        needs
    }

    pub fn bytes(&self) -> u64 {
        self.needs().iter().map(|need| need.bytes).sum()
    }

    pub fn is_all_windows(&self) -> bool {
        [&self.source, &self.target].iter().all(|carried| carried.transport == Transport::Window)
    }
}
