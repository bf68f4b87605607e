//! Calls that set and get.

use std::ffi::CString;
use std::ptr::null_mut;

use clFFT::capi::*;

use super::Sequence;

const LAYOUT_PAIRS: [[clfftLayout; 2]; 8] =
    [[1, 1], [5, 3], [3, 5], [2, 2], [1, 2], [2, 1], [5, 4], [4, 5]];

fn layouts(plan: clfftPlanHandle) -> [clfftLayout; 2] {
    let (mut input, mut output) = (0, 0);
    // SAFETY: the pointers are valid.
    unsafe { clfftGetLayout(plan, &mut input, &mut output) };
    [input, output]
}

impl Sequence<'_> {
    fn layout_pair(&mut self) -> [clfftLayout; 2] {
        let c = &mut self.choose;
        if c.wild() { [c.value(0..=6), c.value(0..=6)] } else { c.pick(&LAYOUT_PAIRS) }
    }

    pub fn set(&mut self, plan: clfftPlanHandle) -> clfftStatus {
        let ([input, output], c) = (self.layout_pair(), &mut self.choose);
        // SAFETY: each pointer is null or has enough entries.
        unsafe {
            match c.byte() % 16 {
                0..3 => clfftSetResultLocation(plan, c.value(1..=2)),
                3..6 => clfftSetLayout(plan, input, output),
                6..8 => clfftSetPlanPrecision(plan, c.value(1..=4)),
                8 => clfftSetPlanBatchSize(plan, c.step()),
                9 => clfftSetPlanScale(plan, c.value(-1..=1), c.scale() as f32),
                10 => clfftSetPlanTransposeResult(plan, c.value(1..=2)),
                11 => clfftSetPlanDistance(plan, c.step(), c.step()),
                12 => clfftSetPlanDim(plan, c.value(1..=3)),
                13 => {
                    let mut lengths = [c.length(), c.length(), c.length()];
                    clfftSetPlanLength(plan, c.value(1..=3), c.list(&mut lengths))
                }
                side => {
                    let set = [clfftSetPlanInStride, clfftSetPlanOutStride][side % 2];
                    let mut strides = [c.step(), c.step(), c.step()];
                    set(plan, c.value(1..=3), c.list(&mut strides))
                }
            }
        }
    }

    pub fn extend(&mut self, plan: clfftPlanHandle) -> clfftStatus {
        let ([input, output], spectrum, c) = (self.layout_pair(), self.buffer(3), &mut self.choose);
        let mut count = 1;
        // SAFETY: each pointer is null or has as many entries as any count that is accepted.
        unsafe {
            clfftGetPlanDim(plan, &mut 0, &mut count);
            count = if c.wild() { c.value(0..=9) as u32 } else { count };
            match c.byte() % 16 {
                0 => clfftExtSetPlanScale(plan, c.value(-1..=1), c.scale()),
                1 => clfftExtSetPlanScratchLimit(plan, c.step()),
                2 => clfftExtSetPlanStorage(plan, c.value(1..=6), c.value(1..=2)),
                3 => clfftExtSetPlanFourier(plan, input, output),
                4 | 5 => clfftExtSetPlanConvolution(plan, c.value(1..=2), input, spectrum),
                6 => {
                    let mut kinds = [c.value(1..=8), c.value(1..=8)].repeat(4);
                    clfftExtSetPlanTrig(plan, count, c.list(&mut kinds))
                }
                7 => {
                    let [mut from, mut to] = [(); 2].map(|()| [c.step(), c.step()].repeat(4));
                    let to = if c.flip() { to.as_mut_ptr() } else { null_mut() };
                    clfftExtSetPlanPadding(plan, count, c.list(&mut from), to)
                }
                8 => {
                    // None of these leaves time to measure, so that a run can be repeated.
                    let seconds = c.pick(&[0.0, -0.0, -1.0, f64::NEG_INFINITY, f64::NAN]);
                    clfftExtSetPlanPlanning(
                        plan,
                        c.value(CLFFT_EXT_ESTIMATE..=CLFFT_EXT_MEASURE),
                        seconds,
                    )
                }
                9 => {
                    let (side, axis) = (c.value(1..=2), c.value(0..=1) as u32);
                    clfftExtSetPlanOrigin(plan, side, axis, c.signed_step(), c.value(1..=2))
                }
                10 => {
                    let (side, axis) = (c.value(1..=2), c.pick(&[0, 0, 1, 8, 8, 9, 16, u32::MAX]));
                    clfftExtSetPlanWeights(plan, side, axis, spectrum, c.step())
                }
                11 => clfftExtSetPlanDetector(plan, c.value(1..=4)),
                12 => {
                    let (mut strides, batches) =
                        ([c.step(), c.step()].repeat(4), c.value(0..=2) as u32);
                    clfftExtSetPlanSpectrumLayout(
                        plan,
                        input,
                        c.step(),
                        batches,
                        c.list(&mut strides),
                    )
                }
                13 => {
                    let axis = |()| clfftExtSignedAxis {
                        length: c.length(),
                        inStride: c.signed_step(),
                        outStride: c.signed_step(),
                    };
                    let (mut axes, batches) = ([(); 3].map(axis).repeat(3), c.value(0..=2) as u32);
                    clfftExtSetPlanSignedGeometry(
                        plan,
                        count,
                        c.list(&mut axes),
                        batches,
                        c.list(&mut axes[1..]),
                    )
                }
                14 => {
                    let mut kinds = [c.value(0..=8), c.value(0..=2)].repeat(4);
                    clfftExtSetPlanKinds(plan, count, c.list(&mut kinds), input, output)
                }
                _ => {
                    let axis = |()| clfftExtAxis {
                        length: c.length(),
                        inStride: c.step(),
                        outStride: c.step(),
                    };
                    let mut axes = [(); 3].map(axis).repeat(3);
                    let batches = c.value(0..=2) as u32;
                    clfftExtSetPlanGeometry(
                        plan,
                        count,
                        c.list(&mut axes),
                        batches,
                        c.list(&mut axes[1..]),
                    )
                }
            }
        }
    }

    /// Gives the plan a geometry that suits its layouts, which chance would seldom do.
    pub fn tidy(&mut self, plan: clfftPlanHandle) -> clfftStatus {
        let c = &mut self.choose;
        let (count, batches) = (c.pick(&[1, 1, 1, 2, 2, 3, 4, 8]), c.pick(&[0, 1, 1, 2]));
        let sides = layouts(plan);
        let real_pair =
            sides.contains(&CLFFT_HERMITIAN_INTERLEAVED) || sides.contains(&CLFFT_HERMITIAN_PLANAR);
        let mut axes = Vec::new();
        let mut strides = [c.pick(&[1, 1, 1, 3]); 2];
        for index in 0..count + batches {
            let length = if index < 3 { c.length() } else { 1 + c.byte() % 3 };
            axes.push(clfftExtAxis { length, inStride: strides[0], outStride: strides[1] });
            for (stride, layout) in strides.iter_mut().zip(sides) {
                let pitch = match layout {
                    _ if index > 0 || !real_pair => length,
                    CLFFT_REAL => (length / 2 + 1).saturating_mul(2),
                    _ => length / 2 + 1,
                };
                *stride = stride.saturating_mul(pitch);
            }
        }
        if c.flip() {
            axes[usize::from(real_pair)..].reverse();
        }
        let (axes, batch_axes) = axes.split_at(count);
        // SAFETY: the arrays have those lengths.
        unsafe {
            clfftExtSetPlanGeometry(
                plan,
                count as u32,
                axes.as_ptr(),
                batches as u32,
                batch_axes.as_ptr(),
            )
        }
    }

    /// The callbacks touch no memory, since nothing protects a buffer from its own callback.
    pub fn callback(&mut self, plan: clfftPlanHandle) -> clfftStatus {
        let (mut data, c) = ([self.buffer(2)], &mut self.choose);
        let kind = c.value(PRECALLBACK..=POSTCALLBACK);
        let local_bytes = if c.wild() { c.pick(&[-1, 16, 16, 40_000, i32::MAX]) } else { 0 };
        let (buffers, value, values) = match layouts(plan)[usize::from(kind == POSTCALLBACK)] {
            CLFFT_REAL => ("global void *a", "fptype", "fptype x"),
            CLFFT_COMPLEX_PLANAR | CLFFT_HERMITIAN_PLANAR => {
                ("global void *a, global void *b", "fvect2", "fptype x, fptype y")
            }
            _ => ("global void *a", "fvect2", "fvect2 x"),
        };
        let local = if local_bytes > 0 { ", local void *l" } else { "" };
        let mut source = match kind {
            PRECALLBACK => {
                format!("{value} f({buffers}, uint i, global void *u{local}) {{ return 1; }}")
            }
            _ => format!("void f({buffers}, uint i, global void *u, {values}{local}) {{}}"),
        }
        .into_bytes();
        let mut name = c"f";
        if c.wild() {
            name = c.pick(&[c"", c"{0}%s", c"\xff"]);
            source.extend(c.pick(&[&b" // \xe9\\"[..], b" /*", b"\r\n#error"]));
        }
        let source = CString::new(source).unwrap();
        let [name, source] = [name, &source].map(|text| c.or_null(text.as_ptr().cast_mut()));
        // SAFETY: each pointer is null or valid.
        unsafe {
            clfftSetPlanCallback(
                plan,
                name,
                source,
                local_bytes,
                kind,
                c.list(&mut data),
                c.value(0..=1),
            )
        }
    }

    pub fn get(&mut self, plan: clfftPlanHandle) -> clfftStatus {
        let c = &mut self.choose;
        // SAFETY: each pointer is null or has enough entries.
        unsafe {
            match c.byte() % 16 {
                0 => clfftGetPlanContext(plan, c.to(&mut null_mut())),
                1 => clfftGetTmpBufSize(plan, c.to(&mut 0)),
                2 => clfftLocalMemSize(plan, c.to(&mut 0)),
                3 => clfftGetPlanDim(plan, c.to(&mut 0), c.to(&mut 0)),
                4 => clfftGetPlanLength(plan, c.value(1..=3), c.list(&mut [0; 3])),
                5 => clfftGetPlanInStride(plan, c.value(1..=3), c.list(&mut [0; 3])),
                6 => clfftGetPlanOutStride(plan, c.value(1..=3), c.list(&mut [0; 3])),
                7 => clfftGetPlanPrecision(plan, c.to(&mut 0)),
                8 => clfftGetResultLocation(plan, c.to(&mut 0)),
                9 => clfftGetPlanTransposeResult(plan, c.to(&mut 0)),
                10 => clfftGetPlanBatchSize(plan, c.to(&mut 0)),
                11 => clfftGetPlanDistance(plan, c.to(&mut 0), c.to(&mut 0)),
                12 => clfftGetLayout(plan, c.to(&mut 0), c.to(&mut 0)),
                13 => clfftGetPlanScale(plan, c.value(-1..=1), c.to(&mut 0.0)),
                14 => clfftExtGetPlanScale(plan, c.value(-1..=1), c.to(&mut 0.0)),
                _ => {
                    let (size, mut text) = (c.byte() % 32, [1; 33]);
                    let status =
                        clfftExtGetPlanDescription(plan, size, c.list(&mut text), c.to(&mut 0));
                    assert!(text[size..].iter().all(|&byte| byte == 1));
                    status
                }
            }
        }
    }
}
