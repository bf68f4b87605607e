//! Device memory through CUDA's driver API, which comes with the GPU's driver.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Context as _, Result, bail};

use super::loader::{self, Binding, functions};
use super::{Memory, RawBuffer};
use crate::case::Scalar;
use crate::device::ListedDevice;
use crate::signal::TestSignal;

const CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: c_int = 33;

/// Host memory for uploading a signal piece by piece.
const STAGING_BYTES: u64 = 32 << 20;

type Address = u64;

functions!(Driver {
    Init(c_uint) -> c_int;
    GetErrorName(c_int, *mut *const c_char) -> c_int;
    DeviceGetCount(*mut c_int) -> c_int;
    DeviceGet(*mut c_int, c_int) -> c_int;
    DeviceGetAttribute(*mut c_int, c_int, c_int) -> c_int;
    DevicePrimaryCtxRetain(*mut *mut c_void, c_int) -> c_int;
    CtxSetCurrent(*mut c_void) -> c_int;
    CtxSynchronize() -> c_int;
    MemAlloc_v2(*mut Address, usize) -> c_int;
    MemFree_v2(Address) -> c_int;
    MemcpyHtoD_v2(Address, *const c_void, usize) -> c_int;
    MemcpyDtoH_v2(*mut c_void, Address, usize) -> c_int;
    MemcpyDtoDAsync_v2(Address, Address, usize, *mut c_void) -> c_int;
    MemsetD2D8_v2(Address, usize, u8, usize, usize) -> c_int;
});

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    Assignment(usize),
    /// An untouched copy of a signal, by type and seed, that fills come from.
    Master(Scalar, u64),
}

/// The device's primary context, current on the thread that opened it. Everything, cuFFT
/// included, runs on the default stream, and so in order.
pub struct Cuda {
    driver: Driver,
    blocks: RefCell<HashMap<Purpose, (Address, u64)>>,
}

impl Cuda {
    /// Opens the same card as the OpenCL `device`.
    pub fn open(device: &ListedDevice) -> Result<Self> {
        let library = loader::find(
            &[],
            &["libcuda.so.1", "nvcuda.dll"],
            Binding::Usual,
            "Install NVIDIA's driver",
        )?;
        let cuda = Self { driver: Driver::load(library, "cu")?, blocks: RefCell::default() };
        let mut context = null_mut();
        // SAFETY: each result goes to a live variable.
        unsafe {
            cuda.check((cuda.driver.Init)(0))?;
            cuda.check((cuda.driver.DevicePrimaryCtxRetain)(&mut context, cuda.find(device)?))?;
            cuda.check((cuda.driver.CtxSetCurrent)(context))?;
        }
        Ok(cuda)
    }

    fn find(&self, device: &ListedDevice) -> Result<c_int> {
        let wanted = opencl3::device::Device::new(device.id).pci_bus_id_nv().ok();
        let [mut count, mut card, mut bus] = [0; 3];
        // SAFETY: each result goes to a live variable.
        unsafe {
            self.check((self.driver.DeviceGetCount)(&mut count))?;
            for ordinal in 0..count {
                self.check((self.driver.DeviceGet)(&mut card, ordinal))?;
                if count == 1 {
                    return Ok(card);
                }
                self.check((self.driver.DeviceGetAttribute)(
                    &mut bus,
                    CU_DEVICE_ATTRIBUTE_PCI_BUS_ID,
                    card,
                ))?;
                if wanted == Some(bus as u32) {
                    return Ok(card);
                }
            }
        }
        bail!("CUDA does not list {}. Check CUDA_VISIBLE_DEVICES", device.facts.name)
    }

    fn check(&self, status: c_int) -> Result<()> {
        let mut name = null();
        // SAFETY: on success the driver gives a static string.
        unsafe {
            match status {
                0 => Ok(()),
                _ if (self.driver.GetErrorName)(status, &mut name) != 0 => {
                    bail!("CUDA error {status}")
                }
                _ => bail!("{}", CStr::from_ptr(name).to_string_lossy()),
            }
        }
    }

    /// At least `bytes` for `purpose`, and whether they are newly allocated.
    fn block(&self, purpose: Purpose, bytes: u64) -> Result<(Address, bool)> {
        let mut blocks = self.blocks.borrow_mut();
        if let Some(&(address, _)) = blocks.get(&purpose).filter(|(_, size)| *size >= bytes) {
            return Ok((address, false));
        }
        let mut address = 0;
        // SAFETY: the old block is ours, and the result goes to a live variable.
        unsafe {
            if let Some((smaller, _)) = blocks.remove(&purpose) {
                self.check((self.driver.MemFree_v2)(smaller))?;
            }
            self.check((self.driver.MemAlloc_v2)(&mut address, bytes.max(1) as usize))?;
        }
        blocks.insert(purpose, (address, bytes));
        Ok((address, true))
    }

    fn master(&self, signal: &TestSignal) -> Result<Address> {
        let size = signal.scalar.bytes();
        // Rounded up, so that workloads of nearly the same size share one upload.
        let bytes = (signal.count * size).next_multiple_of(STAGING_BYTES);
        let (address, is_new) = self.block(Purpose::Master(signal.scalar, signal.seed), bytes)?;
        if is_new {
            let mut staging = vec![0; STAGING_BYTES as usize];
            for offset in (0..bytes).step_by(staging.len()) {
                TestSignal { silence: None, ..*signal }.write(offset / size, &mut staging);
                let (from, length) = (staging.as_ptr().cast(), staging.len());
                // SAFETY: the block holds whole pieces, and the call has read `staging` on return.
                self.check(unsafe { (self.driver.MemcpyHtoD_v2)(address + offset, from, length) })?;
            }
        }
        Ok(address)
    }
}

impl Memory for Cuda {
    fn reserve(&self, slot: usize, bytes: u64) -> Result<RawBuffer> {
        let (address, _) =
            self.block(Purpose::Assignment(slot), bytes).context("cannot allocate")?;
        Ok(address as RawBuffer)
    }

    fn fill(&self, buffer: RawBuffer, signal: &TestSignal) -> Result<()> {
        let (to, from) = (buffer as Address, self.master(signal)?);
        let bytes = |scalars: u64| (scalars * signal.scalar.bytes()) as usize;
        // SAFETY: both blocks hold the signal, which is a whole number of silenced rows.
        unsafe {
            self.check((self.driver.MemcpyDtoDAsync_v2)(
                to,
                from,
                bytes(signal.count),
                null_mut(),
            ))?;
            let Some(silence) = signal.silence else { return Ok(()) };
            let (pitch, width) = (bytes(silence.pitch), bytes(silence.width));
            let rows = (signal.count / silence.pitch) as usize;
            for start in [to, to + bytes(silence.nyquist) as u64] {
                self.check((self.driver.MemsetD2D8_v2)(start, pitch, 0, width, rows))?;
            }
        }
        Ok(())
    }

    fn read(&self, buffer: RawBuffer, offset: u64, to: &mut [u8]) -> Result<()> {
        let from = buffer as Address + offset;
        // SAFETY: the copy is complete on return, and `to` holds it.
        self.check(unsafe { (self.driver.MemcpyDtoH_v2)(to.as_mut_ptr().cast(), from, to.len()) })
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the context is current.
        self.check(unsafe { (self.driver.CtxSynchronize)() })
    }

    fn release(&self) {
        for (address, _) in self.blocks.take().into_values() {
            // SAFETY: the block is ours.
            unsafe { (self.driver.MemFree_v2)(address) };
        }
    }
}
