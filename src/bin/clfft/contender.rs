//! Who is timed, and on what.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::case::{Case, CaseKind, CaseVariant, Scalar};
use crate::device::ListedDevice;

/// In the order of a table's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Contender {
    #[value(hide = true)]
    Ours,
    #[value(hide = true)]
    Copy,
    /// Our library on the case without its variants, or on the plain transform of a job's frames.
    #[value(hide = true)]
    Twin,
    /// Our library's plain transforms, with kernels before, between and after them.
    #[value(hide = true)]
    Unfused,
    /// The other build of this library that `--baseline` names.
    #[value(hide = true)]
    Baseline,
    /// This library with vendor extras off
    Portable,
    /// This library with the plans that `tune --store` stored
    Measured,
    /// The original clFFT
    Clfft,
    /// VkFFT on OpenCL
    Vkfft,
    /// cuFFT, on NVIDIA devices
    Cufft,
    /// FFTW on all cores
    Fftw,
}

/// What a contender makes of a case.
pub enum Participation {
    Runs(Case),
    /// The report gives this reason.
    Declines(&'static str),
    /// The comparison means nothing for this case.
    Absent,
}

impl Contender {
    /// Those that take part in every run, in our library's own process.
    pub const HOME: [Self; 4] = [Self::Ours, Self::Copy, Self::Twin, Self::Unfused];

    pub fn peers_for(device: &ListedDevice) -> Vec<Self> {
        let native = [(device.is_nvidia(), Self::Cufft), (device.is_cpu(), Self::Fftw)];
        let native = native.into_iter().filter_map(|(suits, peer)| suits.then_some(peer));
        [Self::Clfft, Self::Vkfft].into_iter().chain(native).collect()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Ours => "clfft-rs",
            Self::Copy => "copy",
            Self::Twin => "twin",
            Self::Unfused => "separate calls",
            Self::Baseline => "baseline",
            Self::Portable => "portable",
            Self::Measured => "measured",
            Self::Clfft => "clFFT",
            Self::Vkfft => "VkFFT",
            Self::Cufft => "cuFFT",
            Self::Fftw => "FFTW",
        }
    }

    /// Whether the question is how close we come to it, and not how far ahead we are.
    pub fn is_floor(self) -> bool {
        matches!(self, Self::Copy | Self::Twin)
    }

    pub fn is_peer(self) -> bool {
        matches!(self, Self::Clfft | Self::Vkfft | Self::Cufft | Self::Fftw)
    }

    /// The contender whose worker process it runs in.
    pub fn library(self) -> Self {
        if Self::HOME.contains(&self) { Self::Ours } else { self }
    }

    /// FFTW plans by timing candidates, so it must have the machine to itself for that too.
    pub fn plans_ahead(self) -> bool {
        self != Self::Fftw
    }

    pub fn part_in(self, case: &Case) -> Participation {
        let runs = |case: &Case| Participation::Runs(case.clone());
        let only =
            |known: &[CaseVariant]| case.variants.iter().all(|variant| known.contains(variant));
        let beyond_fourier = case.kind.convolves() || case.scalar == Scalar::F16;
        let has_separate_calls = case.kind.separate_transforms().is_some();
        match self {
            Self::Unfused if has_separate_calls => runs(case),
            // A peer's transform will take the place of ours among the separate calls.
            _ if has_separate_calls && (self == Self::Twin || self.is_peer()) => {
                runs(&case.plain())
            }
            Self::Vkfft if case.kind.job().is_some() => NOT_SET_UP,
            Self::Copy => {
                let variants = case.variants.iter().copied().filter(|&v| v != CaseVariant::Planar);
                runs(&Case { variants: variants.collect(), ..case.clone() })
            }
            Self::Twin if only(&[]) => Participation::Absent,
            Self::Twin => runs(&case.twin()),
            Self::Unfused if case.kind != CaseKind::Convolution || !only(&[]) => {
                Participation::Absent
            }
            Self::Unfused if case.scalar == Scalar::F16 => Participation::Absent,
            Self::Clfft if case.needs_extensions() => {
                Participation::Declines("it has no such feature")
            }
            Self::Vkfft if case.has(CaseVariant::Planar) || case.has(CaseVariant::Callbacks) => {
                Participation::Declines("it has no such feature")
            }
            Self::Vkfft if case.kind == CaseKind::RealConvolution => NOT_SET_UP,
            Self::Vkfft if case.kind.convolves() && case.scalar == Scalar::F16 => NOT_SET_UP,
            Self::Vkfft
                if !only(&[CaseVariant::Apart, CaseVariant::InPlace, CaseVariant::ZeroPad]) =>
            {
                NOT_SET_UP
            }
            Self::Cufft if case.needs_extensions() => NOT_SET_UP,
            Self::Cufft if !only(&[CaseVariant::Apart, CaseVariant::InPlace]) => NOT_SET_UP,
            Self::Fftw if beyond_fourier => Participation::Declines("it has no such feature"),
            Self::Fftw if !only(&FFTW_VARIANTS) => NOT_SET_UP,
            _ => runs(case),
        }
    }
}

const NOT_SET_UP: Participation =
    Participation::Declines("the benchmark does not set it up for such cases");
const FFTW_VARIANTS: [CaseVariant; 4] =
    [CaseVariant::Apart, CaseVariant::InPlace, CaseVariant::Pitched, CaseVariant::Columns];
