//! FFTW on all cores, with measured plans.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::host::Host;
use super::loader::{self, Binding, functions};
use super::{Buffer, Buffers, Direction, Engine, Memory, Transform};
use crate::case::job::Job;
use crate::case::trig::{Trig, TrigType, Wave};
use crate::case::{Kind, Scalar};

const FFTW_MEASURE: c_uint = 0;

type Handle = *mut c_void;

/// `fftw_iodim64`: length, input stride, output stride.
type Axis = [isize; 3];

functions!(Api {
    init_threads() -> c_int;
    plan_with_nthreads(c_int);
    plan_guru64_dft(c_int, *const Axis, c_int, *const Axis, Buffer, Buffer, c_int, c_uint) -> Handle;
    plan_guru64_dft_r2c(c_int, *const Axis, c_int, *const Axis, Buffer, Buffer, c_uint) -> Handle;
    plan_guru64_dft_c2r(c_int, *const Axis, c_int, *const Axis, Buffer, Buffer, c_uint) -> Handle;
    plan_guru64_r2r(
        c_int, *const Axis, c_int, *const Axis, Buffer, Buffer, *const c_int, c_uint
    ) -> Handle;
    execute(Handle);
    destroy_plan(Handle);
});

pub struct Fftw {
    single: Api,
    double: Api,
    version: String,
    memory: Host,
}

struct Plan<'a> {
    api: &'a Api,
    /// Forward, and for a job that alternates also backward.
    handles: Vec<Handle>,
    buffers: Buffers,
    keeps_input: bool,
}

impl Fftw {
    pub fn new(peers: Option<&Path>) -> Result<Self> {
        let open = |suffix: &str| -> Result<(Api, String)> {
            // The threads library brings the main one with it.
            let names = ["so.3", "3.dylib"].map(|end| format!("libfftw3{suffix}_threads.{end}"));
            let remedy = "Install FFTW 3 (Debian and Ubuntu: apt install libfftw3-dev)";
            let library =
                loader::find(peers.as_slice(), &[&names[0], &names[1]], Binding::Usual, remedy)?;
            let api = Api::load(library, &format!("fftw{suffix}_"))?;
            // SAFETY: no FFTW call came before these, and its version is an array of characters.
            unsafe {
                ensure!((api.init_threads)() != 0, "FFTW cannot start its threads");
                (api.plan_with_nthreads)(crate::cores() as c_int);
                let version =
                    library.get::<*const c_char>(format!("fftw{suffix}_version").as_bytes())?;
                Ok((api, CStr::from_ptr(*version).to_string_lossy().into_owned()))
            }
        };
        let ((single, version), (double, _)) = (open("f")?, open("")?);
        Ok(Self { single, double, version, memory: Host::default() })
    }
}

/// `fftw_r2r_kind`: `FFTW_REDFT00`, `01`, `10` and `11`, and then the same four of `FFTW_RODFT`.
fn r2r_kind(trig: Trig) -> c_int {
    let first = if trig.wave == Wave::Cosine { 3 } else { 7 };
    match trig.number {
        TrigType::I => first,
        TrigType::III => first + 1,
        TrigType::II => first + 2,
        TrigType::IV => first + 3,
    }
}

impl Engine for Fftw {
    fn title(&self) -> String {
        format!("{} on {} threads", self.version, crate::cores())
    }

    fn memory(&self) -> &dyn Memory {
        &self.memory
    }

    /// The plan is tied to the job's present buffers, and making it overwrites them.
    fn plan(&self, job: &Job) -> Result<Box<dyn Transform + '_>> {
        let Job { case, input, output, .. } = job;
        let api = if case.scalar == Scalar::F64 { &self.double } else { &self.single };
        let axis =
            |i: usize| [case.lengths[i], input.strides[i], output.strides[i]].map(|x| x as isize);
        let slowest_first: Vec<Axis> = (0..case.lengths.len()).rev().map(axis).collect();
        let (rank, axes) = (slowest_first.len() as c_int, slowest_first.as_ptr());
        let batch = &[job.batch, input.distance, output.distance].map(|x| x as isize);
        let buffers = Buffers::reserve(job, &self.memory)?;
        let (from, to, flags) = (buffers.input[0], buffers.output[0], FFTW_MEASURE);

        let mut plan =
            Plan { api, handles: Vec::new(), buffers, keeps_input: case.kind != Kind::C2r };
        for &sign in if job.alternates() { &[-1, 1][..] } else { &[-1] } {
            // SAFETY: there are `rank` axes, at most three, and the buffers hold the job.
            let handle = unsafe {
                match case.kind {
                    Kind::C2c => (api.plan_guru64_dft)(rank, axes, 1, batch, from, to, sign, flags),
                    Kind::R2c => (api.plan_guru64_dft_r2c)(rank, axes, 1, batch, from, to, flags),
                    Kind::C2r => (api.plan_guru64_dft_c2r)(rank, axes, 1, batch, from, to, flags),
                    Kind::Trig(trig) => {
                        let kinds = [r2r_kind(trig); 3];
                        (api.plan_guru64_r2r)(rank, axes, 1, batch, from, to, kinds.as_ptr(), flags)
                    }
                    Kind::Convolution | Kind::RealConvolution => bail!("FFTW does not convolve"),
                }
            };
            ensure!(!handle.is_null(), "FFTW found no plan");
            plan.handles.push(handle);
        }
        Ok(Box::new(plan))
    }
}

impl Transform for Plan<'_> {
    fn enqueue(&mut self, buffers: &Buffers, direction: Direction) -> Result<()> {
        assert_eq!(*buffers, self.buffers);
        // SAFETY: the buffers that it was planned on are still there.
        unsafe { (self.api.execute)(self.handles[usize::from(direction == Direction::Backward)]) };
        Ok(())
    }

    fn scales_backward(&self) -> bool {
        false
    }

    fn keeps_input(&self) -> bool {
        self.keeps_input
    }
}

impl Drop for Plan<'_> {
    fn drop(&mut self) {
        // SAFETY: the handles are this plan's.
        self.handles.iter().for_each(|&handle| unsafe { (self.api.destroy_plan)(handle) });
    }
}
