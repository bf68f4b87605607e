//! A problem in one line, for logs and plan descriptions.

use super::{Along, Axis, Kind, Layout, Placement, Precision, Problem, Side, Storage};

impl Problem {
    pub fn summary(&self) -> String {
        let precision = match self.precision {
            Precision::Single => "single",
            Precision::Double => "double",
        };
        let name = |axis: &Axis| {
            axis.trig.map_or("Fourier".into(), |kind| format!("{kind:?}").to_uppercase())
        };
        let kinds = format!("[{}]", self.axes.iter().map(name).collect::<Vec<_>>().join(", "));
        let kind = match &self.kind {
            Kind::Complex => "complex",
            Kind::RealToHermitian => "real-to-Hermitian",
            Kind::HermitianToReal => "Hermitian-to-real",
            Kind::RealToReal => "real",
            Kind::Convolution { correlate: false, .. } => "convolution",
            Kind::Convolution { correlate: true, .. } => "correlation",
        };
        let kind = if self.has_trig_axes() { format!("{kind} {kinds}") } else { kind.into() };
        let lengths: Vec<_> = self.axes.iter().map(|axis| axis.n.to_string()).collect();
        let lengths = if lengths.is_empty() { "1".into() } else { lengths.join("x") };
        let batch = self.repeats.iter().fold(self.batch.n, |count, repeat| count * repeat.n);
        let placement = match self.placement {
            Placement::Apart => "out of place",
            Placement::InPlace => "in place",
            Placement::Overlapping => "reading all input before writing",
        };
        let (input, output) = (side(&self.input), side(&self.output));
        format!("{precision} {kind} {lengths}, batch {batch}, {input} to {output}, {placement}")
    }
}

fn side(side: &Side) -> String {
    let layout = match side.layout {
        Layout::Interleaved => "interleaved",
        Layout::Planar => "planar",
        Layout::Real => "real",
    };
    let storage = match side.storage {
        Storage::Native => String::new(),
        other => format!("{other:?} ").to_lowercase(),
    };
    let any = |name: &str, holds: fn(&Along) -> bool| {
        side.along.iter().any(holds).then(|| name.to_string())
    };
    let remarks = [
        any("reversed", |along| along.reversed),
        any("shifted", |along| along.band.is_some()),
        any("weighted", |along| along.weights.is_some()),
        side.detector.map(|detector| format!("{detector:?}").to_lowercase()),
        side.callback.as_ref().map(|_| "callback".into()),
    ];
    match remarks.into_iter().flatten().collect::<Vec<_>>().join(", ") {
        remarks if remarks.is_empty() => format!("{storage}{layout}"),
        remarks => format!("{storage}{layout} ({remarks})"),
    }
}
