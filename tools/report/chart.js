// What the charts over time share.
import { sizeText, timeText } from "./text.js";

export const MARGIN = { left: 62, right: 12, top: 12, bottom: 22 };

/**
 * The scale of time, over the chosen window of the run.
 * @type {(scope: Scope) => any}
 */
export function timeScale({ process, chosen, width }) {
  const [from, to] = chosen.window.split("-").map(Number);

  return d3.scaleLinear(to > from ? [from, to] : [0, Math.max(process?.wall ?? 0, 1)], [MARGIN.left, width - MARGIN.right]);
}

/** @type {(svg: any, x: any, bottom: number) => void} */
export function drawTimeAxis(svg, x, bottom) {
  svg.append("g").attr("transform", `translate(0,${bottom})`).call(d3.axisBottom(x).ticks(x.range()[1] / 120).tickFormat(timeText));
}

/**
 * Draws both axes. Gives the scale of bytes, and a group that is clipped to the plot.
 * @type {(svg: any, x: any, top: number, height: number) => {y: any, plot: any}}
 */
export function drawAxes(svg, x, top, height) {
  const bottom = height - MARGIN.bottom;
  const y = d3.scaleLinear([0, 1.04 * top], [bottom, MARGIN.top]);
  const tick = 2 ** Math.ceil(Math.log2(Math.max(top * 36 / height, 1)));
  const box = [MARGIN.left, 0, x.range()[1] - MARGIN.left, bottom];
  const plot = svg.attr("height", height).append("svg").attr("viewBox", box).attr("x", box[0]).attr("width", box[2]).attr("height", bottom);

  drawTimeAxis(svg, x, bottom);
  svg.append("g").attr("transform", `translate(${MARGIN.left},0)`)
    .call(d3.axisLeft(y).tickValues(d3.range(0, top + 1, tick)).tickFormat(sizeText));
  return { y, plot };
}

/**
 * Each point is a time and a figure that holds until the next.
 * @type {(plot: any, x: any, y: any, points: number[][], className: string) => void}
 */
export function drawStairs(plot, x, y, points, className) {
  plot.append("path").attr("class", className).attr("d", d3.line().curve(d3.curveStepAfter)(points.map(([time, bytes]) => [x(time), y(bytes)])));
}
