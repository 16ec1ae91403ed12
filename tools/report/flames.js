// The flame graph, and the largest stack through the box that is chosen.
import { allFrames, data, detailOf, isDiff, nodesOf } from "./data.js";
import { button, element, fill, find, hideTooltip, hint, showTooltip } from "./dom.js";
import { flameTreeOf } from "./flame_tree.js";
import { MEASURES, measureOf } from "./scope.js";
import { select } from "./selection.js";
import { stackList } from "./stack.js";
import { placeText, signedText, sizeText } from "./text.js";

const FLAME_ROW = 20;
const NARROWEST_LABEL = 22;
/** More than fit in the panel. */
const ROWS_AHEAD = 32;

/** @typedef {{flame: Flame, left: number, share: number, depth: number}} Box */

/** @type {(scope: Scope) => boolean} */
const showsChange = (scope) => isDiff || Boolean(scope.since);

/** @type {(scope: Scope, bytes: number) => string} */
const weightText = (scope, bytes) => (showsChange(scope) ? signedText(bytes, sizeText) : sizeText(bytes));

/**
 * A box is as wide as its gains and losses together, so that neither hides the other.
 * @type {(path: Flame[], focus: Flame) => Box[]}
 */
function layOut(path, focus) {
  const root = d3.hierarchy(focus).each((/** @type {any} */ node) => { node.value = node.data.gain + node.data.loss; });
  const placed = d3.partition()(root.sort((/** @type {any} */ a, /** @type {any} */ b) => b.value - a.value)).descendants();

  return [
    ...path.map((flame, depth) => ({ flame, left: 0, share: 1, depth })),
    ...placed.map((/** @type {any} */ node) => ({ flame: node.data, left: node.x0, share: node.x1 - node.x0, depth: path.length + node.depth })),
  ];
}

/** @type {(flame: Flame) => Frame | null} */
const frameOf = ({ heaviest, node }) => (heaviest && node >= 0 ? allFrames[detailOf(heaviest.process).frames[node]] : null);

/** @type {(scope: Scope, flame: Flame) => string} */
function colourClass(scope, flame) {
  if (showsChange(scope)) return flame.gain === flame.loss ? "library" : flame.gain > flame.loss ? "gained" : "lost";
  if (flame.matches) return "match";
  return ["user", "native"].includes(frameOf(flame)?.kind ?? "") ? ["host", "accelerator"][scope.placement] : "library";
}

/** @type {(scope: Scope, flame: Flame) => HTMLElement[]} */
function boxText(scope, flame) {
  const frame = frameOf(flame);
  const both = flame.gain && flame.loss ? ` (+${sizeText(flame.gain)}, -${sizeText(flame.loss)})` : "";

  return [element("b", {}, frame?.name ?? flame.name), element("div", {}, frame && placeText(frame)),
    element("div", {}, weightText(scope, flame.gain - flame.loss) + both)];
}

/**
 * The box in the direction of an arrow key.
 * @type {(boxes: Box[], from: Box, key: string) => Box | undefined}
 */
function neighbour(boxes, from, key) {
  const row = (/** @type {number} */ depth) => boxes.filter((box) => box.depth === depth).sort((a, b) => a.left - b.left);
  const overlaps = (/** @type {Box} */ box) => Math.min(box.left + box.share, from.left + from.share) - Math.max(box.left, from.left) > 1e-9;

  if (key === "ArrowUp" || key === "ArrowDown") return row(from.depth + (key === "ArrowUp" ? -1 : 1)).find(overlaps);
  return key === "ArrowLeft" || key === "ArrowRight" ? row(from.depth)[row(from.depth).indexOf(from) + (key === "ArrowLeft" ? -1 : 1)] : undefined;
}

/**
 * Only the focused box is a stop for Tab. The arrow keys reach the others.
 * @type {(scope: Scope, box: Box, isFocus: boolean, keydown: (event: KeyboardEvent) => void) => HTMLElement}
 */
function boxButton(scope, { flame, left, share, depth }, isFocus, keydown) {
  const node = flame.node >= 0 || !depth ? flame.node : flame.heaviest?.node ?? -1;
  const zoom = () => select({ zoom: node >= 0 ? `${flame.heaviest?.process}:${node}` : "" });

  return button(isFocus ? "flame" : "", share * scope.width < NARROWEST_LABEL ? "" : flame.name, () => { zoom(); find('[data-focus="flame"]').focus(); }, {
    class: `${colourClass(scope, flame)}${flame.matches ? " matches" : ""}`, tabindex: isFocus ? 0 : -1,
    style: `left: ${100 * left}%; width: ${100 * share}%; top: ${FLAME_ROW * depth}px`,
    "data-bytes": flame.gain - flame.loss, "aria-label": `${flame.name}: ${weightText(scope, flame.gain - flame.loss)}`,
    mousemove: (/** @type {MouseEvent} */ event) => showTooltip(event, ...boxText(scope, flame)), keydown,
  });
}

