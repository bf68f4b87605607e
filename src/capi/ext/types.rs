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
    /// Neither, but a Fourier transform. Only `clfftExtSetPlanKinds` takes it.
    CLFFT_EXT_FOURIER = 0,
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
    /// `cl_char`. Like the other integers, it is for the input only.
    CLFFT_EXT_INT8 = 3,
    /// `cl_uchar`.
    CLFFT_EXT_UINT8 = 4,
    /// `cl_short`.
    CLFFT_EXT_INT16 = 5,
    /// `cl_ushort`.
    CLFFT_EXT_UINT16 = 6,
}
pub type clfftExtStorage = clfftExtStorage_;

/// One of a plan's two sides.
#[repr(C)]
pub enum clfftExtSide_ {
    CLFFT_EXT_INPUT = 1,
    CLFFT_EXT_OUTPUT = 2,
}
pub type clfftExtSide = clfftExtSide_;

/// How a side holds positions that wrap round the end of an axis.
#[repr(C)]
pub enum clfftExtOrder_ {
    /// From the origin on, as in 6, 7, 0, 1, 2.
    CLFFT_EXT_SHIFTED = 1,
    /// Ascending, as in 0, 1, 2, 6, 7.
    CLFFT_EXT_NATURAL = 2,
}
pub type clfftExtOrder = clfftExtOrder_;

/// What is stored of each result z.
#[repr(C)]
pub enum clfftExtDetector_ {
    /// z itself.
    CLFFT_EXT_NO_DETECTOR = 1,
    /// |z|.
    CLFFT_EXT_MAGNITUDE = 2,
    /// |z|^2.
    CLFFT_EXT_POWER = 3,
    /// 10 log10 |z|^2, which for 0 is minus infinity.
    CLFFT_EXT_DECIBELS = 4,
}
pub type clfftExtDetector = clfftExtDetector_;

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
