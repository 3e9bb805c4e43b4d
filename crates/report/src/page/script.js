// Draws the report from its JSON. All text enters the page as text nodes, never as markup.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent);
const CONTEXT_LINES = 4;
const BYTES_PER_ROW = 16;
const MOST_BYTES_DRAWN = 512;

/** @type {(tag: string, className: string, ...children: (Node|string)[]) => HTMLElement} */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @type {(id: string, parts: Node[], ifNone: string) => void} */
function fill(id, parts, ifNone) {
  document.getElementById(id).append(...(parts.length ? parts : [make("p", "quiet", ifNone)]));
}

/** @type {(milliseconds: number) => string} */
function time(milliseconds) {
  return milliseconds < 1000 ? `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms` : `${(milliseconds / 1000).toFixed(2)} s`;
}

/** @type {(count: number, noun: string) => string} */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function sourceAround({ file, line }) {
  if (!Object.hasOwn(report.sources, file) || !line) {
    return make("p", "quiet", "The source was not found. -XX:ExplainSourcePath=FOLDERS says where to look.");
  }
  const first = Math.max(1, line - CONTEXT_LINES);
  const lines = report.sources[file].split(/\r?\n/).slice(first - 1, line + CONTEXT_LINES);
  const indent = Math.min(...lines.filter(text => text.trim()).map(text => text.search(/\S/)));
  return make("pre", "source", ...lines.map((text, index) =>
    make("div", first + index === line ? "here" : "", make("span", "", String(first + index)), text.slice(indent))));
}

function findingCard(finding) {
  const labelled = (label, text) => text ? [make("p", "", make("strong", "", label), text)] : [];
  const place = `${finding.file}${finding.line ? ":" + finding.line : ""}, in ${finding.method}`;
  const words = make("div", "",
    make("div", "kind", finding.kind.replace("-", " ")), make("h3", "", finding.title), make("code", "quiet", place),
    ...labelled("Cause: ", finding.cause), ...labelled("Advice: ", finding.advice));
  return make("article", "card finding", words, sourceAround(finding));
}

/** The boxes for one field, which wraps at the end of a row. */
function byteBoxes({ offset, size, text }) {
  const style = text === "header" ? "header" : text === "(padding)" ? "padding" : text.startsWith("(") ? "extra" : "";
  const label = style === "padding" ? "" : style === "extra" ? text[1] : text.split(":")[0].split(" ").pop();
  const boxes = [];
  for (let start = offset, end = Math.min(offset + size, MOST_BYTES_DRAWN); start < end;) {
    const span = Math.min(end - start, BYTES_PER_ROW - start % BYTES_PER_ROW);
    const box = make("div", style, label);
    box.style.gridColumn = `span ${span}`;
    box.title = text;
    boxes.push(box);
    start += span;
  }
  return boxes;
}

function layoutCard({ class: name, size, rows, notes }) {
  const leaves = rows.filter((row, index) => !(rows[index + 1]?.depth > row.depth));
  const line = (tag, ...cells) => make("tr", "", ...cells.map(cell => make(tag, "", String(cell))));
  const table = make("table", "", line("th", "offset", "size", ""),
    ...rows.map(row => line("td", row.offset, row.size, "\u00a0\u00a0".repeat(row.depth) + row.text)));
  return make("article", "card", make("h3", "", name, make("span", "quiet", ` · ${size} bytes`)),
    make("div", "bytes", ...leaves.flatMap(byteBoxes)), table, ...notes.map(note => make("p", "", note)));
}

/** @type {(label: string, events: {start: number, length: number, style: string, tip: string}[]) => HTMLElement} */
function lane(label, events) {
  const track = make("div", "track");
  for (const { start, length, style, tip } of events) {
    const mark = track.appendChild(make("div", style));
    mark.style.left = `${100 * start / report.milliseconds}%`;
    mark.style.width = `${100 * length / report.milliseconds}%`;
    mark.title = `${time(start)}: ${tip}`;
  }
  return make("div", "lane", make("span", "", label), track);
}

