//! Turns C arguments into checked Rust values.

use std::ffi::{CStr, c_char};
use std::ops::RangeInclusive;
use std::ptr::NonNull;

use super::types::*;
use crate::error::{Error, Result};
use crate::problem::{Direction, Format};
use crate::runtime::QueueInfo;

pub fn null(name: &str) -> Error {
    Error::opencl(CLFFT_INVALID_HOST_PTR, format!("{name} is NULL"))
}

/// Where a result goes. It is checked first and written last, so a failed call writes nothing.
pub struct Out<T>(NonNull<T>);

impl<T> Out<T> {
    /// # Safety
    /// `pointer` is null, or valid for all that is written through the result.
    pub unsafe fn new(pointer: *mut T, name: &str) -> Result<Self> {
        NonNull::new(pointer).map(Self).ok_or_else(|| null(name))
    }

    pub fn set(self, value: T) {
        self.fill([value]);
    }

    pub fn fill(self, values: impl IntoIterator<Item = T>) {
        for (index, value) in values.into_iter().enumerate() {
            // SAFETY: `new` was promised room for these.
            unsafe { self.0.add(index).write(value) };
        }
    }
}

/// # Safety
/// `pointer` is null or valid for `count` entries.
pub unsafe fn array<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(null(name)),
        // SAFETY: not null, so valid by the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}

/// One size for each of `dim` axes.
///
/// # Safety
/// `pointer` is null or valid for `dim` entries, if `dim` is a dimension.
pub unsafe fn sizes(pointer: *const usize, dim: clfftDim, name: &str) -> Result<Vec<u64>> {
    // A null pointer is reported before a bad dimension.
    let count = if pointer.is_null() { 1 } else { dimensions(dim)? };
    // SAFETY: the caller's promise.
    Ok(widen(unsafe { array(pointer, count, name) }?))
}

pub fn widen(sizes: &[usize]) -> Vec<u64> {
    sizes.iter().map(|&size| size as u64).collect()
}

/// `what` comes before an axis's number in the message, as in "length of batch axis".
pub fn nonzero(lengths: Vec<u64>, what: &str) -> Result<Vec<u64>> {
    match lengths.iter().position(|&n| n == 0) {
        Some(axis) => Err(Error::bad_value(format!("the {what} {axis} is 0"))),
        None => Ok(lengths),
    }
}

/// OpenCL C text. A byte that is not UTF-8, such as one of Latin-1, becomes its octal escape, which
/// is the same byte in a string or a character constant, and as harmless in a comment.
///
/// # Safety
/// `pointer` is null or a string that ends in NUL.
pub unsafe fn text(pointer: *const c_char, name: &str) -> Result<String> {
    if pointer.is_null() {
        return Err(Error::bad_value(format!("{name} is NULL")));
    }
    // SAFETY: not null, so a string by the caller's promise.
    let bytes = unsafe { CStr::from_ptr(pointer) }.to_bytes();
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:o}")));
    }
    // A byte order mark is legal only at the start of a program, and this text goes in the middle.
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// # Safety
/// `queue` is null or live.
pub unsafe fn queue(queue: cl_command_queue) -> Result<QueueInfo> {
    if queue.is_null() {
        return Err(Error::opencl(CLFFT_INVALID_COMMAND_QUEUE, "no queue was given"));
    }
    // SAFETY: the caller's promise.
    unsafe { QueueInfo::of(queue) }
}

pub fn unknown(value: i32, type_name: &str) -> Error {
    Error::bad_value(format!("{value} is not a {type_name}"))
}

pub fn axis_count(count: cl_uint, allowed: RangeInclusive<usize>, what: &str) -> Result<usize> {
    if allowed.contains(&(count as usize)) {
        return Ok(count as usize);
    }
    let (least, most) = allowed.into_inner();
    Err(Error::not_implemented(format!("the number of {what} is {count}, not {least} to {most}")))
}

pub fn dimensions(dim: clfftDim) -> Result<usize> {
    match dim {
        CLFFT_1D..=CLFFT_3D => Ok(dim as usize),
        _ => Err(Error::not_implemented(format!("the dimension is {dim}, not 1, 2 or 3"))),
    }
}

/// Which scale a direction names. Programs pass 0 for backward, so that is accepted.
pub fn scale_direction(direction: clfftDirection) -> Result<Direction> {
    match direction {
        CLFFT_FORWARD => Ok(Direction::Forward),
        ENDDIRECTION.. => Err(unknown(direction, "clfftDirection")),
        _ => Ok(Direction::Backward),
    }
}

const FORMATS: [(clfftLayout, Format); 5] = [
    (CLFFT_COMPLEX_INTERLEAVED, Format::Complex { planar: false }),
    (CLFFT_COMPLEX_PLANAR, Format::Complex { planar: true }),
    (CLFFT_HERMITIAN_INTERLEAVED, Format::Hermitian { planar: false }),
    (CLFFT_HERMITIAN_PLANAR, Format::Hermitian { planar: true }),
    (CLFFT_REAL, Format::Real),
];

pub fn formats(input: clfftLayout, output: clfftLayout) -> Result<(Format, Format)> {
    if input.max(output) >= ENDLAYOUT {
        return Err(unknown(input.max(output), "clfftLayout"));
    }
    let format = |layout| match FORMATS.iter().find(|entry| entry.0 == layout) {
        Some(entry) => Ok(entry.1),
        None => Err(Error::not_implemented(unknown(layout, "clfftLayout").message)),
    };
    Ok((format(input)?, format(output)?))
}

pub fn layout_of(format: Format) -> clfftLayout {
    FORMATS.iter().find(|entry| entry.1 == format).expect("every format is listed").0
}
