//! The kinds of case that do more than transform.

use std::f64::consts::TAU;

use num_integer::gcd;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// From 16-bit IQ samples to shifted decibels, with a Hann window and 75% overlap.
    Spectrogram,
    /// A complex convolution in which each channel, a run of blocks, has a filter of its own.
    Bank,
    /// A complex filter of so many taps on one long signal, by overlapping blocks.
    OverlapSave(u64),
    /// A real convolution with a real spectrum.
    Poisson,
}

impl Job {
    /// The new samples that each transform of `n` points takes in.
    pub fn hop(self, n: u64) -> u64 {
        match self {
            Self::Spectrogram => n.div_ceil(4),
            Self::OverlapSave(taps) => n + 1 - taps,
            Self::Bank | Self::Poisson => n,
        }
    }

    /// The position of the first result that is stored.
    pub fn origin(self, n: u64) -> u64 {
        match self {
            Self::Spectrogram => n - n / 2,
            Self::OverlapSave(taps) => taps - 1,
            Self::Bank | Self::Poisson => 0,
        }
    }

    /// How many plain complex transforms it takes as separate calls, if that is compared.
    pub fn separate_transforms(self) -> Option<u8> {
        match self {
            Self::Spectrogram => Some(1),
            Self::Bank | Self::OverlapSave(_) => Some(2),
            Self::Poisson => None,
        }
    }
}

/// In each channel of a bank that has so many in all.
pub fn blocks_of_channel(batch: u64) -> u64 {
    gcd(batch, 64)
}

/// Entry `x` of a spectrogram's window. It is exact in either precision, and never 0.
pub fn hann(x: u64, n: u64) -> f64 {
    ((0.5 - 0.5 * (TAU * (x as f64 + 0.5) / n as f64).cos()) as f32).into()
}
