
// The flame graph and the hot lines, if the report has a profile.

const ROW_PIXELS = 19;
/** A frame with a smaller share of the width is not drawn. */
const NARROWEST_FRAME = 0.001;

/** @typedef {{name: string, samples: number, byTier: number[], caller: ?Call, callees: Call[]}} Call */

/** @type {(profile: object) => Call} */
function callTree({ calls, names, samples, tiers }) {
  const root = { name: "all", samples, byTier: tiers.map(tier => tier === "vm" ? samples : 0), caller: null, callees: [] };
  const all = [];
  for (const [index, name, byTier] of calls) {
    const caller = index === null ? root : all[index];
    const call = { name: names[name], samples: byTier.reduce((a, b) => a + b), byTier, caller, callees: [] };
    caller.callees.push(call);
    all.push(call);
  }
  for (const call of [root, ...all]) call.callees.sort((a, b) => b.samples - a.samples);
  return root;
}

/** @type {(samples: number) => string} */
function share(samples) {
  return `${(100 * samples / report.profile.samples).toFixed(1)}%`;
}

/** @type {(text: string, card: HTMLElement) => HTMLElement} */
function linkTo(text, card) {
  const button = make("button", "", text);
  button.onclick = () => {
    card.open = true;
    card.scrollIntoView();
  };
  return button;
}

/** Links to the findings that `isWanted`. */
function findingLinks(isWanted) {
  const cards = document.querySelectorAll("#findings article");
  return report.findings.flatMap((finding, index) => isWanted(finding) ? [linkTo(finding.title, cards[index])] : []);
}

/** Links to the optimized code of the method with this name. */
function codeLinks(name) {
  const cards = document.querySelectorAll("#methods details");
  return report.compilations.filter(it => it.details).flatMap((it, index) => it.method.startsWith(`${name}(`)
    ? [linkTo(it.loop_line ? `Code for the loop in line ${it.loop_line}` : `Code of ${it.method}`, cards[index])] : []);
}

/** @type {(call: Call) => string} */
function describeCall({ name, samples, byTier }) {
  const tiers = report.profile.tiers.flatMap((tier, index) =>
    byTier[index] && tier !== "vm" ? [`${Math.round(100 * byTier[index] / samples)}% ${tier}`] : []);
  return [`${name}: ${share(samples)}`, counted(samples, "sample"), ...tiers].join(" · ");
}

function flameGraph() {
  const root = callTree(report.profile);
  const flagged = new Set(report.findings.map(finding => finding.method));
  const [graph, about, found, search] = [make("div", "flames"), make("div", "chosen"), make("span", "quiet"), make("input", "")];
  Object.assign(search, { type: "search", placeholder: "Find a method", ariaLabel: "Find a method" });
  const isMatch = call => search.value !== "" && call.name.includes(search.value);
  let chosen = root;

  function drawFrame(call, depth, left, width) {
    const tier = report.profile.tiers[call.byTier.indexOf(Math.max(...call.byTier))];
    const label = call.name.startsWith("[") ? call.name : call.name.split(".").slice(-2).join(".");
    const frame = graph.appendChild(make("button", `tier-${tier}`, label));
    frame.classList.toggle("flagged", flagged.has(call.name));
    frame.classList.toggle("match", isMatch(call));
    frame.title = describeCall(call);
    Object.assign(frame.style, { top: `${depth * ROW_PIXELS}px`, left: `${100 * left}%`, width: `${100 * width}%` });
    frame.onclick = () => { chosen = call; draw(); };
  }

  function draw() {
    graph.replaceChildren();
    const callers = [];
    for (let call = chosen.caller; call; call = call.caller) callers.unshift(call);
    callers.forEach((call, depth) => drawFrame(call, depth, 0, 1));
    let rows = 0;
    for (const pending = [[chosen, callers.length, 0]]; pending.length;) {
      let [call, depth, left] = pending.pop();
      drawFrame(call, depth, left, call.samples / chosen.samples);
      rows = Math.max(rows, depth + 1);
      for (const callee of call.callees.filter(it => it.samples >= chosen.samples * NARROWEST_FRAME)) {
        pending.push([callee, depth + 1, left]);
        left += callee.samples / chosen.samples;
      }
    }
    graph.style.height = `${rows * ROW_PIXELS}px`;
    about.replaceChildren(make("code", "", describeCall(chosen)),
      make("div", "tabs", ...findingLinks(finding => finding.method === chosen.name), ...codeLinks(chosen.name)));
  }

  search.oninput = () => {
    let samples = 0;
    for (const pending = [root]; pending.length;) {
      const call = pending.pop();
      if (isMatch(call)) samples += call.samples; else pending.push(...call.callees);
    }
    found.textContent = search.value && `${share(samples)} match`;
    draw();
  };
  draw();
  const legend = report.profile.tiers.map(tier => make("span", `tier-${tier}`, tier === "vm" ? "VM" : tier));
  return make("div", "card", make("div", "legend", search, found, ...legend, make("span", "flagged", "has a finding")), about, graph);
}

function hotLine({ file, line, method, samples }) {
  const text = Object.hasOwn(report.sources, file) && line ? report.sources[file].split(/\r?\n/)[line - 1] ?? "" : "";
  const links = findingLinks(finding => finding.file === file && finding.line === line);
  return make("tr", "", make("td", "", share(samples)), make("td", "",
    make("div", "quiet", `${file}${line ? ":" + line : ""}, in ${method}`), make("div", "", text.trim()), ...links));
}

if (report.profile) {
  const { samples, interval, lines } = report.profile;
  const hotLines = [make("h2", "", "Hot lines"), make("div", "card", make("table", "lines", ...lines.map(hotLine)))];
  const about = make("p", "quiet", `${counted(samples, "sample")}, one every ${time(interval)} from each running thread. Click a frame to zoom in.`);
  document.getElementById("profile").hidden = false;
  fill("profile", samples ? [about, flameGraph(), ...(lines.length ? hotLines : [])] : [], "The program ended before the first sample.");
  document.querySelectorAll("#findings article .kind").forEach((kind, index) =>
    report.findings[index].samples && kind.append(` · ${share(report.findings[index].samples)} of the samples are at this line`));
}
