//! The ranks of a plan, and how they come to one outcome.

use mpi::collective::{CommunicatorCollectives, Root, SystemOperation};
use mpi::ffi;
use mpi::raw::{AsRaw, FromRaw};
use mpi::topology::{Communicator, SimpleCommunicator};
use opencl3::error_codes::CL_INVALID_OPERATION;

use crate::clfft;
use crate::error::{Error, ErrorKind, Result};

const TEXT_BYTES: usize = 2048;

/// A communicator of our own, so that our messages never meet the caller's.
pub struct Team(SimpleCommunicator);

pub fn status_of(error: &Error) -> i32 {
    match error.kind {
        ErrorKind::OpenCl(status) => status,
        ErrorKind::NotImplemented => clfft::NOT_IMPLEMENTED,
        ErrorKind::InvalidPlan => clfft::INVALID_PLAN,
        // libclFFT's own failures arrive as statuses, so this library raises no other kind.
        _ => clfft::BUGCHECK,
    }
}

/// MPI ends the process at almost any call before its start or after its end.
pub fn check_mpi_runs() -> Result<()> {
    let (mut started, mut ended) = (0, 0);
    // SAFETY: these two may be called at any time.
    unsafe {
        ffi::MPI_Initialized(&mut started);
        ffi::MPI_Finalized(&mut ended);
    }
    let stopped = || Error::opencl(CL_INVALID_OPERATION, "MPI is not initialised, or is finalised");
    (started != 0 && ended == 0).then_some(()).ok_or_else(stopped)
}

impl Team {
    /// Collective.
    ///
    /// # Safety
    /// `comm` is `MPI_COMM_NULL` or live.
    pub unsafe fn new(comm: ffi::MPI_Comm) -> Result<Self> {
        check_mpi_runs()?;
        // SAFETY: MPI runs, each call gets a live communicator, and we own the duplicate.
        unsafe {
            let (mut is_inter, mut own) = (0, ffi::RSMPI_COMM_NULL);
            if comm == ffi::RSMPI_COMM_NULL
                || ffi::MPI_Comm_test_inter(comm, &mut is_inter) != 0
                || is_inter != 0
                || ffi::MPI_Comm_dup(comm, &mut own) != 0
            {
                return Err(Error::bad_value(
                    "comm is not an intracommunicator that can be copied",
                ));
            }
            // Ranks that cannot talk cannot agree on a status, and carrying on would hang them.
            ffi::MPI_Comm_set_errhandler(own, ffi::RSMPI_ERRORS_ARE_FATAL);
            Ok(Self(SimpleCommunicator::from_raw(own)))
        }
    }

    pub fn raw(&self) -> ffi::MPI_Comm {
        self.0.as_raw()
    }

    pub fn rank(&self) -> usize {
        self.0.rank() as usize
    }

    /// Collective. Every rank's `words`, by rank.
    pub fn gather<const N: usize>(&self, words: [u64; N]) -> Vec<[u64; N]> {
        let mut all = vec![[0; N]; self.0.size() as usize];
        self.0.all_gather_into(&words[..], all.as_flattened_mut());
        all
    }

    /// Collective. If any rank has failed, all get the error of the lowest that has.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        self.agree_on(0, outcome).map(|(value, _)| value)
    }

    /// Like `agree`, and also says whether all ranks made the same `choice`.
    pub fn agree_on<T>(&self, choice: i32, outcome: Result<T>) -> Result<(T, bool)> {
        let failed_rank = if outcome.is_err() { self.0.rank() } else { i32::MAX };
        let (own, mut least) = ([failed_rank, choice, !choice], [0; 3]);
        self.0.all_reduce_into(&own[..], &mut least[..], SystemOperation::min());
        let [failed_rank, least_choice, greatest_inverted] = least;
        if failed_rank == i32::MAX {
            return outcome.map(|value| (value, least_choice == !greatest_inverted));
        }
        let (mut status, mut text) = (0, Vec::new());
        if let Err(error) = &outcome {
            (status, text) = (status_of(error), error.message.clone().into_bytes());
        }
        text.resize(TEXT_BYTES, 0);
        let root = self.0.process_at_rank(failed_rank);
        root.broadcast_into(&mut status);
        root.broadcast_into(&mut text[..]);
        let text = String::from_utf8_lossy(&text);
        Err(Error::opencl(status, format!("rank {failed_rank}: {}", text.trim_end_matches('\0'))))
    }
}
