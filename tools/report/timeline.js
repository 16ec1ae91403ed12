// Memory over time, stacked by op. Choosing a moment or a range here is what the other panels follow.
import { MARGIN, drawAxes, drawStairs, timeScale } from "./chart.js";
import { detailOf } from "./data.js";
import { button, element, fill, find, hideTooltip, hint, showTooltip, swatch } from "./dom.js";
import { OTHER_OPS, SMALL_HOLDERS, layersOf } from "./layers.js";
import { momentText, nearestMoment, whenOf } from "./moments.js";
import { select } from "./selection.js";
import { PLACEMENTS, sizeText, timeText } from "./text.js";

const TIMELINE_HEIGHT = 250;

/** @typedef {ReturnType<typeof layersOf>} Layers */
/** @typedef {Layers["columns"][0]} LayerColumn */

/** @type {(name: string, place: number) => string} */
const layerColour = (name, place) => (name === OTHER_OPS ? "var(--other)" : name === SMALL_HOLDERS ? "var(--line)" : `var(--layer-${place})`);

/** @type {(layers: Layers, column: LayerColumn) => number} */
const heightOf = ({ names }, { bytes }) => d3.sum(names, (/** @type {string} */ name) => bytes.get(name));

/** @type {(values: number[], wall: number) => number[][]} */
const slicesOf = (values, wall) => [...values, ...values.slice(-1)].map((bytes, i) => [i * wall / values.length, bytes]);

/** @type {(plot: any, x: any, y: any, layers: Layers) => void} */
function drawLayers(plot, x, y, { names, columns }) {
  const points = [{ time: 0, bytes: new Map() }, ...columns.flatMap(({ moment, bytes }) => [moment.from, moment.to].map((time) => ({ time, bytes })))];
  const stacked = d3.stack().keys(names).value((/** @type {any} */ point, /** @type {string} */ name) => point.bytes.get(name) ?? 0);
  const area = d3.area().x((/** @type {any} */ point) => x(point.data.time))
    .y0((/** @type {number[]} */ point) => y(point[0])).y1((/** @type {number[]} */ point) => y(point[1]));

  stacked(points.sort((a, b) => a.time - b.time)).forEach((/** @type {any} */ layer, /** @type {number} */ place) => (
    plot.append("path").attr("class", "layer").style("fill", layerColour(layer.key, place)).attr("d", area(layer))));
}

/** @type {(plot: any, x: any, scope: Scope) => void} */
function drawMarks(plot, x, { indices, at, since }) {
  for (const step of detailOf(indices[0]).steps.rows) plot.append("path").attr("class", "step").attr("d", `M${x(step.end_micros)},0v7`);
  if (!at) return;

  const [left, right] = d3.extent([x(since?.to ?? at.from), x(at.to)]);
  plot.append("rect").attr("class", "chosen").attr("x", left).attr("width", Math.max(right - left, 1)).attr("height", TIMELINE_HEIGHT);
}

/** @type {(layers: Layers, column: LayerColumn) => HTMLElement[]} */
function holdersText(layers, column) {
  const rows = layers.names.map((name, place) => ({ name, colour: layerColour(name, place), bytes: column.bytes.get(name) ?? 0 }));

  return [
    element("b", {}, `${sizeText(heightOf(layers, column))} at ${momentText(column.moment)}`),
    ...rows.filter((row) => row.bytes).sort((a, b) => b.bytes - a.bytes).map((row) => element("div", {}, swatch(row.colour), `${sizeText(row.bytes)} ${row.name}`)),
  ];
}

/**
 * A spike is too narrow to hit, so it draws the pointer from a few pixels away.
 * @type {(moments: Moment[], x: any, pixel: number) => Moment}
 */
function momentUnder(moments, x, pixel) {
  const REACH = 6;
  const tops = moments.filter((moment) => (moment.kind === "spike" || moment.kind === "peak") && Math.abs(x(moment.to) - pixel) <= REACH);

  return nearestMoment(tops.length ? tops : moments, x.invert(pixel));
}

/** @type {(event: KeyboardEvent, moments: Moment[], scope: Scope) => void} */
function moveByKey(event, moments, { at, since }) {
  const place = at ? moments.indexOf(at) : -1;
  /** @type {Record<string, number>} */
  const places = { ArrowLeft: Math.max(place - 1, 0), ArrowRight: place + 1, PageUp: Math.max(place - 10, 0), PageDown: place + 10, Home: 0, End: Infinity };
  const anchor = event.shiftKey && (since ?? at);

  if (event.key === "Escape") select({ at: "", since: "" });
  if (!(event.key in places) || event.altKey) return;
  event.preventDefault();
  select({ at: whenOf(moments[Math.min(places[event.key], moments.length - 1)]), since: anchor ? whenOf(anchor) : "" }, Boolean(at));
}