/**
 * Fills a panel that scrolls. A graph may be hundreds of rows deep, so a row is drawn when it comes near. `boxes` are in order of depth.
 * @type {(panel: HTMLElement, scope: Scope, boxes: Box[], focus: Flame) => void}
 */
function drawGraph(panel, scope, boxes, focus) {
  const graph = element("div", { class: "graph", mouseleave: hideTooltip, focusout: hideTooltip,
    style: `height: ${FLAME_ROW * (boxes[boxes.length - 1].depth + 1)}px` });
  /** @type {(row: number) => void} */
  const drawFrom = (row) => graph.append(...boxes.slice(graph.childElementCount).filter((box) => box.depth <= row + ROWS_AHEAD)
    .map((box) => boxButton(scope, box, box.flame === focus, (event) => move(event, neighbour(boxes, box, event.key)))));
  /** @type {(event: KeyboardEvent, next: Box | undefined) => void} */
  const move = (event, next) => {
    if (!next) return;
    drawFrom(next.depth);

    const target = /** @type {HTMLElement} */ (graph.children[boxes.indexOf(next)]);
    event.preventDefault();
    target.focus();
    showTooltip({ clientX: target.getBoundingClientRect().left, clientY: target.getBoundingClientRect().top }, ...boxText(scope, next.flame));
  };

  drawFrom(boxes.findIndex((box) => box.flame === focus));
  fill(panel, graph).addEventListener("scroll", () => drawFrom(panel.scrollTop / FLAME_ROW));
}

/** @type {(scope: Scope, focus: Flame) => HTMLElement | null} */
function largestStack(scope, { heaviest, node, name }) {
  if (!heaviest || heaviest.node < 0) return null;

  const detail = detailOf(heaviest.process);
  const nodes = nodesOf(detail, heaviest.node);

  return element("div", { id: "stack" },
    element("h3", {}, `The largest stack${node >= 0 ? ` through ${name}` : ""}: ${weightText(scope, MEASURES[measureOf(scope)](heaviest))} in ${heaviest.op}`),
    stackList(nodes.map((each) => allFrames[detail.frames[each]]), node >= 0 ? nodes.indexOf(node) : undefined),
    !data.sources && hint("With --source, the page has the lines around each frame."));
}

/** @type {(scope: Scope) => (HTMLElement | false)[]} */
function flameControls(scope) {
  const titles = { peak: "At the peak", allocated: "Allocated", live: "Live at end", leaked: "Leaked" };
  const offered = Object.entries(titles).filter(([key]) => (key !== "peak" || scope.process) && (key !== "leaked" || !isDiff));

  return [
    ...offered.map(([measure, title]) => button(`measure ${measure}`, title, () => select({ measure, at: "", since: "" }),
      { "aria-pressed": String(measure === measureOf(scope)) })),
    button("frames", "Every frame", () => select({ frames: scope.chosen.frames ? "" : "all" }), { "aria-pressed": String(Boolean(scope.chosen.frames)) }),
  ];
}

/** @type {(scope: Scope) => void} */
export function drawFlames(scope) {
  find("#flames").hidden = !scope.indices.some((index) => detailOf(index).parents.length);
  if (find("#flames").hidden) return;

  const { path, focus } = flameTreeOf(scope);
  const scroll = element("div", { class: "flames" });

  if (focus.heaviest) drawGraph(scroll, scope, layOut(path, focus), focus);
  fill(find("#flames"),
    element("div", { class: "bar" }, element("h2", {}, `${scope.placement ? "Accelerator" : "Host"} stacks`),
      element("span", { class: "controls" }, ...flameControls(scope))),
    hint(focus.heaviest ? `${focus.name}: ${weightText(scope, focus.gain - focus.loss)}. Choose a box to zoom in, or one above it to go back.` : "No bytes of this kind.",
      showsChange(scope) && " Red has gained, and blue has lost."),
    scroll, largestStack(scope, focus));
  if (path.length > 3) scroll.scrollTop = FLAME_ROW * (path.length - 3);
}