function timeline() {
  const megabytes = bytes => `${(bytes / 2 ** 20).toFixed(0)} MB`;
  const compiled = (isOwn, style) => report.compilations.filter(it => it.application === isOwn).map(it =>
    ({ start: it.start, length: it.milliseconds, style, tip: `${it.method}, ${time(it.milliseconds)}` }));
  const retired = report.compilations.filter(it => it.retired).map(it =>
    ({ start: it.retired.at, length: 0, style: "alarm", tip: `${it.method}: ${it.retired.cause}` }));
  const collected = report.collections.map(it => ({
    start: it.start, length: it.milliseconds, style: it.full ? "alarm" : "young",
    tip: `${it.full ? "full" : "young"}, ${time(it.milliseconds)}, ${megabytes(it.bytes_before)} to ${megabytes(it.bytes_after)}`,
  }));
  const total = events => time(events.reduce((sum, it) => sum + it.milliseconds, 0));
  const ticks = [0, 1, 2].map(step => make("span", "", step ? time(report.milliseconds * step / 2) : "0"));
  return make("div", "card",
    lane("Compiling yours", compiled(true, "")), lane("Compiling the JDK", compiled(false, "library")),
    lane("Code discarded", retired), lane("Collections", collected),
    make("div", "lane", make("span", ""), make("div", "axis", ...ticks)),
    make("p", "quiet", `${counted(report.compilations.length, "compilation")} took ${total(report.compilations)}, and ` +
      `${counted(report.collections.length, "collection")} took ${total(report.collections)}. Point at a mark to see what it is.`));
}

function inliningTree(calls) {
  if (!calls.length) return make("p", "quiet", "It calls nothing.");
  const tree = make("pre", "");
  for (const call of calls) {
    tree.append(make("div", "",
      "  ".repeat(call.depth), make("span", "quiet", call.line ? `line ${call.line}  ` : ""), call.callee,
      make("span", "quiet", `  ×${call.frequency}  `), make("span", call.outcome, call.outcome + (call.cause && `: ${call.cause}`))));
  }
  return tree;
}

/** @type {(views: [string, () => Node][]) => HTMLElement[]} */
function tabs(views) {
  const panel = make("div", "panel");
  const buttons = views.map(([name, draw]) => {
    const button = make("button", "", name);
    button.onclick = () => {
      buttons.forEach(other => other.setAttribute("aria-pressed", String(other === button)));
      panel.replaceChildren(draw());
    };
    return button;
  });
  buttons[0].click();
  return [make("div", "tabs", ...buttons), panel];
}

function methodCard({ method, loop_line: loopLine, code_size: size, details }) {
  const about = `${loopLine ? ` · entered at the loop in line ${loopLine}` : ""} · ${counted(size, "byte")} of code`;
  const card = make("details", "card", make("summary", "", make("code", "", method), make("span", "quiet", about)));
  const view = (name, text) => [name, () => make("pre", "", text)];
  card.addEventListener("toggle", () => card.append(...tabs([
    ["Inlining", () => inliningTree(details.calls)],
    ...details.graphs.map(graph => view(`After ${graph.phase}`, graph.text)),
    view("Machine code", details.disassembly),
  ])), { once: true });
  return card;
}

document.getElementById("summary").append(
  make("code", "", report.command), ` ran for ${time(report.milliseconds)}: ${counted(report.findings.length, "finding")}.`);
fill("findings", report.findings.map(findingCard), "There is nothing to fix in the program's hot code.");
const flatArrays = (report.flat_arrays ?? []).map(it => make("p", "", `Flat: ${it.title}, at `, make("code", "", `${it.file}:${it.line ?? "?"}`)));
fill("layouts", [...flatArrays, ...report.layouts.length ? [make("div", "layouts", ...report.layouts.map(layoutCard))] : []], "The hot code uses no value class.");
fill("timeline", [timeline()], "");
fill("methods", report.compilations.filter(it => it.details).map(methodCard), "No method of the application became hot.");
