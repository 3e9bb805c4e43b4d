//! The whole report as JSON, which is also what the page shows. docs/explain.md describes it.

use std::time::Duration;

use jzon::{JsonValue, object};

use crate::{Call, Collection, Compilation, Details, Finding, FlatArrays, Layout, Report, Row};

/// Raise it when a member changes its meaning or goes away.
const FORMAT_VERSION: u32 = 1;

pub fn of(report: &Report) -> JsonValue {
    let mut json = object! {
        format: FORMAT_VERSION,
        command: report.command.as_str(),
        milliseconds: milliseconds(report.time),
        findings: list(&report.findings, finding),
        sources: report.sources.clone(),
        layouts: list(&report.layouts, layout),
        flat_arrays: list(&report.flat_arrays, flat_arrays),
        compilations: list(&report.compilations, compilation),
        collections: list(&report.collections, collection),
    };
    if let Some(profile) = &report.profile {
        json["profile"] = profile.to_json();
        for (json, finding) in json["findings"].members_mut().zip(&report.findings) {
            json["samples"] = profile.samples_at(&finding.statement.location).into();
        }
    }
    json
}

fn list<T>(items: &[T], convert: fn(&T) -> JsonValue) -> JsonValue {
    JsonValue::Array(items.iter().map(convert).collect())
}

fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}

fn finding(finding: &Finding) -> JsonValue {
    let statement = &finding.statement;
    object! {
        kind: statement.kind.name(),
        title: finding.title(),
        subject: statement.subject.as_str(),
        file: statement.location.file.as_str(),
        line: statement.location.line,
        method: statement.location.method.as_str(),
        count: finding.count,
        bytes: finding.bytes,
        cause: statement.cause.as_str(),
        advice: statement.advice.as_str(),
    }
}

fn flat_arrays(flat: &FlatArrays) -> JsonValue {
    object! {
        title: flat.title(),
        container: flat.container.as_str(),
        element: flat.element.as_str(),
        file: flat.location.file.as_str(),
        line: flat.location.line,
        method: flat.location.method.as_str(),
        arrays: flat.arrays,
        elements: flat.elements,
    }
}

fn layout(layout: &Layout) -> JsonValue {
    let row = |row: &Row| object! { offset: row.offset, size: row.size, depth: row.depth, text: row.text.as_str() };
    object! { class: layout.class.as_str(), size: layout.size, rows: list(&layout.rows, row), notes: layout.notes.clone() }
}

fn compilation(compilation: &Compilation) -> JsonValue {
    let retired = |(time, cause): &(Duration, String)| object! { at: milliseconds(*time), cause: cause.as_str() };
    object! {
        method: compilation.method.as_str(),
        application: compilation.is_application,
        loop_line: compilation.loop_line,
        start: milliseconds(compilation.start),
        milliseconds: milliseconds(compilation.time),
        code_size: compilation.code_size,
        retired: compilation.retired.as_ref().map(retired),
        details: compilation.details.as_ref().map(details),
    }
}

fn details(details: &Details) -> JsonValue {
    let graph = |(phase, text): &(String, String)| object! { phase: phase.as_str(), text: text.as_str() };
    object! {
        calls: list(&details.calls, call),
        graphs: list(&details.graphs, graph),
        disassembly: details.disassembly.as_str(),
    }
}

fn call(call: &Call) -> JsonValue {
    object! {
        depth: call.depth,
        line: call.line,
        callee: call.callee.as_str(),
        frequency: (f64::from(call.frequency) * 1e3).round() / 1e3,
        outcome: call.outcome,
        cause: call.cause,
    }
}

fn collection(collection: &Collection) -> JsonValue {
    object! {
        start: milliseconds(collection.start),
        milliseconds: milliseconds(collection.time),
        full: collection.is_full,
        bytes_before: collection.before,
        bytes_after: collection.after,
    }
}
