//! The printed report.

use super::markdown::{escape, rounded, table};
use super::results::{CaseRecords, Cohort, Metric, Results, TIME};
use crate::case::Size;
use crate::case::list::distinct;
use crate::contender::Contender::{self, Clfft, Cufft, Fftw, Ours, Unfused, Vkfft};
use crate::record::{Record, Status};

const HOST: Metric = |record| record.host_us;
const COLD: Metric = |record| record.cold_ms;
const WARM: Metric = |record| record.warm_ms;

/// The cases named for each comparison, and for each note.
const NAMED_CASES: usize = 8;

/// Ratios nearer to 1 than this are printed as 1.00.
const LEVEL: f64 = 0.005;

type PerCase<'a, T> = Box<dyn Fn(&CaseRecords) -> T + 'a>;

struct Column<'a> {
    heading: String,
    cell: PerCase<'a, String>,
}

/// A heading, and a ratio for each case.
struct Comparison {
    heading: String,
    ratio: PerCase<'static, Option<f64>>,
    better: Better,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Better {
    Higher,
    Lower,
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
    if results.runs() > 1 {
        sections.push(format!("Times are medians of up to {} runs.\n", results.runs()));
    }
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
    let ours = |heading: &str, show: fn(&Record) -> Option<String>| Column {
        heading: heading.into(),
        cell: Box::new(move |row| row.record(Ours).and_then(show).unwrap_or_default()),
    };
    let host = |row: &CaseRecords| row.get(Ours, HOST).map(rounded).unwrap_or_default();
    columns.extend([
        Column { heading: "host".into(), cell: Box::new(host) },
        ours("scratch", |record| record.scratch_bytes.map(|bytes| Size(bytes).to_string())),
        ours("error", |record| record.error.map(|error| format!("{error:.1e}"))),
    ]);
    let by_case = by_case(results, columns);

    if timed.contains(&Clfft) && timed.contains(&Vkfft) {
        comparisons.push(against_fastest("x best OpenCL", &[Clfft, Vkfft]));
    }
    let native = timed.contains(&Cufft) || timed.contains(&Fftw);
    if native && (timed.contains(&Clfft) || timed.contains(&Vkfft)) {
        comparisons.push(against_fastest("x best peer", &[Clfft, Vkfft, Cufft, Fftw]));
    }
    let is_job = |row: &CaseRecords| row.first().case.kind.separate_transforms().is_some();
    if results.cases.iter().any(is_job) {
        let all = against_fastest("x best separate calls", &[Unfused, Clfft, Vkfft, Cufft, Fftw]);
        let ratio = move |row: &CaseRecords| (all.ratio)(row).filter(|_| is_job(row));
        comparisons.push(Comparison { ratio: Box::new(ratio), ..all });
    }
    let over_copy = |&contender: &Contender| Comparison {
        heading: contender.label().into(),
        ratio: Box::new(move |row| row.ratio(contender, Contender::Copy, TIME)),
        better: Better::Lower,
    };
    let over_copy: Vec<Comparison> =
        timed.iter().filter(|c| !c.is_floor()).map(over_copy).collect();
    vec![
        format!(
            "Microseconds for each batch. \"/ copy\" is our time over the copy's, and \"x peer\" is \
             how many times\nas fast as that peer we are. Host time per enqueue, scratch and error \
             are ours.\n\n{by_case}"
        ),
        format!(
            "Time over copy, as geometric means. All means in a row are over the same cases, so a \
             contender\nthat lacks some of a group's cases is in a further row.\n\n{}",
            by_group(results, &over_copy)
        ),
        format!("clfft-rs against each, likewise:\n\n{}", by_group(results, &comparisons)),
        format!(
            "Cases in which clfft-rs is the slower, worst first:\n\n{}",
            losses(results, &comparisons)
        ),
    ]
}

fn startup_sections(results: &Results, started: &[Contender]) -> Vec<String> {
    let warmed = results.having(WARM);
    let mut comparisons = against_ours(started, COLD);
    if started.contains(&Ours) && warmed.contains(&Ours) {
        comparisons.push(Comparison {
            heading: "warm / cold".into(),
            ratio: Box::new(|row| Some(row.get(Ours, WARM)? / row.get(Ours, COLD)?)),
            better: Better::Lower,
        });
    }
    let mut columns = figure_columns(started, COLD, "");
    columns.extend(figure_columns(&warmed, WARM, " warm"));
    columns.extend(comparisons.iter().map(ratio_column));
    let by_case = by_case(results, columns);

    let milliseconds = |contender: Contender, metric: Metric, suffix: &str| Comparison {
        heading: format!("{}{suffix}", contender.label()),
        ratio: Box::new(move |row| row.get(contender, metric)),
        better: Better::Lower,
    };
    let cold = started.iter().map(|&contender| milliseconds(contender, COLD, ""));
    let warm = warmed.iter().map(|&contender| milliseconds(contender, WARM, " warm"));
    let means: Vec<Comparison> = cold.chain(warm).chain(comparisons).collect();
    vec![
        format!("Start-up: milliseconds from no plan to the first result.\n\n{by_case}"),
        format!("Start-up, as geometric means:\n\n{}", by_group(results, &means)),
    ]
}

fn against_ours(contenders: &[Contender], metric: Metric) -> Vec<Comparison> {
    let compare = |&other: &Contender| {
        let (sign, over, under, better) = if other.is_floor() {
            ('/', Ours, other, Better::Lower)
        } else {
            ('x', other, Ours, Better::Higher)
        };
        Comparison {
            heading: format!("{sign} {}", other.label()),
            ratio: Box::new(move |row| row.ratio(over, under, metric)),
            better,
        }
    };
    contenders.iter().filter(|&&other| other != Ours).map(compare).collect()
}

fn against_fastest(heading: &str, peers: &'static [Contender]) -> Comparison {
    let ratio = move |row: &CaseRecords| {
        peers.iter().filter_map(|&peer| row.ratio(peer, Ours, TIME)).reduce(f64::min)
    };
    Comparison { heading: heading.into(), ratio: Box::new(ratio), better: Better::Higher }
}

/// Each contender's figure, or why there is none.
fn figure_columns<'a>(contenders: &[Contender], metric: Metric, suffix: &str) -> Vec<Column<'a>> {
    let column = |&contender: &Contender| {
        let cell = move |row: &CaseRecords| match row.record(contender).map(|record| record.status)
        {
            None => String::new(),
            Some(Status::Ok) => row.get(contender, metric).map(rounded).unwrap_or_default(),
            Some(Status::Unsupported) => "n/a".into(),
            Some(status) => status.to_string(),
        };
        Column { heading: format!("{}{suffix}", contender.label()), cell: Box::new(cell) }
    };
    contenders.iter().map(column).collect()
}

fn ratio_column(comparison: &Comparison) -> Column<'_> {
    let cell = |row: &CaseRecords| (comparison.ratio)(row).map(rounded).unwrap_or_default();
    Column { heading: comparison.heading.clone(), cell: Box::new(cell) }
}

