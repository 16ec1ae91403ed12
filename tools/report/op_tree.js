// The ops of a scope as a tree, with figures under the keys of `memprof view --json`.
import { FIGURE, detailOf, isWithin } from "./data.js";
import { PLACEMENTS } from "./text.js";

const OTHER_KEYS = ["cpu_micros", "accelerator_micros", "requested_bytes", "peak_bytes", "residual_bytes", "output_bytes"];

/** @type {(sums: Record<string, number>, key: string, figure: number) => void} */
function addSum(sums, key, figure) {
  if (figure) sums[key] = (sums[key] ?? 0) + figure;
}

/** @type {(sums: Record<string, number>, more: Record<string, number>) => void} */
export function addSums(sums, more) {
  for (const key in more) addSum(sums, key, more[key]);
}

const SCRATCH_KEYS = PLACEMENTS.map((name) => `${name}_scratch_bytes`);
const HELD_KEYS = PLACEMENTS.map((name) => `${name}_held_bytes`);
const FIGURE_KEYS = PLACEMENTS.map((name) => [...["temp", "output", "persistent", "at_peak", "live"].map((key) => `${name}_${key}_bytes`), "allocs"]);

/** @type {(sums: Record<string, number>, placement: Placement, figures: Figures) => void} */
function addFigures(sums, placement, figures) {
  FIGURE_KEYS[placement].forEach((key, i) => addSum(sums, key, figures[i]));
  addSum(sums, SCRATCH_KEYS[placement], figures[FIGURE.temp] - figures[FIGURE.output]);
}

/** @type {(path: string, name: string) => OpNode} */
export const newOpNode = (path, name) => ({ path, name, calls: null, self: {}, inclusive: {}, children: [] });

/** @type {(nodes: Map<string, OpNode>, root: OpNode, op: RawOp, withFigures: boolean) => void} */
function addOp(nodes, root, [path, name, parent, calls, figures, others], withFigures) {
  const node = nodes.get(path) ?? newOpNode(path, name);

  if (!nodes.has(path)) (nodes.get(parent ?? "") ?? root).children.push(node);
  nodes.set(path, node);
  if (!withFigures) return;
  node.calls = calls === null ? node.calls : calls + (node.calls ?? 0);
  figures.forEach((each, placement) => addFigures(node.self, placement, each));
  addSums(node.self, Object.fromEntries(OTHER_KEYS.map((key, i) => [key, others[i]])));
}

/**
 * Drops the ops that have nothing to show, and says whether anything is left.
 * @type {(node: OpNode) => boolean}
 */
function sumUp(node) {
  node.children = node.children.filter(sumUp);
  for (const part of [node.self, ...node.children.map((child) => child.inclusive)]) addSums(node.inclusive, part);
  return Boolean(Object.keys(node.inclusive).length || node.calls);
}

/**
 * The root is the total. A moment and a search take their figures from sites, and so have no calls or times.
 * @type {(scope: Scope) => OpNode}
 */
export function opTreeOf({ indices, chosen, at, sites }) {
  const root = newOpNode("", "Total");
  const nodes = new Map();

  for (const index of indices)
    for (const op of detailOf(index).ops) if (isWithin(op[0], chosen.op)) addOp(nodes, root, op, !at && !chosen.search);
  for (const site of at || chosen.search ? sites : []) {
    const sums = (nodes.get(site.op) ?? root).self;

    if (at) {
      addSum(sums, HELD_KEYS[site.placement], site.held);
      addSum(sums, "held_allocs", site.allocs);
    } else {
      addFigures(sums, site.placement, site.figures);
    }
  }
  sumUp(root);
  return root;
}
