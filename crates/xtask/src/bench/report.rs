//! Benchmark results as a Markdown table and a bar chart.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};

use super::Row;
use crate::project;

pub const HEADER: &str = "\
| benchmark                | speed | Sleipnir ms | HotSpot ms | Sleipnir MB | HotSpot MB |
|--------------------------|------:|------------:|-----------:|------------:|-----------:|";

const PAGE: &str = "docs/performance.md";

pub fn line(row: &Row) -> String {
    let Row { name, ours, theirs } = row;
    let times = format!("{:11.2} | {:10.2}", ours.round_ms, theirs.round_ms);
    format!("| {name:24} | {:5.2} | {times} | {:11} | {:10} |", row.speed(), ours.peak_mb, theirs.peak_mb)
}

pub fn means(rows: &[Row]) -> String {
    let groups = rows.chunk_by(|a, b| a.group() == b.group()).map(|group| {
        let mean = (group.iter().map(|row| row.speed().ln()).sum::<f64>() / group.len() as f64).exp();
        format!("{} {mean:.2}", group[0].group())
    });
    format!("Geometric mean of the speeds: {}.", groups.collect::<Vec<_>>().join(", "))
}

/// Replaces the marked part of the performance page, and the chart beside it.
pub fn write(rows: &[Row]) -> Result<()> {
    let table = rows.iter().map(line).collect::<Vec<_>>().join("\n");
    let results = format!("![Speed against HotSpot](performance.svg)\n\n{HEADER}\n{table}\n\n{}", means(rows));
    fs::write(project::root().join(PAGE).with_extension("svg"), chart(rows)?)?;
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
fn chart(rows: &[Row]) -> Result<String> {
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