/** @type {(svg: any, x: any, layers: Layers, scope: Scope) => void} */
function listen(svg, x, layers, scope) {
  const moments = layers.columns.map((column) => column.moment);
  const pointed = () => momentUnder(moments, x, d3.mouse(svg.node())[0]);
  const brush = d3.brushX().extent([[MARGIN.left, 0], [x.range()[1], TIMELINE_HEIGHT - MARGIN.bottom]]).on("end", () => {
    const [since, at] = d3.event.selection?.map((/** @type {number} */ pixel) => momentUnder(moments, x, pixel)) ?? [pointed(), pointed()];
    select({ at: whenOf(at), since: since === at ? "" : whenOf(since) });
  });

  svg.on("keydown", () => moveByKey(d3.event, moments, scope)).append("g").call(brush).on("mouseleave", hideTooltip)
    .on("mousemove", () => showTooltip(d3.event, ...holdersText(layers, layers.columns[moments.indexOf(pointed())])));
}

/** @type {(scope: Scope, moments: Moment[], x: any) => (HTMLElement | null)[]} */
function timeControls({ placement, at, since, chosen }, moments, x) {
  const tops = moments.filter((moment) => (moment.kind === "spike" || moment.kind === "peak") && moment.number === placement);
  const [from, to] = x.domain();
  const middle = at ? at.to : (from + to) / 2;
  const window = at && since ? d3.extent([since.from, at.to]) : [Math.max(middle - (to - from) / 4, 0), middle + (to - from) / 4];

  return [
    ...tops.sort((a, b) => b.level[placement] - a.level[placement]).slice(0, 4).map((top) => (
      button(`top ${whenOf(top)}`, `${top.kind === "peak" ? "Peak" : "Spike"} ${sizeText(top.level[placement])}`, () => select({ at: whenOf(top), since: "" }),
        { class: "top", title: `at ${timeText(top.to)}`, "aria-pressed": String(top === at && !since) }))),
    button("zoom", since ? "Zoom to the range" : "Zoom in", () => select({ window: window.map(Math.round).join("-") })),
    chosen.window ? button("zoom", "Show all", () => select({ window: "" })) : null,
  ];
}

/** @type {(names: string[]) => HTMLElement[]} */
function legendOf(names) {
  return names.map((name, place) => element("span", {}, swatch(layerColour(name, place)),
    name === OTHER_OPS || name === SMALL_HOLDERS ? name : button(`layer ${name}`, name, () => select({ op: name }), { class: "link", title: name })));
}

/**
 * A profile of format 1 has no moments but its peak and its end, so it gets only the line.
 * @type {(scope: Scope) => void}
 */
export function drawTimeline(scope) {
  const { timeline, moments } = detailOf(scope.indices[0]);
  find("#timeline").hidden = !scope.process || !timeline || (!scope.placement && !scope.process.hostRecorded);
  if (find("#timeline").hidden) return;

  const x = timeScale(scope);
  const layers = layersOf(scope);
  const isStacked = moments?.some((moment) => moment.kind === "time");
  const isWhole = !scope.chosen.op && !scope.chosen.search;
  const highs = isWhole || !isStacked ? timeline[`${PLACEMENTS[scope.placement]}_bytes`] : [];
  const top = Math.max(1, ...highs, ...layers.columns.map((column) => heightOf(layers, column)));
  const rss = isWhole && !scope.placement && Math.max(...timeline.rss_bytes) < 4 * top ? timeline.rss_bytes : [];
  const svg = d3.create("svg").attr("tabindex", 0).attr("data-focus", "timeline").attr("role", "application")
    .attr("aria-label", "Memory over time. The arrow keys choose a moment, and with Shift a range.");
  const { y, plot } = drawAxes(svg, x, Math.max(top, ...rss), TIMELINE_HEIGHT);

  if (isStacked) drawLayers(plot, x, y, layers);
  drawStairs(plot, x, y, slicesOf(highs, timeline.wall_micros), "high");
  drawStairs(plot, x, y, slicesOf(rss, timeline.wall_micros), "rss");
  drawMarks(plot, x, scope);
  listen(svg, x, layers, scope);
  fill(find("#timeline"),
    element("div", { class: "bar" }, element("h2", {}, `${scope.placement ? "Accelerator" : "Host"} memory over time`),
      element("span", { class: "controls" }, ...timeControls(scope, layers.columns.map((column) => column.moment), x))),
    svg.node(),
    isStacked && element("div", { class: "legend" }, ...legendOf(layers.names)),
    hint("Choose a moment, or drag over a range; the arrow keys and Shift do the same. Ticks on top end steps.",
      highs.length && " The thin line is the most that was live in each slice of time.", rss.length && " The dashed one is RSS.",
      !isStacked && " This profile has holders only at its peak and its end."));
}
