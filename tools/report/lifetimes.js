// When each device allocation was made, used and freed.
import { MARGIN, drawTimeAxis, timeScale } from "./chart.js";
import { detailOf, isWithin } from "./data.js";
import { element, fill, find, hint } from "./dom.js";
import { countText, sizeText, timeText } from "./text.js";

const LANE = 36;
const LANE_LIMIT = 20;

/**
 * One lane for each op and name, the largest first.
 * @type {(lifetimes: Lifetime[]) => {title: string, lives: Lifetime[], bytes: number}[]}
 */
function lanesOf(lifetimes) {
  const lanes = new Map();

  for (const life of lifetimes) {
    const title = `${life.op}${life.name ? ` "${life.name}"` : ""}`;
    const lane = lanes.get(title) ?? { title, lives: [], bytes: 0 };

    lane.lives.push(life);
    lane.bytes = Math.max(lane.bytes, life.bytes);
    lanes.set(title, lane);
  }
  return [...lanes.values()].sort((a, b) => b.bytes - a.bytes);
}

/** @type {(lane: any, x: any, life: Lifetime) => void} */
function drawLife(lane, x, life) {
  /** @type {(from: number, to: number, className: string) => any} */
  const bar = (from, to, className) => lane.append("rect").attr("class", className).attr("y", 18).attr("height", 14)
    .attr("x", x(from)).attr("width", Math.max(1, x(to) - x(from)));

  bar(life.born, life.died, life.unseen ? "unseen" : "idle").append("title")
    .text(`${sizeText(life.bytes)}, from ${timeText(life.born)} to ${timeText(life.died)}`);
  if (life.used) bar(life.firstUse, life.lastUse, "in-use");
}

/** @type {(scope: Scope) => void} */
export function drawLifetimes(scope) {
  const { lifetimes = [], lifetimesDropped } = detailOf(scope.indices[0]);
  const x = timeScale(scope).clamp(true);
  const [from, to] = x.domain();
  const ops = new Set(scope.sites.map((site) => site.op));
  const isChosen = (/** @type {Lifetime} */ life) => isWithin(life.op, scope.chosen.op) && (!scope.chosen.search || ops.has(life.op));
  const lanes = lanesOf(scope.process ? lifetimes.filter((life) => life.died >= from && life.born <= to && isChosen(life)) : []);
  const height = LANE * Math.min(lanes.length, LANE_LIMIT);
  const svg = d3.create("svg").attr("role", "img").attr("aria-label", "Lifetimes").attr("height", height + MARGIN.bottom);

  lanes.slice(0, LANE_LIMIT).forEach(({ title, lives, bytes }, place) => {
    const lane = svg.append("g").attr("transform", `translate(0,${LANE * place})`);

    lane.append("text").attr("x", MARGIN.left).attr("y", 14).text(`${title}: ${countText(lives.length)} × up to ${sizeText(bytes)}`);
    for (const life of lives) drawLife(lane, x, life);
  });
  if (scope.at) svg.append("rect").attr("class", "chosen").attr("x", x(scope.at.to)).attr("width", 1).attr("height", height);
  drawTimeAxis(svg, x, height);
  fill(find("#lifetimes"), element("h2", {}, "Lifetimes of device allocations"),
    hint("Solid from the first use to the last; grey where uses cannot all be seen.",
      lanes.length > LANE_LIMIT && ` The ${LANE_LIMIT} largest of ${lanes.length} ops.`,
      lifetimesDropped && ` ${countText(lifetimesDropped)} small, early allocations were dropped.`),
    svg.node()).hidden = !lanes.length;
}
