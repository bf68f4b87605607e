//! The printed report.

use super::markdown::{escape, table};
use super::ratios::{Figure, Results, Row, TIME};
use super::{Record, Status, figure};
use crate::bench::contender::Contender::{self, Clfft, Ours, Vkfft};
use crate::case::Size;
use crate::case::list::distinct;

const COLD: Figure = |record| record.cold_ms;
const WARM: Figure = |record| record.warm_ms;

/// Cases named for each comparison, and for each note.
const WORST_CASES: usize = 3;
const NOTED_CASES: usize = 8;

type Cell<'a, T> = Box<dyn Fn(&Row) -> T + 'a>;

/// A heading, and a ratio for each case.
struct Comparison {
    heading: String,
    ratio: Cell<'static, Option<f64>>,
    lower_is_better: bool,
}

pub fn render(records: &[Record]) -> String {
    let results = Results::new(records);
    let libraries =
        distinct(records.iter().map(|record| record.library.as_str()).filter(|l| !l.is_empty()));
    let mut sections = vec![format!(
        "Device: {}\n\nLibraries: {}\n",
        escape(&records[0].device),
        escape(&libraries.join(", "))
    )];
    let (timed, started) = (results.having(TIME), results.having(COLD));
    if !timed.is_empty() {
        sections.extend(speed_sections(&results, &timed));
    }
    if !started.is_empty() || !results.having(WARM).is_empty() {
        sections.extend(startup_sections(&results, &started));
    }
    sections.extend(notes(records));
    sections.join("\n")
}

fn speed_sections(results: &Results, timed: &[Contender]) -> Vec<String> {
    let mut comparisons = against_ours(timed, TIME);
    let mut columns = figure_columns(&results.contenders, TIME, "");
    columns.extend(comparisons.iter().map(ratio_column));
    let ours = |heading: &str, show: fn(&Record) -> Option<String>| -> (String, Cell<String>) {
        (heading.into(), Box::new(move |row| row.record(Ours).and_then(show).unwrap_or_default()))
    };
    columns.extend([
        ours("host", |record| record.host_us.map(figure)),
        ours("scratch", |record| record.scratch_bytes.map(|bytes| Size(bytes).to_string())),
        ours("error", |record| record.error.map(|error| format!("{error:.1e}"))),
    ]);
    let by_case = by_case(results, columns);

    if timed.contains(&Clfft) && timed.contains(&Vkfft) {
        let ratio = |row: &Row| [Clfft, Vkfft].map(|peer| row.ratio(peer, Ours, TIME));
        comparisons.push(Comparison {
            heading: "x best OpenCL".into(),
            ratio: Box::new(move |row| ratio(row).into_iter().flatten().reduce(f64::min)),
            lower_is_better: false,
        });
    }
    let over_copy = |&contender: &Contender| Comparison {
        heading: contender.label().into(),
        ratio: Box::new(move |row| row.ratio(contender, Contender::Copy, TIME)),
        lower_is_better: true,
    };
    let over_copy: Vec<Comparison> =
        timed.iter().filter(|c| !c.is_floor()).map(over_copy).collect();
    vec![
        format!(
            "Microseconds for each batch. \"/ copy\" is our time over the copy's, and \"x peer\" is \
             how many times\nas fast as that peer we are. Host time per enqueue, scratch and error \
             are ours.\n\n{by_case}"
        ),
        format!("Time over copy, as geometric means:\n\n{}", by_group(results, &over_copy)),
        format!(
            "clfft-rs against each, as geometric means:\n\n{}",
            by_group(results, &comparisons)
        ),
        format!("Our worst cases:\n\n{}", worst_cases(results, &comparisons)),
    ]
}

fn startup_sections(results: &Results, started: &[Contender]) -> Vec<String> {
    let warmed = results.having(WARM);
    let mut comparisons = against_ours(started, COLD);
    if started.contains(&Ours) && warmed.contains(&Ours) {
        comparisons.push(Comparison {
            heading: "warm / cold".into(),
            ratio: Box::new(|row| Some(row.get(Ours, WARM)? / row.get(Ours, COLD)?)),
            lower_is_better: true,
        });
    }
    let mut columns = figure_columns(started, COLD, "");
    columns.extend(figure_columns(&warmed, WARM, " warm"));
    columns.extend(comparisons.iter().map(ratio_column));
    let by_case = by_case(results, columns);

    let milliseconds = |contender: Contender, figure: Figure, suffix: &str| Comparison {
        heading: format!("{}{suffix}", contender.label()),
        ratio: Box::new(move |row| row.get(contender, figure)),
        lower_is_better: true,
    };
    let cold = started.iter().map(|&contender| milliseconds(contender, COLD, ""));
    let warm = warmed.iter().map(|&contender| milliseconds(contender, WARM, " warm"));
    let means: Vec<Comparison> = cold.chain(warm).chain(comparisons).collect();
    vec![
        format!("Start-up: milliseconds from no plan to the first result.\n\n{by_case}"),
        format!("Start-up, as geometric means:\n\n{}", by_group(results, &means)),
    ]
}

