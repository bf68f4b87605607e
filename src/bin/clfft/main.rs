//! The `clfft` tool. `docs/tool.md` is its manual.

mod bench;
mod case;
mod cases;
mod check;
mod contender;
mod device;
mod engine;
mod explain;
mod fit;
mod measure;
mod output;
mod peers;
mod pool;
mod progress;
mod record;
mod reference;
mod report;
mod sample;
mod sheet;
mod signal;
mod text;
mod tune;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;

const CASE_HELP: &str = "\
A case is KIND:PRECISION:LENGTHS[:BATCH][+VARIANT...], such as r2c:f32:1920x1080:4+inplace.
  KIND       c2c, r2c, c2r, conv, rconv (real convolution), dct1 to dct4, dst1 to dst4,
             or a whole job: stft, bank, ols257, ols1025 or poisson
  PRECISION  f32, f64, or f16 for half storage
  LENGTHS    one to three, fastest axis first, joined by x
  BATCH      a count, or the input's size in KiB, MiB or GiB
  VARIANT    planar, pitched, apart, inplace, columns, callbacks, offset, zeropad or walls
The suites are gpu, cpu, twins, large, extensions, spectra, check, wide and wide-extensions.";

/// Inspects, tests and benchmarks clfft-rs, the OpenCL FFT library, on your own devices
#[derive(Debug, Parser)]
#[command(name = "clfft", version, after_help = CASE_HELP)]
enum Subcommand {
    /// List the OpenCL devices, and what the library finds in each
    Devices,
    /// Print the cases that suites, groups or a fresh draw stand for, as a case file
    #[command(after_help = CASE_HELP)]
    Cases(cases::CasesArgs),
    /// Show the passes, scratch memory and kernels that a transform gets
    #[command(after_help = CASE_HELP)]
    Explain(explain::ExplainArgs),
    /// Test accuracy on a device, with output to paste into a bug report
    #[command(after_help = CASE_HELP)]
    Check(check::CheckArgs),
    /// Time transforms against a plain copy and against other libraries
    #[command(after_help = CASE_HELP)]
    Bench(bench::BenchArgs),
    /// Get clFFT and VkFFT for the benchmark, from apt and PyPI
    Peers(peers::PeersArgs),
    /// Print the tables and draw the chart of a saved benchmark
    Report(report::ReportArgs),
    /// Time the kernels that the planner chooses among, as CSV for `fit`, or to store the best
    #[command(after_help = CASE_HELP)]
    Tune(tune::TuneArgs),
    /// Fit the rates of the planner's model of a GPU to what `tune` wrote
    Fit(fit::FitArgs),
    #[command(hide = true)]
    BenchWorker(bench::server::ServerArgs),
    #[command(hide = true)]
    TuneWorker(device::DeviceChoice),
    #[command(hide = true)]
    StoreWorker(device::DeviceChoice),
}

fn main() -> ExitCode {
    let out = &mut io::stdout();
    let outcome = match Subcommand::parse() {
        Subcommand::Devices => device::list(out),
        Subcommand::Cases(args) => cases::run(&args, out),
        Subcommand::Explain(args) => explain::run(&args, out),
        Subcommand::Check(args) => check::run(&args, out),
        Subcommand::Bench(args) => bench::run(&args, out),
        Subcommand::Peers(args) => peers::run(&args),
        Subcommand::Report(args) => report::run(&args, out),
        Subcommand::Tune(args) => tune::run(&args, out),
        Subcommand::Fit(args) => fit::run(&args, out),
        Subcommand::BenchWorker(args) => bench::server::serve(&args),
        Subcommand::TuneWorker(device) => tune::serve(&device),
        Subcommand::StoreWorker(device) => tune::store::serve(&device),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // A reader such as `head` has seen all that it wants.
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
        eprintln!("clfft: {error:#}");
    }
    ExitCode::FAILURE
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
