// The table of ops. The rows under an op, with its own and that of the smaller ones, add up to it.
import { isDiff } from "./data.js";
import { button, element, fill, find, hint, keepingFocus } from "./dom.js";
import { momentText } from "./moments.js";
import { addSums, newOpNode, opTreeOf } from "./op_tree.js";
import { select } from "./selection.js";
import { PLACEMENTS, countText, countedText, signedText, sizeText, timeText } from "./text.js";

/** @type {(path: string) => number} */
const rowsAtFirst = (path) => (path ? 5 : 15);

/** How the reader has arranged the table. `open` and `rows` are by path. */
const arrangement = { key: "", reversed: false, open: new Map(), rows: new Map() };

/** @typedef {{key: string, title: string}} OpColumn */
/** @typedef {{node: OpNode, depth: number, kind: "op" | "self" | "rest" | "total", isOpen?: boolean}} OpRow */
/** @typedef {{scope: Scope, columns: OpColumn[], key: string, whole: number}} OpTable */

/** @type {(node: OpNode, key: string) => boolean} */
const anyHas = (node, key) => key in node.self || (key === "calls" && Boolean(node.calls)) || node.children.some((child) => anyHas(child, key));

/** @type {(scope: Scope, root: OpNode) => OpColumn[]} */
function opColumns(scope, root) {
  const hasOutput = PLACEMENTS.some((name) => anyHas(root, `${name}_output_bytes`));
  const ofPlacement = (/** @type {string} */ name, /** @type {string} */ title) => [
    ["held", scope.since ? "change" : "held"], ...(hasOutput ? [["scratch"], ["output"]] : [["temp"]]), ["persistent"],
    ...(scope.process ? [["at_peak", "at its peak"]] : []), ["live", "live at end"],
  ].map(([key, words = key]) => [`${name}_${key}_bytes`, `${title} ${words}`]);

  return [...ofPlacement("host", "Host"), ...ofPlacement("accelerator", "Accel."),
    ["requested_bytes", "Requested"], ["peak_bytes", "Sum of peaks"], ["output_bytes", "Output"], ["allocs", "Allocs"], ["held_allocs", "Allocs"],
    ["calls", "Calls"], ["cpu_micros", "Host time"], ["accelerator_micros", "Device time"],
  ].filter(([key]) => anyHas(root, key)).map(([key, title]) => ({ key, title }));
}

/** @type {(node: OpNode, key: string) => number} */
const figureOf = (node, key) => (key === "calls" ? node.calls : node.inclusive[key]) ?? 0;

/** @type {(table: OpTable, parent: OpNode, depth: number) => OpRow[]} */
function rowsUnder(table, parent, depth) {
  const size = (/** @type {OpNode} */ node) => Math.abs(figureOf(node, table.key));
  const bulk = (/** @type {OpNode} */ node) => d3.sum(Object.entries(node.inclusive), (/** @type {any[]} */ [key, sum]) => key.endsWith("bytes") && Math.abs(sum));
  const sign = arrangement.reversed ? -1 : 1;
  const largest = [...parent.children].sort((a, b) => sign * (size(b) - size(a) || bulk(b) - bulk(a)));
  const limit = arrangement.rows.get(parent.path) ?? rowsAtFirst(parent.path);
  const others = largest.length > limit + 1 ? largest.splice(limit) : [];
  const rest = newOpNode(parent.path, `${countedText(others.length, "more op")}…`);
  /** @type {OpRow[]} */
  const rows = [];

  if (parent.path && Object.keys(parent.self).length) rows.push({ node: { ...parent, name: "(self)", calls: null, inclusive: parent.self }, depth, kind: "self" });
  for (const node of largest.sort((a, b) => sign * (figureOf(b, table.key) - figureOf(a, table.key)))) {
    const isOpen = node.children.length > 0 && (arrangement.open.get(node.path) ?? (size(node) >= table.whole / 12 || largest.length === 1));

    rows.push({ node, depth, kind: "op", isOpen }, ...(isOpen ? rowsUnder(table, node, depth + 1) : []));
  }
  for (const node of others) addSums(rest.inclusive, node.inclusive);
  return others.length ? [...rows, { node: rest, depth, kind: "rest" }] : rows;
}

/** @type {(scope: Scope, change: () => void) => () => void} */
const rearranging = (scope, change) => () => {
  change();
  keepingFocus(() => drawOps(scope));
};

