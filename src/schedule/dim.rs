//! The indices of the data, and the part of each that a tile holds.

use std::ops::{Index, IndexMut};

/// One index of the data: a whole axis, one digit of a factored axis, or a repeat.
/// All passes of a schedule number their dims alike; one that a pass does not use has extent 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim {
    /// As the pass loads it.
    pub extent: u64,
    /// How much of it one tile holds.
    pub tile: u64,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Every tile holds all of it.
    Owned,
    /// Its entries do not mix in this pass, so tiles share them out.
    Independent,
    /// The same, but their real count is a kernel argument, and `extent` stands for its class.
    Batch,
    /// Lines `0..=lines/2`. Where the dim `side` is 1, a tile holds their mirror images
    /// `lines - i` instead, also in ascending order.
    Mirrored { lines: u64, side: usize },
}

impl Dim {
    pub const UNUSED: Self = Self::independent(1);

    pub const fn independent(extent: u64) -> Self {
        Self { extent, tile: 1, role: Role::Independent }
    }

    pub const fn owned(extent: u64) -> Self {
        Self { extent, tile: extent, role: Role::Owned }
    }

    pub fn tiles(&self) -> u64 {
        self.extent.div_ceil(self.tile)
    }
}

/// A weighted sum of the indices of some dims, as `(dim, weight)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear(pub Vec<(usize, u64)>);

impl Linear {
    pub fn of(dim: usize) -> Self {
        Self(vec![(dim, 1)])
    }

    pub fn dims(&self) -> impl Iterator<Item = usize> + Clone {
        self.0.iter().map(|&(dim, _)| dim)
    }

    /// The dim whose index this is, if it is just that.
    pub fn lone_dim(&self) -> Option<usize> {
        if let [(dim, 1)] = self.0[..] { Some(dim) } else { None }
    }

    pub fn weight(&self, of: usize) -> Option<u64> {
        self.0.iter().find_map(|&(dim, weight)| (dim == of).then_some(weight))
    }
}

/// A dim has two coordinates inside a tile. Between the steps of a DFT, `main` counts the
/// frequencies made so far and `pending` the samples that each of them has yet to be combined
/// over. At any other time `main` is the whole index, and `pending` has just one value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Coordinates<T> {
    pub main: T,
    pub pending: T,
}

/// Names one of `Coordinates`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Level {
    #[default]
    Main,
    Pending,
}

/// The sizes of a dim's coordinates.
pub type Extent = Coordinates<u64>;

impl Extent {
    pub const fn flat(main: u64) -> Self {
        Self { main, pending: 1 }
    }

    pub fn points(&self) -> u64 {
        self.main * self.pending
    }

    pub fn points_of(tile: &[Self]) -> u64 {
        tile.iter().map(Self::points).product()
    }
}

/// One coordinate of one dim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Coord {
    pub dim: usize,
    pub level: Level,
}

impl Coord {
    pub fn main(dim: usize) -> Self {
        Self { dim, level: Level::Main }
    }

    /// Those of so many dims, in order.
    pub fn all(dims: usize) -> impl Iterator<Item = Self> {
        (0..dims).flat_map(|dim| [Level::Main, Level::Pending].map(|level| Self { dim, level }))
    }

    /// The coordinate that a loop over this one moves in a tile of these extents.
    pub fn within(self, extents: &[Extent]) -> Self {
        if extents[self.dim].pending == 1 { Self::main(self.dim) } else { self }
    }
}

impl<T> Index<Level> for Coordinates<T> {
    type Output = T;

    fn index(&self, level: Level) -> &T {
        if level == Level::Main { &self.main } else { &self.pending }
    }
}

impl<T> IndexMut<Level> for Coordinates<T> {
    fn index_mut(&mut self, level: Level) -> &mut T {
        if level == Level::Main { &mut self.main } else { &mut self.pending }
    }
}

/// A tile as it is loaded.
pub fn tile_extents(dims: &[Dim]) -> Vec<Extent> {
    dims.iter().map(|dim| Extent::flat(dim.tile)).collect()
}

pub fn tile_points(dims: &[Dim]) -> u64 {
    dims.iter().map(|dim| dim.tile).product()
}

pub fn tile_count(dims: &[Dim]) -> u64 {
    dims.iter().map(Dim::tiles).product()
}
