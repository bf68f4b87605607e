//! The two ends of a pass or a stage.

use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Way {
    Load,
    Store,
}

impl Way {
    pub const BOTH: [Self; 2] = [Self::Load, Self::Store];

    pub fn other(self) -> Self {
        if self == Self::Load { Self::Store } else { Self::Load }
    }
}

/// One value for the load, and one for the store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ends<T> {
    pub load: T,
    pub store: T,
}

impl<T> Ends<T> {
    pub fn from_fn(mut make: impl FnMut(Way) -> T) -> Self {
        Self { load: make(Way::Load), store: make(Way::Store) }
    }

    pub fn both(&self) -> [&T; 2] {
        [&self.load, &self.store]
    }

    pub fn both_mut(&mut self) -> [&mut T; 2] {
        [&mut self.load, &mut self.store]
    }

    pub fn map<U>(&self, mut change: impl FnMut(&T) -> U) -> Ends<U> {
        Ends::from_fn(|way| change(&self[way]))
    }

    pub fn swapped(self) -> Self {
        Self { load: self.store, store: self.load }
    }
}

impl<T> Index<Way> for Ends<T> {
    type Output = T;

    fn index(&self, way: Way) -> &T {
        if way == Way::Load { &self.load } else { &self.store }
    }
}

impl<T> IndexMut<Way> for Ends<T> {
    fn index_mut(&mut self, way: Way) -> &mut T {
        if way == Way::Load { &mut self.load } else { &mut self.store }
    }
}

impl Ends<bool> {
    /// Each choice among the ends that are set, beginning with neither.
    pub fn subsets(self) -> impl Iterator<Item = Self> {
        let all = [false, true].map(|store| [false, true].map(|load| Self { load, store }));
        all.into_iter().flatten().filter(move |some| Way::BOTH.iter().all(|&w| self[w] || !some[w]))
    }
}