/** @type {(scope: Scope, row: OpRow) => (HTMLElement | string | false)[]} */
function nameCell(scope, { node, kind, isOpen }) {
  const { path, name } = node;
  const showMore = () => arrangement.rows.set(path, 5 * (arrangement.rows.get(path) ?? rowsAtFirst(path)));

  if (kind === "rest") return [button(`rest ${path}`, name, rearranging(scope, showMore), { class: "link" })];
  if (kind !== "op") return [name];
  return [
    node.children.length > 0 && button(`open ${path}`, isOpen ? "▾" : "▸", rearranging(scope, () => arrangement.open.set(path, !isOpen)),
      { class: "twist", "aria-expanded": String(isOpen), "aria-label": `The ops under ${name}` }),
    button(`op ${path}`, name, () => select({ op: path === scope.chosen.op ? "" : path }), { class: "link", title: path }),
  ];
}

/** @type {(table: OpTable, row: OpRow) => HTMLElement} */
function opRow({ scope, columns }, row) {
  const cells = columns.map(({ key, title }) => {
    const figure = figureOf(row.node, key);
    const text = key.endsWith("_bytes") ? sizeText : key.endsWith("_micros") ? timeText : countText;
    const isChange = isDiff || scope.since;

    return element("td", { "data-key": key, "data-value": figure, "data-title": title, class: Boolean(isChange && figure) && (figure > 0 ? "gain" : "loss") },
      figure && (isChange ? signedText(figure, text) : text(figure)));
  });

  return element("tr", { class: row.kind, "data-path": row.node.path },
    element("td", { style: `padding-left: ${1.5 + Math.min(row.depth, 12)}rem` }, ...nameCell(scope, row)), ...cells);
}

/** @type {(table: OpTable, column: OpColumn) => HTMLElement} */
function opHeading({ scope, key: sortedBy }, { key, title }) {
  const sort = () => Object.assign(arrangement, { key, reversed: key === sortedBy && !arrangement.reversed });

  return element("th", { "aria-sort": key === sortedBy && (arrangement.reversed ? "ascending" : "descending") },
    button(`sort ${key}`, title, rearranging(scope, sort), { class: "link", "data-key": key }));
}

/** @type {(scope: Scope, root: OpNode) => string} */
function opsExplanation({ at, since, placement, chosen }, root) {
  if (!at)
    return isDiff ? "New minus old." : "Each op includes those under it. Temp and persistent are sums over the run; scratch and output are the parts of temp.";

  const unheld = at.level[placement] - (since?.level[placement] ?? 0) - figureOf(root, `${PLACEMENTS[placement]}_held_bytes`);
  const leftOut = Math.max(at.leftOut, since?.leftOut ?? 0);

  return (since ? `The change in what is live, from ${momentText(since)} to ${momentText(at)}.` : `What was live at ${momentText(at)}.`) +
    (leftOut && !chosen.op && !chosen.search ? ` A further ${sizeText(unheld)} is in stacks of up to ${sizeText(leftOut)} each, which were not kept.` : "");
}

/** @type {(scope: Scope) => void} */
export function drawOps(scope) {
  const root = opTreeOf(scope);
  const columns = opColumns(scope, root);
  const usual = ["held", "at_peak", "live"].map((figure) => `${PLACEMENTS[scope.placement]}_${figure}_bytes`);
  const key = [arrangement.key, ...usual, "requested_bytes"].find((each) => columns.some((column) => column.key === each)) ?? columns[0]?.key;
  /** @type {OpTable} */
  const table = { scope, columns, key, whole: d3.sum(root.children, (/** @type {OpNode} */ node) => Math.abs(figureOf(node, key))) };

  fill(find("#ops"), element("h2", {}, "Ops"), hint(opsExplanation(scope, root)),
    !columns.length ? element("p", {}, "Nothing here matches the selection.") : element("div", { class: "scroll" }, element("table", {},
      element("thead", {}, element("tr", {}, element("th", {}, "Op"), ...columns.map((column) => opHeading(table, column)))),
      element("tbody", {}, ...rowsUnder(table, root, 0).map((row) => opRow(table, row))),
      element("tfoot", {}, opRow(table, { node: root, depth: -1, kind: "total" })))));
}
