//! The enumerations of `clFFT_ext.h`.

c_enums! {
/// How the spectrum of a convolution plan is applied.
#[repr(C)]
pub enum clfftExtConvolution_ {
    /// Multiply by the spectrum.
    CLFFT_EXT_CONVOLVE = 1,
    /// Multiply by its complex conjugate.
    CLFFT_EXT_CORRELATE = 2,
}
pub type clfftExtConvolution = clfftExtConvolution_;

/// A cosine or sine transform of one axis, unnormalised, as FFTW defines it.
#[repr(C)]
pub enum clfftExtTrig_ {
    /// REDFT00. The length must be at least 2.
    CLFFT_EXT_DCT1 = 1,
    /// REDFT10, "the" DCT.
    CLFFT_EXT_DCT2 = 2,
    /// REDFT01.
    CLFFT_EXT_DCT3 = 3,
    /// REDFT11.
    CLFFT_EXT_DCT4 = 4,
    /// RODFT00.
    CLFFT_EXT_DST1 = 5,
    /// RODFT10.
    CLFFT_EXT_DST2 = 6,
    /// RODFT01.
    CLFFT_EXT_DST3 = 7,
    /// RODFT11.
    CLFFT_EXT_DST4 = 8,
}
pub type clfftExtTrig = clfftExtTrig_;

/// The type of the scalars in one side's buffers.
#[repr(C)]
pub enum clfftExtStorage_ {
    /// `float` or `double`, by the plan's precision.
    CLFFT_EXT_NATIVE = 1,
    /// IEEE 754 binary16.
    CLFFT_EXT_HALF = 2,
}
pub type clfftExtStorage = clfftExtStorage_;

/// How a bake chooses its kernels.
#[repr(C)]
pub enum clfftExtPlanning_ {
    /// By a model of the device.
    CLFFT_EXT_ESTIMATE = 1,
    /// By timing the likeliest ones on the device.
    CLFFT_EXT_MEASURE = 2,
}
pub type clfftExtPlanning = clfftExtPlanning_;
}
