// The top of the page: the verdict, the chosen process's figures, and the bar that shows the selection.
import { FIGURE, data, detailOf, isDiff } from "./data.js";
import { button, element, fill, find } from "./dom.js";
import { momentText } from "./moments.js";
import { usesPlacement } from "./scope.js";
import { select } from "./selection.js";
import { PLACEMENTS, countedText, signedText, sizeText, timeText } from "./text.js";

/** @type {(title: string, bytes: number, text?: string) => HTMLElement} */
const card = (title, bytes, text = sizeText(bytes)) => element("div", {}, element("dt", {}, title), element("dd", { "data-bytes": bytes }, text));

/** @type {(scope: Scope, placement: Placement, ...figures: number[]) => number} */
function totalOf({ indices }, placement, ...figures) {
  return d3.sum(indices.flatMap((index) => detailOf(index).ops.flatMap((op) => figures.map((figure) => op[4][placement][figure]))));
}

/** @type {(scope: Scope, process: Process, placement: Placement) => HTMLElement[]} */
function cardsOf(scope, process, placement) {
  const name = ["Host", "Accelerator"][placement];
  const peak = process.peak[placement];
  const live = totalOf(scope, placement, FIGURE.live);
  const old = data.oldPeak?.[placement];

  if (old !== undefined)
    return [card(`${name} peak, from ${sizeText(old)} to ${sizeText(peak)}`, peak - old, signedText(peak - old, sizeText)),
      card(`${name}, live at the end`, live, signedText(live, sizeText))];
  if (!process.isRun) return [card(`${name} bytes (sum)`, totalOf(scope, placement, FIGURE.temp, FIGURE.persistent))];
  if (!placement && !process.hostRecorded) return [card("Host memory", peak, peak ? `${sizeText(peak)} without the heap` : "not recorded")];
  return [card(`${name} peak${data.sampled && !placement ? " (estimate)" : ""}`, peak), card(`${name}, live at the end`, live)];
}

/** @type {(scope: Scope) => HTMLElement[]} */
function figuresOf(scope) {
  const { process } = scope;
  const used = usesPlacement(scope.indices, 1) ? [0, 1] : [0];

  if (!process)
    return used.map((placement) => card(`Highest ${PLACEMENTS[placement]} peak`, d3.max(data.processes, (/** @type {Process} */ each) => each.peak[placement])));
  return [...used.flatMap((placement) => cardsOf(scope, process, placement)), ...(process.resident && !isDiff ? [card("Peak RSS", process.resident.peak_bytes)] : [])];
}

/** @type {(scope: Scope) => string[]} */
function foldingNotes({ indices }) {
  const ops = d3.sum(indices, (/** @type {number} */ index) => detailOf(index).foldedOps);
  const sites = d3.sum(indices, (/** @type {number} */ index) => detailOf(index).foldedSites);
  const dropped = data.processes.filter((process) => !process.detail).length;

  return [
    sites && (isDiff ? `The ${countedText(sites, "smallest change")} by stack are left out.`
      : `The ${countedText(sites, "smallest stack")} are folded into (small stacks). They count for their ops, but a search does not find their frames.`),
    ops && (isDiff ? `The ${countedText(ops, "smallest change")} by op are left out.` : `The ${countedText(ops, "smallest op")} are folded into (smaller ops).`),
    dropped && `There was no room for the ops of the ${countedText(dropped, "smallest process")}, so no sum has them. --only chooses processes.`,
  ].filter(Boolean);
}

/** @type {(scope: Scope) => void} */
function drawSelection({ chosen, indices, placement, at, since }) {
  /** @type {(key: string, text: string, cleared: Partial<Chosen>) => HTMLElement} */
  const chip = (key, text, cleared) => button(key, `${text} ✕`, () => select(cleared), { class: "chip", "aria-label": `Clear: ${text}`, title: text });
  const search = /** @type {HTMLInputElement} */ (find("#search"));

  fill(find("#placements"), ...PLACEMENTS.map((name, each) => usesPlacement(indices, 1) && (
    button(name, name, () => select({ placement: name }), { "aria-pressed": String(each === placement) }))));
  fill(find("#chips"),
    at && chip("moment", since ? `From ${momentText(since)} to ${momentText(at)}` : `At ${momentText(at)}`, { at: "", since: "" }),
    chosen.op && chip("op", `Op ${chosen.op}`, { op: "" }));
  search.value = chosen.search;
  search.oninput = () => select({ search: search.value }, Boolean(chosen.search && search.value));
}

/** @type {(scope: Scope) => void} */
export function drawHeader(scope) {
  const { process, indices } = scope;
  const steps = detailOf(indices[0]).steps;
  const status = process?.isRun && !isDiff && `${process.label} ${process.ending} after ${timeText(process.wall)}. ` +
    (steps ? `Steps: ${steps.text}.` : "There was room only for its largest ops; --only chooses processes.");

  document.title = `memprof: ${process?.command || data.title}`;
  fill(find("#verdict"), data.title);
  fill(find("#command"), process?.command).title = process?.command ?? "";
  fill(find("#status"), process ? status : "Sums are over all processes.").className = !status || process?.endedWell ? "quiet" : "bad";
  fill(find("#figures"), ...figuresOf(scope));
  fill(find("#notes"), ...[...data.notes, ...foldingNotes(scope)].map((note) => element("li", {}, note)));
  drawSelection(scope);
}
