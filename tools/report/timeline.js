"use strict";
/* global data, view, sizeText, timeText, countText */

const MARGIN = { left: 70, right: 14, top: 8, bottom: 22 };
const LAYERS = [
  { name: "host persistent", colour: "var(--host)" },
  { name: "host temp", colour: "var(--host-light)" },
  { name: "accelerator persistent", colour: "var(--device)" },
  { name: "accelerator temp", colour: "var(--device-light)" },
];

/** Each slice holds the most that was live in it, so it is drawn as a step. */
function slicesOf(timeline) {
  const count = timeline.host_bytes.length;
  return d3.range(count + 1).map((index) => {
    const i = Math.min(index, count - 1);
    const host = timeline.host_persistent_bytes[i];
    const device = timeline.accelerator_persistent_bytes[i];
    return {
      time: index * timeline.wall_micros / count,
      rss: timeline.rss_bytes[i],
      parts: [host, timeline.host_bytes[i] - host, device, timeline.accelerator_bytes[i] - device],
    };
  });
}

function drawAxisOfTime(svg, x, y) {
  svg.append("g").attr("transform", `translate(0,${y})`).call(d3.axisBottom(x).ticks(8).tickFormat(timeText));
}

function drawTimeline(slices, x, zoom) {
  const HEIGHT = 230;
  const svg = d3.select("#timeline svg").attr("height", HEIGHT).attr("data-range", x.domain().join(" ")).html("");
  const [from, to] = x.domain();
  const visible = slices.filter((slice, i) => slice.time <= to && (slices[i + 1]?.time ?? Infinity) > from);
  const top = d3.max(visible, (slice) => d3.sum(slice.parts)) || 1;
  const rssTop = d3.max(visible, (slice) => slice.rss);
  const unit = 1024 ** Math.floor(Math.log(top) / Math.log(1024));
  // RSS shares the scale only while that leaves the account readable.
  const showsRss = rssTop < 3 * top;
  const y = d3.scaleLinear([0, 1.05 * Math.max(top, showsRss ? rssTop : 0)], [HEIGHT - MARGIN.bottom, MARGIN.top]);
  const across = (slice) => x(Math.min(Math.max(slice.time, from), to));

  svg.selectAll("path").data(d3.stack().keys(d3.range(LAYERS.length)).value((slice, key) => slice.parts[key])(slices)).join("path")
    .style("fill", (layer) => LAYERS[layer.key].colour)
    .attr("d", d3.area().curve(d3.curveStepAfter).x((point) => across(point.data)).y0((point) => y(point[0])).y1((point) => y(point[1])));
  if (showsRss)
    svg.append("path").attr("class", "rss").attr("d", d3.line().curve(d3.curveStepAfter).x(across).y((slice) => y(slice.rss))(slices));
  svg.selectAll("line").data(view.steps.rows.filter((step) => step.end_micros >= from && step.end_micros <= to)).join("line")
    .attr("class", "step").attr("x1", (step) => x(step.end_micros)).attr("x2", (step) => x(step.end_micros))
    .attr("y1", MARGIN.top).attr("y2", MARGIN.top + 8).style("stroke", "var(--ink)");
  drawAxisOfTime(svg, x, HEIGHT - MARGIN.bottom);
  svg.append("g").attr("transform", `translate(${MARGIN.left},0)`)
    .call(d3.axisLeft(y).tickValues(d3.ticks(0, y.domain()[1] / unit, 5).map((tick) => tick * unit)).tickFormat(sizeText));

  const readout = d3.select("#timeline .readout");
  const rss = `RSS${showsRss ? " (dashed)" : ", off this scale,"} reaches ${sizeText(rssTop)}.`;
  const hint = `${view.timeline.process}. Drag to zoom. Ticks on top end steps. ${rss}`;
  const brush = d3.brushX().extent([[MARGIN.left, MARGIN.top], [x.range()[1], HEIGHT - MARGIN.bottom]])
    .on("end", () => d3.event.selection && zoom(d3.event.selection.map(x.invert)));
  readout.text(hint);
  svg.append("g").call(brush).on("mouseleave", () => readout.text(hint)).on("mousemove", () => {
    const time = x.invert(d3.mouse(svg.node())[0]);
    const slice = slices[Math.max(0, d3.bisector((each) => each.time).right(slices, time) - 1)];
    readout.text([timeText(time), ...LAYERS.map((layer, i) => `${layer.name} ${sizeText(slice.parts[i])}`), `RSS ${sizeText(slice.rss)}`].join(" · "));
  });
}

