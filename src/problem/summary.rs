//! A problem in one line, for logs and plan descriptions.

use super::{Kind, Layout, Placement, Precision, Problem, Side, Storage};

impl Problem {
    pub fn summary(&self) -> String {
        let precision = match self.precision {
            Precision::Single => "single",
            Precision::Double => "double",
        };
        let kind = match &self.kind {
            Kind::Complex => "complex".into(),
            Kind::RealToHermitian => "real-to-Hermitian".into(),
            Kind::HermitianToReal => "Hermitian-to-real".into(),
            Kind::Trig(kinds) => format!("{kinds:?}").to_uppercase(),
            Kind::Convolution { correlate: false } => "convolution".into(),
            Kind::Convolution { correlate: true } => "correlation".into(),
        };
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
    let half = if side.storage == Storage::Half { "half " } else { "" };
    let callback = if side.callback.is_some() { " (callback)" } else { "" };
    format!("{half}{layout}{callback}")
}
