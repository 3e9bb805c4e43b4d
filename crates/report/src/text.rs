//! The short report, for a terminal.

use std::fmt::Write;

use crate::{Finding, FlatArrays, Location, Report, Statement};

const MOST_FINDINGS: usize = 10;
const LONGEST_SOURCE_LINE: usize = 160;

pub fn render(report: &Report) -> String {
    let mut text: String = report.findings.iter().take(MOST_FINDINGS).map(|it| describe(report, it) + "\n").collect();
    text.extend(report.flat_arrays.iter().take(MOST_FINDINGS).map(describe_flat));
    _ = match report.findings.len() {
        0 => writeln!(text, "sleipnir: found nothing to fix in the program's hot code"),
        1 => writeln!(text, "sleipnir: 1 finding"),
        count @ ..=MOST_FINDINGS => writeln!(text, "sleipnir: {count} findings, the most costly first"),
        count => {
            writeln!(text, "sleipnir: the {MOST_FINDINGS} most costly of {count} findings; --explain=FILE.html has all")
        }
    };
    text
}

fn describe(report: &Report, finding: &Finding) -> String {
    let Statement { kind, location, cause, advice, .. } = &finding.statement;
    let number = location.line.map(|line| line.to_string()).unwrap_or_default();
    let (width, colon) = (number.len().max(2), if number.is_empty() { "" } else { ":" });
    let mut lines = vec![
        format!("{}: {}", kind.name(), finding.title()),
        format!("{:width$}--> {}{colon}{number}, in {}", "", location.file, location.method),
    ];
    let source = || {
        let index = location.line?.checked_sub(1)?;
        report.sources.get(&location.file)?.lines().nth(index as usize)
    };
    if let Some(source) = source() {
        let source: String = source.trim().replace('\t', " ").chars().take(LONGEST_SOURCE_LINE).collect();
        lines.extend([format!("{:width$} |", ""), format!("{number:>width$} | {source}"), format!("{:width$} |", "")]);
    }
    lines.push(format!("{:width$} = cause: {cause}", ""));
    lines.extend((!advice.is_empty()).then(|| format!("{:width$} = advice: {advice}", "")));
    // Names and source text must not steer the terminal.
    lines.iter().map(|line| line.replace(char::is_control, "\u{fffd}") + "\n").collect()
}

fn describe_flat(flat: &FlatArrays) -> String {
    let Location { file, line, method } = &flat.location;
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("flat: {}, at {file}{line} in {method}", flat.title()).replace(char::is_control, "\u{fffd}") + "\n"
}

pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

pub fn size(bytes: u64) -> String {
    match bytes >> 20 {
        0..10 => format!("{:.1} MB", bytes as f64 / f64::from(1 << 20)),
        megabytes => format!("{} MB", grouped(megabytes)),
    }
}
