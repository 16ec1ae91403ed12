// Each pool's allocated bytes against those in use.
import { drawAxes, drawStairs, timeScale } from "./chart.js";
import { detailOf } from "./data.js";
import { element, fill, find, hint } from "./dom.js";
import { sizeText } from "./text.js";

const POOL_HEIGHT = 110;

/** @type {(pool: any, scope: Scope) => Node[]} */
function poolChart(pool, scope) {
  const x = timeScale(scope);
  const svg = d3.create("svg").attr("role", "img").attr("aria-label", `${pool.name} over time`);
  const { y, plot } = drawAxes(svg, x, Math.max(1, ...pool.allocated_bytes, ...pool.used_bytes), POOL_HEIGHT);
  const pointsOf = (/** @type {number[]} */ bytes) => bytes.map((each, i) => [pool.micros[i], each ?? 0]);
  const place = scope.at ? Math.max(d3.bisectRight(pool.micros, scope.at.to) - 1, 0) : d3.scan(pool.used_bytes, d3.descending);
  const allocated = pool.allocated_bytes[place];

  drawStairs(plot, x, y, pointsOf(pool.allocated_bytes), "rss");
  drawStairs(plot, x, y, pointsOf(pool.used_bytes), "used");
  return [element("h3", {}, `${pool.name}: ${sizeText(pool.used_bytes[place])} in use${allocated ? `, of ${sizeText(allocated)}` : ""}, ` +
    (scope.at ? "at that moment" : "at its fullest")), svg.node()];
}

/** @type {(scope: Scope) => void} */
export function drawPools(scope) {
  const pools = (scope.process && detailOf(scope.indices[0]).timeline?.pools) ?? [];

  fill(find("#pools"), element("h2", {}, "Pools"), hint("The dashed line is what a pool has allocated, and the solid one what is in use."),
    ...pools.flatMap((/** @type {any} */ pool) => poolChart(pool, scope))).hidden = !pools.length;
}
