//! What a side's buffers hold, where that is not the numbers that the arithmetic uses.

use super::Precision;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// That of the arithmetic.
    Native,
    /// IEEE 754 binary16.
    Half,
    /// These four are for the input only.
    Int8,
    Uint8,
    Int16,
    Uint16,
}

impl Storage {
    pub fn is_integer(self) -> bool {
        !matches!(self, Self::Native | Self::Half)
    }

    pub fn scalar_bytes(self, precision: Precision) -> u64 {
        match self {
            Self::Native => precision.scalar_bytes(),
            Self::Half | Self::Int16 | Self::Uint16 => 2,
            Self::Int8 | Self::Uint8 => 1,
        }
    }

    /// In OpenCL C.
    pub fn scalar_name(self, precision: Precision) -> &'static str {
        match self {
            Self::Native => precision.scalar_name(),
            Self::Half => "half",
            Self::Int8 => "char",
            Self::Uint8 => "uchar",
            Self::Int16 => "short",
            Self::Uint16 => "ushort",
        }
    }
}

/// The real number that is stored in the place of each result z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Detector {
    /// |z|
    Magnitude,
    /// |z|^2
    Power,
    /// 10 log10 |z|^2
    Decibels,
}
