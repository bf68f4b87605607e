//! The types that a side's scalars may have in its buffers.

use super::Precision;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// That of the arithmetic.
    Native,
    /// IEEE 754 binary16.
    Half,
}

impl Storage {
    pub fn scalar_bytes(self, precision: Precision) -> u64 {
        match self {
            Self::Native => precision.scalar_bytes(),
            Self::Half => 2,
        }
    }

    /// In OpenCL C.
    pub fn scalar_name(self, precision: Precision) -> &'static str {
        match self {
            Self::Native => precision.scalar_name(),
            Self::Half => "half",
        }
    }
}
