//! The results as rows of the table in the compatibility page.

use std::fs;

use anyhow::{Context, Result};

use super::Run;
use super::items::{ITEMS, Item};
use crate::project;

pub const HEADER: &str = "\
| item | software | JDK | speed | seconds | CPU seconds | peak MB | load | Sleipnir's figures | HotSpot's figures |
|---|---|--:|--:|--:|--:|--:|--:|---|---|";

const PAGE: &str = "docs/compatibility.md";
const START: &str = "<!-- cargo xtask ecosystem --write: start -->";
const END: &str = "<!-- cargo xtask ecosystem --write: end -->";

fn row_start(item: &Item) -> String {
    format!("| `{}` |", item.name)
}

pub fn row(item: &Item, jdk: u32, ours: &Run, theirs: &Run) -> String {
    let pair = |figure: fn(&Run) -> f64, digits| format!("{:.digits$} / {:.digits$}", figure(ours), figure(theirs));
    let cells = [
        item.title.to_owned(),
        jdk.to_string(),
        format!("{:.2}", theirs.seconds / ours.seconds),
        pair(|run| run.seconds, 1),
        pair(|run| run.cpu_seconds, 1),
        pair(|run| run.peak_mb, 0),
        pair(|run| run.load, 1),
        ours.figures().join("; "),
        theirs.figures().join("; "),
    ];
    format!("{} {} |", row_start(item), cells.join(" | "))
}

/// Replaces the page's row for the same item, and keeps the others.
pub fn write(row: &str) -> Result<()> {
    let page = project::root().join(PAGE);
    let text = fs::read_to_string(&page).with_context(|| format!("cannot read {PAGE}"))?;
    let parts = text.split_once(START).and_then(|(before, rest)| Some((before, rest.split_once(END)?)));
    let (before, (table, after)) = parts.with_context(|| format!("{PAGE} lacks the lines {START} and {END}"))?;
    let newest = |item| [row].into_iter().chain(table.lines()).find(|line| line.starts_with(&row_start(item)));
    let rows = ITEMS.iter().filter_map(newest).collect::<Vec<_>>().join("\n");
    Ok(fs::write(page, format!("{before}{START}\n{HEADER}\n{rows}\n{END}{after}"))?)
}
