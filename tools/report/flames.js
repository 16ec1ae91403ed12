"use strict";
/* global data, sizeText */

const FLAME_ROW = 20;
const NARROWEST_SHARE = 0.002;

/** @typedef {{name: string, kind: string, bytes: number, children: Flame[], parent?: Flame}} Flame */

/**
 * A site is [node, placement, ...weights], and a node's parent precedes it.
 * @param {number} weight
 * @returns {Flame}
 */
function flameTree(weight) {
  const { names, parents, nodeNames, sites } = data.flames;
  const root = { name: "all", kind: "all", bytes: 0, children: [] };

  ["host", "accelerator"].forEach((kind, placement) => {
    const top = { name: kind, kind, bytes: 0, children: [], parent: root };
    const sums = new Float64Array(parents.length);
    const nodes = new Map([[-1, top]]);

    for (const site of sites) if (site[1] === placement) sums[site[0]] += site[weight];
    for (let i = parents.length - 1; i >= 0; i--) {
      if (parents[i] < 0) top.bytes += sums[i];
      else sums[parents[i]] += sums[i];
    }
    sums.forEach((bytes, i) => {
      if (!bytes) return;
      nodes.set(i, { name: names[nodeNames[i]], kind, bytes, children: [], parent: nodes.get(parents[i]) });
      nodes.get(parents[i]).children.push(nodes.get(i));
    });
    root.bytes += top.bytes;
    if (top.bytes) root.children.push(top);
  });
  return root;
}

/** The path to `focus` at full width, then what is under it and wide enough to see. */
function layOutFlames(focus) {
  const boxes = [];
  const place = (node, left, depth) => {
    boxes.push({ node, left, depth, share: node.bytes / focus.bytes });
    for (const child of node.children.sort((a, b) => b.bytes - a.bytes)) {
      if (child.bytes / focus.bytes < NARROWEST_SHARE) break;
      place(child, left, depth + 1);
      left += child.bytes / focus.bytes;
    }
  };

  for (let node = focus.parent; node; node = node.parent) boxes.unshift({ node, left: 0, share: 1 });
  boxes.forEach((box, depth) => { box.depth = depth; });
  if (focus.bytes) place(focus, 0, boxes.length);
  return boxes;
}

function drawFlames(focus) {
  const wanted = d3.select("#search").property("value").toLowerCase();
  const matches = (node) => wanted !== "" && node.name.toLowerCase().includes(wanted);
  const matched = (node) => (matches(node) ? node.bytes : d3.sum(node.children, matched));
  const describe = (node) => `${node.name}: ${sizeText(node.bytes)}`;
  const boxes = layOutFlames(focus);
  const summary = !focus.bytes ? "No bytes of this kind."
    : wanted ? `${sizeText(matched(focus))} of ${sizeText(focus.bytes)} is under a match.`
      : `${describe(focus)}. Choose a function to zoom in, or one above it to go back.`;
  const readout = d3.select("#flames .readout").text(summary);

  d3.select("#flames .graph").html("").style("height", `${FLAME_ROW * (d3.max(boxes, (box) => box.depth + 1) ?? 0)}px`)
    .on("mouseleave", () => readout.text(summary))
    .selectAll("button").data(boxes).join("button")
    .attr("class", ({ node }) => node.kind).classed("match", ({ node }) => matches(node)).classed("narrow", ({ share }) => share < 0.02)
    .attr("data-bytes", ({ node }) => node.bytes).attr("aria-label", ({ node }) => describe(node))
    .text(({ node, share }) => (share < 0.02 ? "" : node.name))
    .style("left", ({ left }) => `${100 * left}%`).style("width", ({ share }) => `${100 * share}%`).style("top", ({ depth }) => `${FLAME_ROW * depth}px`)
    .on("mouseenter focus", ({ node }) => readout.text(describe(node)))
    .on("click", ({ node }) => {
      drawFlames(node);
      d3.selectAll("#flames .graph button").filter((box) => box.node === node).node().focus();
    });
  d3.select("#search").on("input", () => drawFlames(focus));
}

function showFlames() {
  drawFlames(flameTree(Number(d3.select("#weight").property("value"))));
}

d3.select("#flames").property("hidden", !data.flames.sites.length);
d3.select("#weight").on("change", showFlames);
showFlames();
