//! Reads bytes as a sequence of calls, and checks what must hold after each.

mod choices;
pub mod dry;
mod host;
mod running;
mod setting;
mod world;

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::ptr::null_mut;

use choices::Choices;
use clFFT::capi::*;
pub use world::World;

/// Devices that take the planner down different paths.
const DEVICES: [&str; 6] = [
    "",
    "mapping=gpu,group=1024,local=49152",
    "mapping=gpu,group=256,local=32768",
    "mapping=gpu,group=32,local=16384,fp64=0",
    "mapping=gpu,group=1,local=16384",
    "mapping=cpu,vector=16,private=32768",
];

/// How often each kind of call gave each status.
#[derive(Debug, Default)]
pub struct Tally(BTreeMap<(&'static str, clfftStatus), u64>);

impl Tally {
    pub fn count(&self, call: Option<&str>, status: clfftStatus) -> u64 {
        let wanted = |key: &(&str, i32)| call.is_none_or(|call| call == key.0) && key.1 == status;
        self.0.iter().filter(|entry| wanted(entry.0)).map(|entry| entry.1).sum()
    }
}

struct Sequence<'a> {
    world: &'a World,
    choose: Choices<'a>,
    /// Every handle so far, destroyed ones too. Most calls use the last.
    handles: Vec<clfftPlanHandle>,
    setups: u32,
}

type Step<'a> = fn(&mut Sequence<'a>, clfftPlanHandle) -> clfftStatus;

/// Leaves the library torn down, so that the same bytes always do the same.
pub fn run(world: &World, bytes: &[u8], tally: &mut Tally) {
    let mut sequence = Sequence { world, choose: Choices(bytes), handles: Vec::new(), setups: 0 };
    // SAFETY: the variable exists, so only its own pointer changes, and its old text is not freed.
    unsafe { std::env::set_var("CLFFT_LIMITS", sequence.choose.pick(&DEVICES)) };
    while !sequence.choose.0.is_empty() {
        *tally.0.entry(sequence.step()).or_default() += 1;
    }
    for _ in 0..=sequence.setups {
        assert_eq!(clfftTeardown(), CLFFT_SUCCESS);
    }
    assert!(sequence.handles.iter().all(|&plan| settings(plan).is_none()));
    world.finish();
}

impl<'a> Sequence<'a> {
    fn step(&mut self) -> (&'static str, clfftStatus) {
        let newest = self.handles.last().copied().unwrap_or(0);
        let (name, step): (_, Step<'a>) = match self.choose.byte() % 32 {
            _ if settings(newest).is_none() && !self.choose.wild() => ("create", Self::create),
            0..6 => ("enqueue", Self::enqueue),
            6..8 => ("bake", Self::bake),
            8..15 => ("set", Self::set),
            15..19 => ("extend", Self::extend),
            19..22 => ("tidy", Self::tidy),
            22 => ("callback", Self::callback),
            23..25 => ("get", Self::get),
            25 => ("host", Self::host),
            26..29 => ("create", Self::create),
            29 => ("copy", Self::copy),
            30 => ("destroy", Self::destroy),
            _ => ("library", Self::library),
        };
        let older = self.handles.get(self.choose.byte() % 4).copied().unwrap_or(0);
        let plan =
            if self.choose.wild() { self.choose.pick(&[0, older, older, !0]) } else { newest };
        let before = settings(plan);
        let status = step(self, plan);
        assert_ne!(status, CLFFT_BUGCHECK, "{}\n{:?}", last_error(), problem_of(plan));
        if status != CLFFT_SUCCESS {
            assert!(last_error().contains(&format!("({status}): ")), "{name}: {}", last_error());
            assert_eq!(settings(plan), before, "a failed {name} changed the plan");
        }
        let needs_plan = !matches!(name, "create" | "library");
        assert!(before.is_some() || !needs_plan || status != CLFFT_SUCCESS, "{name} of no plan");
        (name, status)
    }

    fn context(&mut self) -> cl_context {
        let [own, other] = self.world.contexts.each_ref().map(|context| context.get());
        if self.choose.wild() { self.choose.pick(&[null_mut(), other]) } else { own }
    }

