// Leaks, growth, failed allocations and waste.
import { allFrames, data, frameMatches, isDiff, isWithin } from "./data.js";
import { button, element, fill, find, hint, keepingFocus } from "./dom.js";
import { whenOf } from "./moments.js";
import { selectProcess } from "./selection.js";
import { stackList } from "./stack.js";
import { PLACEMENTS, countText, sizeText } from "./text.js";

let findingsShown = 5;
/** @type {Map<Finding, HTMLElement>} */
const findingItems = new Map();

/** @type {(series: number[], isBytes: boolean) => SVGElement} */
function growthChart(series, isBytes) {
  const [WIDTH, HEIGHT] = [96, 20];
  const x = d3.scaleLinear([0, series.length - 1], [0, WIDTH]);
  const y = d3.scaleLinear([0, Math.max(...series, 1)], [HEIGHT, 1]);
  const text = isBytes ? sizeText : countText;
  const svg = d3.create("svg").attr("class", "growth").attr("viewBox", [0, 0, WIDTH, HEIGHT]).attr("role", "img");

  svg.append("title").text(`From ${text(series[0])} at the first step to ${text(Math.max(...series))}`);
  svg.append("path").attr("d", d3.area().x((/** @type {number} */ _, /** @type {number} */ i) => x(i)).y0(HEIGHT).y1(y)(series));
  return svg.node();
}

/**
 * Growth is best seen as the change over the later steps.
 * @type {(finding: Finding, detail: Detail) => Partial<Chosen>}
 */
function selectionFor(finding, detail) {
  const steps = (detail.moments ?? []).filter((moment) => moment.kind === "step");
  const shown = { placement: PLACEMENTS[finding.placement], search: "", op: detail.ops.some((op) => op[0] === finding.op) ? finding.op : "" };

  if (finding.kind === "growth" && steps.length) return { ...shown, since: whenOf(steps[steps.length >> 2]), at: whenOf(steps[(steps.length * 7) >> 3]) };
  return { ...shown, measure: finding.kind === "leak" ? "leaked" : "" };
}

/** @type {(finding: Finding) => HTMLElement[]} */
function findingBody(finding) {
  const index = data.processes.map((process) => process.label).lastIndexOf(finding.process);
  const detail = data.processes[index]?.detail;
  const show = detail && button(`finding ${data.findings.indexOf(finding)}`, "Show it in the timeline and the stacks", () => {
    selectProcess(String(index), selectionFor(finding, detail));
    find(detail.timeline ? "#timeline" : "#ops").scrollIntoView();
  });

  return [
    element("p", {}, finding.advice, " ", show),
    ...finding.stacks.flatMap((stack) => [hint(stack.label), stackList(stack.frames.map((frame) => allFrames[frame]))]),
  ];
}

/**
 * It is made once, so that it stays open, and gets its stacks when it is first opened.
 * @type {(finding: Finding) => HTMLElement}
 */
function findingItem(finding) {
  const item = findingItems.get(finding) ?? element("details", { class: `finding ${finding.kind}` }, element("summary", {},
    element("b", {}, `${finding.kind[0].toUpperCase()}${finding.kind.slice(1)}: `), finding.message, " ",
    finding.series && growthChart(finding.series, Boolean(finding.seriesIsBytes)),
    data.processes.length > 1 && element("span", { class: "quiet process" }, ` In ${finding.process}.`)));

  /** @type {HTMLElement} */ (item.firstChild).onclick = () => item.childNodes.length === 1 && item.append(...findingBody(finding));
  findingItems.set(finding, item);
  return item;
}

/** @type {(finding: Finding, chosen: Chosen) => boolean} */
function findingMatches(finding, { op, search }) {
  const wanted = search.toLowerCase();

  return isWithin(finding.op, op) && (finding.message.toLowerCase().includes(wanted) ||
    finding.stacks.some((stack) => stack.frames.some((frame) => frameMatches(allFrames[frame], wanted))));
}

/**
 * Those of a process that the reader has chosen come first. Another's are listed too, lest the page seem clean.
 * @type {(scope: Scope) => void}
 */
export function drawFindings(scope) {
  const isOwn = (/** @type {Finding} */ finding) => Number(Boolean(scope.chosen.process) && finding.process === scope.process?.label);
  const matching = data.findings.filter((finding) => findingMatches(finding, scope.chosen)).sort((a, b) => isOwn(b) - isOwn(a));
  const hidden = data.findings.length - matching.length;

  fill(find("#findings"),
    element("h2", {}, "Findings"),
    ...matching.slice(0, findingsShown).map(findingItem),
    matching.length > findingsShown && button("more findings", `Show ${matching.length - findingsShown} more`, () => {
      findingsShown = Infinity;
      keepingFocus(() => drawFindings(scope));
    }, { class: "more" }),
    !data.findings.length && element("p", {}, "None."),
    hidden && hint(`${countText(hidden)} more outside this op or search.`),
    data.findingCount > data.findings.length && hint(`There are ${countText(data.findingCount)} in all; memprof check and view --waste list them.`),
    ...data.unchecked.slice(0, findingsShown).map((note) => hint(`Not checked: ${note}`))).hidden = isDiff || scope.process?.isRun === false;
}
