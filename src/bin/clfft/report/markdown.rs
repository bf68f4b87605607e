//! Tables that line up in a terminal and also render as Markdown.

/// The first row is the header. The first `left` columns are flush left, and the rest flush right.
pub fn table(rows: &[Vec<String>], left: usize) -> String {
    let rows: Vec<Vec<String>> =
        rows.iter().map(|row| row.iter().map(|cell| escape(cell)).collect()).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).fold(3, usize::max);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &[String]| -> String {
        let cell = |(column, (text, &width)): (usize, (&String, &usize))| {
            if column < left { format!("| {text:<width$} ") } else { format!("| {text:>width$} ") }
        };
        row.iter().zip(&widths).enumerate().map(cell).chain(["|\n".into()]).collect()
    };
    let rule = |(column, &width): (usize, &usize)| {
        "-".repeat(width - 1) + if column < left { "-" } else { ":" }
    };
    let rule: Vec<String> = widths.iter().enumerate().map(rule).collect();
    [line(&rows[0]), line(&rule)].into_iter().chain(rows[1..].iter().map(|row| line(row))).collect()
}

/// Keeps text from a file or a driver from being read as markup, or by a terminal as a command.
pub fn escape(text: &str) -> String {
    let character = |c: char| match c {
        '\\' | '|' | '<' | '[' | '*' | '`' => format!("\\{c}"),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    text.chars().map(character).collect()
}

/// Three significant figures, or all the whole ones; two for a fraction.
pub fn rounded(value: f64) -> String {
    let decimals = [0.00995, 0.0995, 9.995, 99.95].iter().filter(|&&limit| value < limit).count();
    format!("{value:.decimals$}")
}