fn against_ours(contenders: &[Contender], figure: Figure) -> Vec<Comparison> {
    let compare = |&other: &Contender| {
        let (sign, over, under) =
            if other.is_floor() { ('/', Ours, other) } else { ('x', other, Ours) };
        Comparison {
            heading: format!("{sign} {}", other.label()),
            ratio: Box::new(move |row| row.ratio(over, under, figure)),
            lower_is_better: other.is_floor(),
        }
    };
    contenders.iter().filter(|&&other| other != Ours).map(compare).collect()
}

/// Each contender's figure, or why there is none.
fn figure_columns<'a>(
    contenders: &[Contender],
    value: Figure,
    suffix: &str,
) -> Vec<(String, Cell<'a, String>)> {
    let column = |&contender: &Contender| -> (String, Cell<String>) {
        let cell = move |row: &Row| match row.record(contender).map(|record| record.status) {
            None => String::new(),
            Some(Status::Ok) => row.get(contender, value).map(figure).unwrap_or_default(),
            Some(Status::Unsupported) => "n/a".into(),
            Some(status) => status.to_string(),
        };
        (format!("{}{suffix}", contender.label()), Box::new(cell))
    };
    contenders.iter().map(column).collect()
}

fn ratio_column(comparison: &Comparison) -> (String, Cell<'_, String>) {
    let cell = |row: &Row| (comparison.ratio)(row).map(figure).unwrap_or_default();
    (comparison.heading.clone(), Box::new(cell))
}

fn by_case(results: &Results, columns: Vec<(String, Cell<String>)>) -> String {
    let header =
        ["group", "case"].map(String::from).into_iter().chain(columns.iter().map(|c| c.0.clone()));
    let line = |row: &Row| {
        let names = [row.first().group.clone(), row.first().case.to_string()];
        names.into_iter().chain(columns.iter().map(|(_, cell)| cell(row))).collect()
    };
    table(&Vec::from_iter([header.collect()].into_iter().chain(results.rows.iter().map(line))), 2)
}

fn by_group(results: &Results, comparisons: &[Comparison]) -> String {
    let header =
        ["group".to_owned()].into_iter().chain(comparisons.iter().map(|c| c.heading.clone()));
    let line = |group: Option<&str>| {
        let cell = |comparison: &Comparison| match results.mean(group, &comparison.ratio) {
            Some(mean) => figure(mean.value) + &mean.coverage(),
            None => "-".into(),
        };
        [group.unwrap_or("all").to_owned()]
            .into_iter()
            .chain(comparisons.iter().map(cell))
            .collect()
    };
    table(
        &Vec::from_iter(
            [header.collect()].into_iter().chain(results.groups().into_iter().map(line)),
        ),
        1,
    )
}

fn worst_cases(results: &Results, comparisons: &[Comparison]) -> String {
    let line = |comparison: &Comparison| {
        let scored = |row: &Row| Some(((comparison.ratio)(row)?, row.first().case.to_string()));
        let mut cases: Vec<(f64, String)> = results.rows.iter().filter_map(scored).collect();
        cases.sort_by(|a, b| a.0.total_cmp(&b.0));
        if comparison.lower_is_better {
            cases.reverse();
        }
        let worst = cases
            .iter()
            .take(WORST_CASES)
            .map(|(ratio, case)| format!("{case} {}", figure(*ratio)));
        format!("- {}: {}\n", comparison.heading, Vec::from_iter(worst).join(", "))
    };
    comparisons.iter().map(line).collect()
}

/// One line for each contender and cause.
fn notes(records: &[Record]) -> Option<String> {
    let mut failed: Vec<&Record> =
        records.iter().filter(|record| record.status != Status::Ok).collect();
    failed.sort_by_key(|record| (record.contender, &record.note));
    let line = |same: &[&Record]| {
        let Record { contender, status, note, .. } = same[0];
        let mut cases: Vec<String> =
            same.iter().take(NOTED_CASES).map(|r| r.case.to_string()).collect();
        cases.extend(
            (same.len() > NOTED_CASES).then(|| format!("and {} more", same.len() - NOTED_CASES)),
        );
        let cases = if *status == Status::Missing {
            String::new()
        } else {
            format!(" ({})", cases.join(", "))
        };
        format!("- {} {status}: {}{cases}\n", contender.label(), escape(note))
    };
    let lines: String = failed
        .chunk_by(|a, b| (a.contender, &a.note) == (b.contender, &b.note))
        .map(line)
        .collect();
    (!lines.is_empty()).then(|| format!("Notes:\n\n{lines}"))
}
