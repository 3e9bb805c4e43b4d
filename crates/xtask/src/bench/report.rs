//! Benchmark results as a Markdown table and a bar chart.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};

use super::Row;
use crate::project;

pub const HEADER: &str = "\
| benchmark                | speed | against the defaults | Sleipnir ms | HotSpot ms | Sleipnir MB | HotSpot MB |
|--------------------------|------:|---------------------:|------------:|-----------:|------------:|-----------:|";

const PAGE: &str = "docs/performance.md";

fn speed_against_defaults(row: &Row) -> Option<f64> {
    Some(row.default_ms? / row.ours.round_ms)
}

pub fn line(row: &Row) -> String {
    let Row { name, ours, theirs, .. } = row;
    let other_speed = speed_against_defaults(row).map(|speed| format!("{speed:.2}")).unwrap_or_default();
    let (speeds, times) = (
        format!("{:5.2} | {other_speed:>20}", row.speed()),
        format!("{:11.2} | {:10.2}", ours.round_ms, theirs.round_ms),
    );
    format!("| {name:24} | {speeds} | {times} | {:11} | {:10} |", ours.peak_mb, theirs.peak_mb)
}

pub fn means(rows: &[Row]) -> String {
    let mean = |speeds: Vec<f64>| (speeds.iter().map(|speed| speed.ln()).sum::<f64>() / speeds.len() as f64).exp();
    let groups = rows.chunk_by(|a, b| a.group() == b.group()).map(|group| {
        let others = group.iter().map(speed_against_defaults).collect::<Option<_>>();
        let other = others.map(|speeds| format!(" ({:.2} against the defaults)", mean(speeds))).unwrap_or_default();
        format!("{} {:.2}{other}", group[0].group(), mean(group.iter().map(Row::speed).collect()))
    });
    format!("Geometric mean of the speeds: {}.", groups.collect::<Vec<_>>().join(", "))
}

/// A line for each class, with its methods from the slowest to the fastest.
fn table_of_methods(mut rows: Vec<&Row>) -> String {
    let part = |row: &Row, index: usize| row.name.split('.').nth(index).unwrap_or_default().to_owned();
    rows.sort_by(|a, b| part(a, 0).cmp(&part(b, 0)).then(a.speed().total_cmp(&b.speed())));
    let line = |class: &[&Row]| {
        let speeds: Vec<_> = class.iter().map(|row| format!("{} {:.2}", part(row, 1), row.speed())).collect();
        format!("| {} | {} |\n", part(class[0], 0), speeds.join(", "))
    };
    format!(
        "| class | speeds |\n|---|---|\n{}",
        rows.chunk_by(|a, b| part(a, 0) == part(b, 0)).map(line).collect::<String>()
    )
}

/// Replaces the marked part of the performance page, and the chart beside it.
pub fn write(rows: &[Row]) -> Result<()> {
    let (methods, programs): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| row.is_method());
    let table = programs.iter().map(|row| line(row)).collect::<Vec<_>>().join("\n");
    let results = format!(
        "![Speed against HotSpot](performance.svg)\n\n{HEADER}\n{table}\n\n{}\n{}",
        table_of_methods(methods),
        means(rows)
    );
    fs::write(project::root().join(PAGE).with_extension("svg"), chart(&programs)?)?;
    replace_section("bench", &results)
}

/// Rewrites the part of the page that `cargo xtask COMMAND --write` keeps.
pub fn replace_section(command: &str, content: &str) -> Result<()> {
    let [start, end] = ["start", "end"].map(|mark| format!("<!-- cargo xtask {command} --write: {mark} -->"));
    let page = project::root().join(PAGE);
    let text = fs::read_to_string(&page).with_context(|| format!("cannot read {PAGE}"))?;
    let parts = text.split_once(&start).and_then(|(before, rest)| Some((before, rest.split_once(&end)?.1)));
    let (before, after) = parts.with_context(|| format!("{PAGE} lacks the lines {start} and {end}"))?;
    Ok(fs::write(page, format!("{before}{start}\n{content}\n{end}{after}"))?)
}

/// Bars start at HotSpot's speed, on a log scale, so twice as slow looks as large as twice as fast.
fn chart(rows: &[&Row]) -> Result<String> {
    const ROW_HEIGHT: usize = 20;
    const PARITY: f64 = 440.0;
    let widest = rows.iter().map(|row| row.speed().log2().abs()).fold(1.0, f64::max);
    let height = ROW_HEIGHT * (rows.len() + 2);
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{height}" font-family="sans-serif" font-size="12">
<rect width="700" height="{height}" fill="white"/>
<text x="{PARITY}" y="14" text-anchor="middle">slower ← HotSpot → faster</text>
<line x1="{PARITY}" x2="{PARITY}" y1="20" y2="{height}" stroke="gray"/>
"#
    );
    for (index, row) in rows.iter().enumerate() {
        let (top, length) = (ROW_HEIGHT * (index + 1) + 6, row.speed().log2() / widest * 210.0);
        let (left, colour) = if length < 0.0 { (PARITY + length, "#c8553d") } else { (PARITY, "#2a7f9e") };
        let (baseline, label) = (top + 11, PARITY + length.max(0.0) + 5.0);
        writeln!(svg, r#"<text x="8" y="{baseline}">{}</text>"#, row.name)?;
        writeln!(svg, r#"<rect x="{left:.1}" y="{top}" width="{:.1}" height="14" fill="{colour}"/>"#, length.abs())?;
        writeln!(svg, r#"<text x="{label:.1}" y="{baseline}">{:.2}</text>"#, row.speed())?;
    }
    Ok(svg + "</svg>\n")
}