/** One lane for each op and name, the largest first. */
function drawLifetimes(x) {
  const LANE = 20;
  const LANE_LIMIT = 30;
  const [from, to] = x.domain();
  const all = d3.nest().key((life) => `${life.op}${life.name ? ` "${life.name}"` : ""}`).entries(data.lifetimes)
    .sort((a, b) => d3.max(b.values, (life) => life.bytes) - d3.max(a.values, (life) => life.bytes));
  const lanes = all.slice(0, LANE_LIMIT);
  const svg = d3.select("#lifetimes svg").attr("height", 2 * LANE * lanes.length + MARGIN.bottom).html("");
  const at = (time) => x(Math.min(Math.max(time, from), to));
  const lane = svg.selectAll("g").data(lanes).join("g").attr("transform", (_, i) => `translate(0,${2 * LANE * i})`);
  const bars = lane.selectAll("g").data((group) => group.values.filter((life) => life.died >= from && life.born <= to)).join("g");
  const addBar = (selection, start, end, colour) => selection.append("rect").attr("y", LANE).attr("height", LANE - 6).style("fill", colour)
    .attr("x", (life) => at(life[start])).attr("width", (life) => Math.max(1, at(life[end]) - at(life[start])));

  lane.append("text").attr("x", MARGIN.left).attr("y", LANE - 5)
    .text((group) => `${group.key}: ${countText(group.values.length)} × up to ${sizeText(d3.max(group.values, (life) => life.bytes))}`);
  addBar(bars, "born", "died", (life) => (life.unseen ? "var(--line)" : "var(--device-light)"));
  addBar(bars.filter((life) => life.used && life.lastUse >= from && life.firstUse <= to), "firstUse", "lastUse", "var(--device)");
  bars.append("title").text((life) => `${sizeText(life.bytes)}, from ${timeText(life.born)} to ${timeText(life.died)}`);
  drawAxisOfTime(svg, x, 2 * LANE * lanes.length);
  d3.select("#lifetimes .readout").text("Solid from the first use to the last; grey where uses cannot all be seen. Zooms with the timeline." +
    (all.length > lanes.length ? ` The ${LANE_LIMIT} largest of ${all.length} ops.` : "") +
    (data.lifetimesDropped ? ` ${countText(data.lifetimesDropped)} small, early allocations were dropped.` : ""));
}

function showTimeline() {
  const slices = slicesOf(view.timeline);
  const wall = Math.max(view.timeline.wall_micros, 1);
  let range = [0, wall];
  const zoom = ([from, to]) => {
    const span = Math.min(Math.max(to - from, wall / 500), wall);
    const start = Math.min(Math.max(from, 0), wall - span);
    range = [start, start + span];
    const x = d3.scaleLinear(range, [MARGIN.left, d3.select("#timeline").node().clientWidth - MARGIN.right]);
    drawTimeline(slices, x, zoom);
    drawLifetimes(x);
  };

  const keys = d3.select("#timeline .legend").selectAll("span").data(LAYERS).join("span");
  keys.append("i").style("background", (layer) => layer.colour);
  keys.append("span").style("margin", 0).text((layer) => layer.name);
  d3.selectAll("#timeline button").on("click", () => {
    const quarter = (range[1] - range[0]) / 4;
    const moves = { in: [quarter, -quarter], earlier: [-quarter, -quarter], later: [quarter, quarter], all: [-wall, wall] };
    zoom(moves[d3.event.target.dataset.move].map((move, end) => range[end] + move));
  });
  addEventListener("resize", () => zoom(range));
  zoom(range);
}

d3.select("#timeline").property("hidden", !view.timeline);
d3.select("#lifetimes").property("hidden", !data.lifetimes.length);
if (view.timeline) showTimeline();