    fn record(&mut self, status: clfftStatus, handle: clfftPlanHandle) -> clfftStatus {
        assert_eq!(handle != 0, status == CLFFT_SUCCESS);
        assert!(!self.handles.contains(&handle));
        self.handles.extend((handle != 0).then_some(handle));
        status
    }

    fn create(&mut self, _: clfftPlanHandle) -> clfftStatus {
        let (context, c, mut handle) = (self.context(), &mut self.choose, 0);
        let mut lengths = [c.length(), c.length(), c.length()];
        // SAFETY: each pointer is null or has enough entries.
        let status = unsafe {
            clfftCreateDefaultPlan(c.to(&mut handle), context, c.value(1..=3), c.list(&mut lengths))
        };
        self.record(status, handle)
    }

    fn copy(&mut self, plan: clfftPlanHandle) -> clfftStatus {
        let mut handle = 0;
        // SAFETY: the pointer is null or valid.
        let status = unsafe { clfftCopyPlan(self.choose.to(&mut handle), self.context(), plan) };
        self.record(status, handle)
    }

    fn destroy(&mut self, plan: clfftPlanHandle) -> clfftStatus {
        let mut handle = plan;
        // SAFETY: the pointer is null or valid.
        let status = unsafe { clfftDestroyPlan(self.choose.to(&mut handle)) };
        assert_eq!(handle, if status == CLFFT_SUCCESS { 0 } else { plan });
        status
    }

    fn library(&mut self, _: clfftPlanHandle) -> clfftStatus {
        let (queue, c) = (self.queue(), &mut self.choose);
        // Every flag but the one that writes files.
        let mut data =
            clfftSetupData { major: !0, minor: 0, patch: 7, debugFlags: !CLFFT_DUMP_PROGRAMS };
        // SAFETY: each pointer is null or valid.
        unsafe {
            match c.byte() % 7 {
                0 => clfftInitSetupData(c.to(&mut data)),
                1 => clfftGetVersion(c.to(&mut 0), c.to(&mut 0), c.to(&mut 0)),
                2 => clfftExtGetFastLength(queue, c.step(), c.to(&mut 0)),
                3 => clfftExtGetElapsedTime(null_mut(), null_mut(), c.to(&mut 0)),
                4 => {
                    let name = CStr::from_ptr(clfftExtGetStatusName(c.value(-70..=0)));
                    assert!(name.to_bytes().starts_with(b"CLFFT_"));
                    CLFFT_SUCCESS
                }
                5 => {
                    self.setups += 1;
                    clfftSetup(c.to(&mut data))
                }
                _ => {
                    self.setups = self.setups.saturating_sub(1);
                    clfftTeardown()
                }
            }
        }
    }
}

fn last_error() -> String {
    let mut text = [0u8; 400];
    // SAFETY: the array has that size.
    unsafe { clfftExtGetLastError(text.len(), text.as_mut_ptr().cast(), null_mut()) };
    CStr::from_bytes_until_nul(&text).unwrap().to_string_lossy().into()
}

/// All that the getters show of a plan, and all that a bake would make of it. Unless the plan is
/// gone, this leaves the last error alone.
fn settings(plan: clfftPlanHandle) -> Option<String> {
    let (mut dim, mut count, mut lengths, mut batch) = (0, 0, [0; 3], [0; 3]);
    let (mut layouts, mut precision, mut scales) = ([0; 2], 0, [0.0; 2]);
    // SAFETY: each pointer has enough entries.
    unsafe {
        if clfftGetPlanDim(plan, &mut dim, &mut count) != CLFFT_SUCCESS {
            return None;
        }
        let ([size, from, to], [input, output]) = (&mut batch, &mut layouts);
        let statuses = [
            clfftGetPlanLength(plan, dim.min(3), lengths.as_mut_ptr()),
            clfftGetPlanBatchSize(plan, size),
            clfftGetPlanDistance(plan, from, to),
            clfftGetLayout(plan, input, output),
            clfftGetPlanPrecision(plan, &mut precision),
            clfftExtGetPlanScale(plan, CLFFT_FORWARD, &mut scales[0]),
            clfftExtGetPlanScale(plan, CLFFT_BACKWARD, &mut scales[1]),
        ];
        assert_eq!(statuses, [CLFFT_SUCCESS; 7]);
    }
    Some(format!("{:?}", (count, lengths, batch, layouts, precision, scales, problem_of(plan))))
}
