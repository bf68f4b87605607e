//! The enumerations and the plan handle of `clFFT.h`.

pub use opencl3::types::{
    cl_command_queue, cl_context, cl_double, cl_event, cl_float, cl_mem, cl_uint, cl_ulong,
};

/// Names a plan. It is never 0, and never names another plan after its own is destroyed.
pub type clfftPlanHandle = usize;

c_enums! {
/// What every function returns. Negative values are OpenCL's own codes, and an OpenCL code that is
/// not listed here is passed on as it is.
#[repr(C)]
pub enum clfftStatus_ {
    CLFFT_SUCCESS = 0,
    CLFFT_DEVICE_NOT_FOUND = -1,
    CLFFT_DEVICE_NOT_AVAILABLE = -2,
    CLFFT_COMPILER_NOT_AVAILABLE = -3,
    CLFFT_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    CLFFT_OUT_OF_RESOURCES = -5,
    CLFFT_OUT_OF_HOST_MEMORY = -6,
    CLFFT_PROFILING_INFO_NOT_AVAILABLE = -7,
    CLFFT_MEM_COPY_OVERLAP = -8,
    CLFFT_IMAGE_FORMAT_MISMATCH = -9,
    CLFFT_IMAGE_FORMAT_NOT_SUPPORTED = -10,
    CLFFT_BUILD_PROGRAM_FAILURE = -11,
    CLFFT_MAP_FAILURE = -12,
    CLFFT_INVALID_VALUE = -30,
    CLFFT_INVALID_DEVICE_TYPE = -31,
    CLFFT_INVALID_PLATFORM = -32,
    CLFFT_INVALID_DEVICE = -33,
    CLFFT_INVALID_CONTEXT = -34,
    CLFFT_INVALID_QUEUE_PROPERTIES = -35,
    CLFFT_INVALID_COMMAND_QUEUE = -36,
    CLFFT_INVALID_HOST_PTR = -37,
    CLFFT_INVALID_MEM_OBJECT = -38,
    CLFFT_INVALID_IMAGE_FORMAT_DESCRIPTOR = -39,
    CLFFT_INVALID_IMAGE_SIZE = -40,
    CLFFT_INVALID_SAMPLER = -41,
    CLFFT_INVALID_BINARY = -42,
    CLFFT_INVALID_BUILD_OPTIONS = -43,
    CLFFT_INVALID_PROGRAM = -44,
    CLFFT_INVALID_PROGRAM_EXECUTABLE = -45,
    CLFFT_INVALID_KERNEL_NAME = -46,
    CLFFT_INVALID_KERNEL_DEFINITION = -47,
    CLFFT_INVALID_KERNEL = -48,
    CLFFT_INVALID_ARG_INDEX = -49,
    CLFFT_INVALID_ARG_VALUE = -50,
    CLFFT_INVALID_ARG_SIZE = -51,
    CLFFT_INVALID_KERNEL_ARGS = -52,
    CLFFT_INVALID_WORK_DIMENSION = -53,
    CLFFT_INVALID_WORK_GROUP_SIZE = -54,
    CLFFT_INVALID_WORK_ITEM_SIZE = -55,
    CLFFT_INVALID_GLOBAL_OFFSET = -56,
    CLFFT_INVALID_EVENT_WAIT_LIST = -57,
    CLFFT_INVALID_EVENT = -58,
    CLFFT_INVALID_OPERATION = -59,
    CLFFT_INVALID_GL_OBJECT = -60,
    CLFFT_INVALID_BUFFER_SIZE = -61,
    CLFFT_INVALID_MIP_LEVEL = -62,
    CLFFT_INVALID_GLOBAL_WORK_SIZE = -63,
    /// A fault inside the library. Please report it.
    CLFFT_BUGCHECK = 4096,
    /// The request is outside what the library does, or past one of its size limits.
    CLFFT_NOTIMPLEMENTED = 4097,
    /// A transposed result was asked of a plan that is not packed, complex and 2D.
    CLFFT_TRANSPOSED_NOTIMPLEMENTED = 4098,
    /// Never returned.
    CLFFT_FILE_NOT_FOUND = 4099,
    /// Never returned.
    CLFFT_FILE_CREATE_FAILURE = 4100,
    /// Never returned.
    CLFFT_VERSION_MISMATCH = 4101,
    /// The handle names no plan, or the plan's settings contradict each other.
    CLFFT_INVALID_PLAN = 4102,
    /// The plan is in double precision, which the device lacks.
    CLFFT_DEVICE_NO_DOUBLE = 4103,
    /// Never returned: a plan is compiled for each device that it is used on.
    CLFFT_DEVICE_MISMATCH = 4104,
    CLFFT_ENDSTATUS = 4105,
}
pub type clfftStatus = clfftStatus_;

/// How many axes are transformed, or how many entries an array argument has.
#[repr(C)]
pub enum clfftDim_ {
    CLFFT_1D = 1,
    CLFFT_2D = 2,
    CLFFT_3D = 3,
    ENDDIMENSION = 4,
}
pub type clfftDim = clfftDim_;

/// What one side of a transform holds, and in how many buffers.
#[repr(C)]
pub enum clfftLayout_ {
    /// One buffer of (real, imaginary) pairs.
    CLFFT_COMPLEX_INTERLEAVED = 1,
    /// A buffer of real parts, then a buffer of imaginary parts.
    CLFFT_COMPLEX_PLANAR = 2,
    /// The spectrum of real data as pairs: N / 2 + 1 entries along axis 0.
    CLFFT_HERMITIAN_INTERLEAVED = 3,
    /// The spectrum of real data in two buffers.
    CLFFT_HERMITIAN_PLANAR = 4,
    /// One buffer of scalars.
    CLFFT_REAL = 5,
    ENDLAYOUT = 6,
}
pub type clfftLayout = clfftLayout_;

/// The type of the data and of the arithmetic.
#[repr(C)]
pub enum clfftPrecision_ {
    CLFFT_SINGLE = 1,
    CLFFT_DOUBLE = 2,
    /// Behaves as `CLFFT_SINGLE`.
    CLFFT_SINGLE_FAST = 3,
    /// Behaves as `CLFFT_DOUBLE`.
    CLFFT_DOUBLE_FAST = 4,
    ENDPRECISION = 5,
}
pub type clfftPrecision = clfftPrecision_;

/// The sign in exp(sign * 2 pi i j k / N).
#[repr(C)]
pub enum clfftDirection_ {
    CLFFT_FORWARD = -1,
    CLFFT_BACKWARD = 1,
    CLFFT_MINUS = -1,
    CLFFT_PLUS = 1,
    ENDDIRECTION = 2,
}
pub type clfftDirection = clfftDirection_;

/// Where the result goes.
#[repr(C)]
pub enum clfftResultLocation_ {
    /// Over the input.
    CLFFT_INPLACE = 1,
    /// Into the output buffers; the input is left as it was.
    CLFFT_OUTOFPLACE = 2,
    ENDPLACE = 3,
}
pub type clfftResultLocation = clfftResultLocation_;

/// Whether the result of a 2D transform has its axes swapped.
#[repr(C)]
pub enum clfftResultTransposed_ {
    CLFFT_NOTRANSPOSE = 1,
    /// Entry (x, y) of an N0 by N1 result is stored at x * N1 + y.
    CLFFT_TRANSPOSED = 2,
    ENDTRANSPOSED = 3,
}
pub type clfftResultTransposed = clfftResultTransposed_;

/// Which access a callback replaces.
#[repr(C)]
pub enum clfftCallbackType_ {
    /// Each load of an input element.
    PRECALLBACK = 0,
    /// Each store of an output element.
    POSTCALLBACK = 1,
}
pub type clfftCallbackType = clfftCallbackType_;
}
