// The list of a run's processes.
import { data } from "./data.js";
import { button, element, fill, find, keepingFocus, plainTable } from "./dom.js";
import { selectProcess } from "./selection.js";
import { countText, countedText, sizeText, timeText } from "./text.js";

let processesShown = 8;

/** @type {(process: Process, start: number, end: number) => HTMLElement} */
function lifeBar(process, start, end) {
  const percent = (/** @type {number} */ micros) => `${100 * micros / Math.max(end - start, 1)}%`;

  return element("span", { class: "life", title: `${timeText(process.wall)}, from ${timeText(process.start - start)}` },
    element("i", { style: `left: ${percent(process.start - start)}; width: ${percent(process.wall)}` }));
}

/** @type {(process: Process, chosen: Process | null) => HTMLElement} */
function processName(process, chosen) {
  const index = data.processes.indexOf(process);

  if (!process.detail) return element("span", { title: process.command }, process.label);
  return button(`process ${index}`, process.label, () => selectProcess(String(index)),
    { class: "link", title: process.command, "aria-pressed": String(process === chosen) });
}

/** @type {(scope: Scope) => void} */
export function drawProcesses(scope) {
  const section = find("#processes");
  section.hidden = data.processes.length < 2;
  if (section.hidden) return;

  const findings = new Map(data.processes.map((process) => [process, data.findings.filter((finding) => finding.process === process.label).length]));
  // A job's launcher has helpers that fail as a matter of course, and they must not crowd out its ranks.
  const urgency = (/** @type {Process} */ process) => 2 * Number(process.isRank) + Number(Boolean(findings.get(process)) || !process.endedWell);
  const shown = [...data.processes].sort((a, b) => urgency(b) - urgency(a) || d3.sum(b.peak) - d3.sum(a.peak))
    .filter((process, i) => i < processesShown || process === scope.process);
  const start = d3.min(data.processes, (/** @type {Process} */ process) => process.start);
  const end = d3.max(data.processes, (/** @type {Process} */ process) => process.start + process.wall);
  const size = (/** @type {number | undefined} */ bytes) => (bytes ? sizeText(bytes) : "");
  const rows = shown.map((process) => [
    processName(process, scope.process),
    process.hostRecorded ? size(process.peak[0]) : "not recorded", size(process.peak[1]),
    size(process.resident?.peak_bytes), size(process.resident?.at_exit?.private_bytes),
    findings.get(process) && countText(findings.get(process) ?? 0),
    element("span", { class: process.endedWell ? "quiet" : "bad" }, process.ending.replace("ended without running its exit handlers", "ended by _exit")),
    lifeBar(process, start, end),
  ]);

  fill(section,
    element("div", { class: "bar" }, element("h2", {}, countedText(data.processes.length, "process")),
      button("process all", "Sum over all", () => selectProcess("all"), { "aria-pressed": String(!scope.process) })),
    plainTable(["Process", "Host peak", "Accel. peak", "Peak RSS", "Private at exit", "Findings", "Ending", "When"], rows),
    shown.length < data.processes.length && button("more processes", "Show more", () => {
      processesShown *= 4;
      keepingFocus(() => drawProcesses(scope));
    }, { class: "more" }));
}
