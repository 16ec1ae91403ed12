"use strict";
/* global data, view, sizeText, timeText, countText */

const HAS_OUTPUT = Boolean(view.totals.host_output_bytes || view.totals.accelerator_output_bytes);

function tempColumns(placement, title) {
  return HAS_OUTPUT
    ? [[`${placement}_scratch_bytes`, `${title} scratch`], [`${placement}_output_bytes`, `${title} output`]]
    : [[`${placement}_temp_bytes`, `${title} temp`]];
}

const OP_COLUMNS = [
  ["name", "Op"],
  ...tempColumns("host", "Host"),
  ["host_persistent_bytes", "Host persistent"],
  ...tempColumns("accelerator", "Accel."),
  ["accelerator_persistent_bytes", "Accel. persistent"],
  ...(view.peak
    ? [["at_peak_bytes", "At peak"], ["live_bytes", "Live at\u00a0exit"]]
    : [["requested_bytes", "Requested"], ["peak_bytes", "Sum of peaks"], ["output_bytes", "Output"]]),
  ["calls", "Calls"],
  ...(view.totals.cpu_micros ? [["cpu_micros", "Host time"]] : []),
  ...(view.totals.accelerator_micros ? [["accelerator_micros", "Device time"]] : []),
];
const OPS_PER_PAGE = 20;

const opTable = { key: view.peak ? "at_peak_bytes" : "requested_bytes", descending: true, shown: OPS_PER_PAGE, closed: new Set() };
const opChildren = new Map();

function figureOf(op, key) {
  return (d3.select("#inclusive").property("checked") ? op.inclusive?.[key] : undefined) ?? op[key];
}

function cellText(key, value) {
  if (!value) return value === 0 ? "–" : "";
  return key.endsWith("_bytes") ? sizeText(value) : key.endsWith("_micros") ? timeText(value) : countText(value);
}

function visibleOps(parent, depth, rows) {
  const order = opTable.descending ? d3.descending : d3.ascending;
  const keyed = (opChildren.get(parent) ?? []).map((op) => [figureOf(op, opTable.key), op]).sort((a, b) => order(a[0], b[0]));
  for (const [, op] of keyed) {
    rows.push({ op, depth });
    if (!opTable.closed.has(op.path)) visibleOps(op.path, depth + 1, rows);
  }
  return rows;
}

function fillRows(body, rows) {
  const row = body.html("").selectAll("tr").data(rows).join("tr").attr("data-path", ({ op }) => op.path);
  const name = row.append("td").attr("title", ({ op }) => op.path).style("padding-left", ({ depth }) => `${0.5 + 1.2 * depth}rem`);

  name.filter(({ op }) => !opChildren.has(op.path)).text(({ op }) => op.name);
  name.filter(({ op }) => opChildren.has(op.path)).append("button").text(({ op }) => op.name)
    .attr("aria-expanded", ({ op }) => !opTable.closed.has(op.path))
    .on("click", ({ op }, index) => {
      if (!opTable.closed.delete(op.path)) opTable.closed.add(op.path);
      drawOps();
      body.selectAll("button").nodes()[index].focus();
    });
  for (const [key] of OP_COLUMNS.slice(1))
    row.append("td").attr("data-key", key).attr("data-value", ({ op }) => figureOf(op, key)).text(({ op }) => cellText(key, figureOf(op, key)));
}

function drawOps() {
  const rows = visibleOps(null, 0, []);
  const unlisted = data.opCount - view.ops.length;

  d3.selectAll("#ops th").attr("aria-sort", ([key]) => (key === opTable.key ? (opTable.descending ? "descending" : "ascending") : null));
  fillRows(d3.select("#ops tbody"), rows.slice(0, opTable.shown));
  fillRows(d3.select("#ops tfoot"), [{ op: { name: unlisted ? `Total, with ${countText(unlisted)} ops not listed` : "Total", ...view.totals }, depth: 0 }]);
  d3.select("#ops .more").property("hidden", rows.length <= opTable.shown).text(`Show more of ${countText(rows.length)} ops`);
}

function showOps() {
  const paths = new Set(view.ops.map((op) => op.path));
  for (const op of view.ops) {
    const parent = paths.has(op.parent) ? op.parent : null;
    if (!opChildren.has(parent)) opChildren.set(parent, []);
    opChildren.get(parent).push(op);
  }
  d3.select("#ops thead").append("tr").selectAll("th").data(OP_COLUMNS).join("th").append("button")
    .attr("data-key", ([key]) => key).text((column) => column[1])
    .on("click", ([key]) => {
      opTable.descending = key === opTable.key ? !opTable.descending : key !== "name";
      opTable.key = key;
      drawOps();
    });
  d3.select("#inclusive").on("change", drawOps);
  d3.select("#ops .more").on("click", () => { opTable.shown *= 3; drawOps(); });
  drawOps();
}

showOps();