fn by_case(results: &Results, columns: Vec<Column>) -> String {
    let headings = columns.iter().map(|column| column.heading.clone());
    let mut rows = vec![["group", "case"].map(String::from).into_iter().chain(headings).collect()];
    rows.extend(results.cases.iter().map(|case| {
        let names = [case.first().group.clone(), case.first().case.to_string()];
        names.into_iter().chain(columns.iter().map(|column| (column.cell)(case))).collect()
    }));
    table(&rows, 2)
}

fn by_group(results: &Results, comparisons: &[Comparison]) -> String {
    let headings = comparisons.iter().map(|comparison| comparison.heading.clone());
    let mut rows = vec![["group", "cases"].map(String::from).into_iter().chain(headings).collect()];
    let ratios: Vec<_> = comparisons.iter().map(|comparison| &comparison.ratio).collect();
    rows.extend(results.cohorts(&ratios).iter().map(|cohort: &Cohort| {
        let means = ratios.iter().map(|ratio| cohort.mean(ratio).map(rounded).unwrap_or_default());
        [cohort.name().into(), cohort.count()].into_iter().chain(means).collect()
    }));
    table(&rows, 1)
}

fn losses(results: &Results, comparisons: &[Comparison]) -> String {
    let line = |Comparison { heading, ratio, better }: &Comparison| {
        let shortfall =
            |ratio: f64| if *better == Better::Lower { ratio - 1.0 } else { 1.0 - ratio };
        let scored = |row: &CaseRecords| Some((ratio(row)?, row.first().case.to_string()));
        let mut cases: Vec<(f64, String)> = results.cases.iter().filter_map(scored).collect();
        let compared = cases.len();
        cases.retain(|&(ratio, _)| shortfall(ratio) > LEVEL);
        cases.sort_by(|(a, _), (b, _)| shortfall(*b).total_cmp(&shortfall(*a)));
        let named = cases.iter().map(|(ratio, case)| format!("{case} {}", rounded(*ratio)));
        match cases.len() {
            0 => format!("- {heading}: none of {compared}\n"),
            lost => format!("- {heading}: {lost} of {compared}: {}\n", first_few(named.collect())),
        }
    };
    comparisons.iter().map(line).collect()
}

fn first_few(mut items: Vec<String>) -> String {
    if items.len() > NAMED_CASES {
        let rest = items.split_off(NAMED_CASES);
        items.push(format!("and {} more", rest.len()));
    }
    items.join(", ")
}

/// One line for each contender and cause.
fn notes(records: &[Record]) -> Option<String> {
    let mut failed: Vec<&Record> =
        records.iter().filter(|record| record.status != Status::Ok).collect();
    failed.sort_by_key(|record| (record.contender, &record.note));
    let line = |same: &[&Record]| {
        let Record { contender, status, note, .. } = same[0];
        let cases = first_few(same.iter().map(|record| record.case.to_string()).collect());
        let cases = if *status == Status::Missing { String::new() } else { format!(" ({cases})") };
        format!("- {} {status}: {}{cases}\n", contender.label(), escape(note))
    };
    let lines: String = failed
        .chunk_by(|a, b| (a.contender, &a.note) == (b.contender, &b.note))
        .map(line)
        .collect();
    (!lines.is_empty()).then(|| format!("Notes:\n\n{lines}"))
}
