//! A bar chart of each library's speed in each group, as a share of the copy's.

use std::fmt::Write;

use anyhow::{Result, ensure};

use super::ratios::{Mean, Results, TIME};
use super::{Record, figure};
use crate::bench::contender::Contender;

const WIDTH: f64 = 760.0;
const MARGIN: f64 = 16.0;
const TOP: f64 = 96.0;
const PLOT_LEFT: f64 = 100.0;
/// Leaves room on the right for the longest bar's label.
const PLOT_WIDTH: f64 = 500.0;
const BAR: f64 = 13.0;
const GROUP_GAP: f64 = 12.0;

/// From Okabe and Ito's palette, which survives colour blindness.
fn colour(contender: Contender) -> &'static str {
    match contender {
        Contender::Ours => "#0072b2",
        Contender::Portable => "#56b4e9",
        Contender::Baseline => "#d55e00",
        Contender::Clfft => "#999999",
        Contender::Vkfft => "#e69f00",
        Contender::Cufft | Contender::Fftw => "#009e73",
        Contender::Copy | Contender::Twin | Contender::Unfused => "#cc79a7",
    }
}

struct Chart<'a> {
    results: Results<'a>,
    bars: Vec<Contender>,
    svg: String,
}

pub fn render(records: &[Record]) -> Result<String> {
    let results = Results::new(records);
    let mut bars = results.having(TIME);
    ensure!(bars.contains(&Contender::Copy), "a chart needs speeds, and this run measured none");
    bars.retain(|contender| !contender.is_floor());
    let mut chart = Chart { results, bars, svg: String::new() };

    let groups = chart.results.groups();
    let pitch = chart.bars.len() as f64 * BAR + GROUP_GAP;
    let bottom = TOP + groups.len() as f64 * pitch;
    let speeds = groups.iter().flat_map(|&group| chart.bars.iter().map(move |&bar| (group, bar)));
    let fastest = speeds
        .filter_map(|(group, bar)| chart.speed(group, bar))
        .map(|m| m.value)
        .fold(1.0, f64::max);
    let scale = PLOT_WIDTH / fastest;

    chart.heading(&records[0].device, bottom + 32.0)?;
    chart.grid(fastest, scale, bottom)?;
    for (index, &group) in groups.iter().enumerate() {
        chart.group(group, TOP + index as f64 * pitch + GROUP_GAP / 2.0, scale)?;
    }
    Ok(chart.svg + "</svg>\n")
}

impl Chart<'_> {
    /// In percent of the copy's.
    fn speed(&self, group: Option<&str>, contender: Contender) -> Option<Mean> {
        self.results.mean(group, |row| Some(100.0 * row.ratio(Contender::Copy, contender, TIME)?))
    }

    fn heading(&mut self, device: &str, height: f64) -> Result<()> {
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
        for (index, contender) in self.bars.clone().into_iter().enumerate() {
            let x = PLOT_LEFT + index as f64 * 92.0;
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

    fn group(&mut self, group: Option<&str>, top: f64, scale: f64) -> Result<()> {
        let middle = top + self.bars.len() as f64 * BAR / 2.0;
        let weight = if group.is_none() { "bold" } else { "normal" };
        let style = format!(r#"text-anchor="end" font-size="13" font-weight="{weight}""#);
        self.text(PLOT_LEFT - 10.0, middle + 4.0, &style, group.unwrap_or("all"))?;
        for (index, contender) in self.bars.clone().into_iter().enumerate() {
            let (y, name) = (top + index as f64 * BAR, contender.label());
            let (length, label) = match self.speed(group, contender) {
                Some(mean) => (
                    mean.value * scale,
                    format!("{}% {name}{}", figure(mean.value), mean.coverage()),
                ),
                None => (0.0, format!("{name}: no result")),
            };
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
