//! A bar chart of each library's speed in each group, as a share of the copy's.

use std::fmt::Write;

use anyhow::{Result, ensure};

use super::markdown::rounded;
use super::results::{CaseRecords, Cohort, Results, TIME};
use crate::contender::Contender;
use crate::record::Record;

const WIDTH: f64 = 760.0;
const MARGIN: f64 = 16.0;
const TOP: f64 = 96.0;
const PLOT_LEFT: f64 = 120.0;
/// Leaves room on the right for the longest bar's label.
const PLOT_WIDTH: f64 = 500.0;
const BAR: f64 = 13.0;
const GROUP_GAP: f64 = 12.0;

/// From Okabe and Ito's palette, which survives colour blindness.
fn colour(contender: Contender) -> &'static str {
    match contender {
        Contender::Ours => "#0072b2",
        Contender::Portable => "#56b4e9",
        Contender::Measured => "#f0e442",
        Contender::Baseline => "#d55e00",
        Contender::Clfft => "#999999",
        Contender::Vkfft => "#e69f00",
        Contender::Cufft | Contender::Fftw => "#009e73",
        Contender::Copy | Contender::Twin | Contender::Unfused => "#cc79a7",
    }
}

/// A speed in percent of the copy's.
struct Bar {
    contender: Contender,
    percent: f64,
}

/// The bars that can be compared, being means over the same cases.
struct Cluster<'a> {
    cohort: Cohort<'a>,
    bars: Vec<Bar>,
}

impl Cluster<'_> {
    /// Its label has two lines.
    fn height(&self) -> f64 {
        self.bars.len().max(2) as f64 * BAR + GROUP_GAP
    }
}

struct Chart {
    svg: String,
}

pub fn render(records: &[Record]) -> Result<String> {
    let results = Results::new(records);
    let mut contenders = results.having(TIME);
    ensure!(contenders.contains(&Contender::Copy), "a chart needs speeds, and this run has none");
    contenders.retain(|contender| !contender.is_floor());
    let speed = |contender| move |case: &CaseRecords| case.ratio(Contender::Copy, contender, TIME);
    let cohorts = results.cohorts(&Vec::from_iter(contenders.iter().copied().map(speed)));
    let clusters = Vec::from_iter(cohorts.into_iter().map(|cohort| {
        let bar =
            |&contender| Some(Bar { contender, percent: 100.0 * cohort.mean(speed(contender))? });
        Cluster { bars: contenders.iter().filter_map(bar).collect(), cohort }
    }));

    let bottom = TOP + clusters.iter().map(Cluster::height).sum::<f64>();
    let bars = clusters.iter().flat_map(|cluster| &cluster.bars);
    let fastest = bars.map(|bar| bar.percent).fold(1.0, f64::max);
    let scale = PLOT_WIDTH / fastest;

    let mut chart = Chart { svg: String::new() };
    chart.heading(&records[0].device, &contenders, bottom + 32.0)?;
    chart.grid(fastest, scale, bottom)?;
    let mut top = TOP;
    for cluster in &clusters {
        chart.cluster(cluster, top, scale)?;
        top += cluster.height();
    }
    Ok(chart.svg + "</svg>\n")
}

impl Chart {
    fn heading(&mut self, device: &str, contenders: &[Contender], height: f64) -> Result<()> {
        writeln!(
            self.svg,
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="11" fill="#222">"##
        )?;
        self.rectangle([0.0, 0.0, WIDTH, height], "#fff")?;
        let title = "FFT speed as a share of a plain copy's (longer is faster)";
        self.text(MARGIN, 28.0, r#"font-size="16" font-weight="bold""#, title)?;
        self.text(
            MARGIN,
            48.0,
            r##"font-size="12" fill="#555""##,
            &format!("Geometric means on {device}"),
        )?;
        for (index, &contender) in contenders.iter().enumerate() {
            let x = PLOT_LEFT + index as f64 * 88.0;
            self.rectangle([x, 68.0, 12.0, 12.0], colour(contender))?;
            self.text(x + 17.0, 78.0, r#"font-size="12""#, contender.label())?;
        }
        Ok(())
    }

    fn grid(&mut self, fastest: f64, scale: f64, bottom: f64) -> Result<()> {
        let decade = 10f64.powf((fastest / 6.0).log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * decade);
        let step = steps.into_iter().find(|step| fastest / step <= 6.0).unwrap_or(10.0 * decade);
        for percent in
            (0..=6).map(|i| f64::from(i) * step).filter(|&percent| percent <= fastest * 1.1)
        {
            let x = PLOT_LEFT + percent * scale;
            self.rectangle([x - 0.5, TOP, 1.0, bottom - TOP], "#e4e4e4")?;
            let label = format!("{}%", percent as f32);
            self.text(x, bottom + 16.0, r##"text-anchor="middle" fill="#555""##, &label)?;
        }
        Ok(())
    }

    fn cluster(&mut self, cluster: &Cluster, top: f64, scale: f64) -> Result<()> {
        let (Cluster { cohort, bars }, middle) = (cluster, top + cluster.height() / 2.0);
        let weight = if cohort.group.is_none() { "bold" } else { "normal" };
        let style = format!(r#"text-anchor="end" font-size="13" font-weight="{weight}""#);
        self.text(PLOT_LEFT - 10.0, middle - 1.0, &style, cohort.name())?;
        let count = format!("cases: {}", cohort.count());
        self.text(PLOT_LEFT - 10.0, middle + 11.0, r##"text-anchor="end" fill="#555""##, &count)?;
        for (index, &Bar { contender, percent }) in bars.iter().enumerate() {
            let y = middle + (index as f64 - bars.len() as f64 / 2.0) * BAR;
            let length = percent * scale;
            let label = format!("{}% {}", rounded(percent), contender.label());
            self.rectangle([PLOT_LEFT, y, length, BAR - 1.0], colour(contender))?;
            let style = if contender == Contender::Ours {
                r#"font-weight="bold""#
            } else {
                r##"fill="#555""##
            };
            self.text(PLOT_LEFT + length + 5.0, y + BAR - 3.0, style, &label)?;
        }
        Ok(())
    }

    fn rectangle(&mut self, [x, y, width, height]: [f64; 4], fill: &str) -> Result<()> {
        let place = format!(r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#);
        Ok(writeln!(self.svg, r#"<rect {place} fill="{fill}"/>"#)?)
    }

    fn text(&mut self, x: f64, y: f64, style: &str, text: &str) -> Result<()> {
        let text = text
            .replace(char::is_control, " ")
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        Ok(writeln!(self.svg, r#"<text x="{x:.1}" y="{y:.1}" {style}>{text}</text>"#)?)
    }
}
