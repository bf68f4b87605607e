//! The eight kinds of discrete cosine and sine transform, which `docs/extensions.md` defines.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrigKind {
    pub wave: Wave,
    pub number: TrigType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wave {
    Cosine,
    Sine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::upper_case_acronyms)]
pub enum TrigType {
    I = 1,
    II,
    III,
    IV,
}

impl TrigKind {
    /// FFTW's logical size: the length of the DFT that a transform of `n` points is a part of.
    pub fn period(self, n: u64) -> u64 {
        match (self.wave, self.number) {
            (Wave::Cosine, TrigType::I) => 2 * (n - 1),
            (Wave::Sine, TrigType::I) => 2 * (n + 1),
            _ => 2 * n,
        }
    }

    /// Twice the distance of input `j` from the point about which the signal is mirrored.
    pub fn input_place(self, j: u64) -> u64 {
        self.place(j, [TrigType::II, TrigType::IV])
    }

    /// Twice the frequency of output `k`, in cycles to a period.
    pub fn output_place(self, k: u64) -> u64 {
        self.place(k, [TrigType::III, TrigType::IV])
    }

    fn place(self, index: u64, shifted_by_half: [TrigType; 2]) -> u64 {
        match self.wave {
            _ if shifted_by_half.contains(&self.number) => 2 * index + 1,
            Wave::Cosine => 2 * index,
            // A sine is zero at 0, so that place is not stored.
            Wave::Sine => 2 * index + 2,
        }
    }
}
