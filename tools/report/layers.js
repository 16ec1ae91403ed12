// What the timeline stacks: the largest ops of a scope, at each moment that was kept.
import { detailOf } from "./data.js";
import { heldAt, momentsOf } from "./moments.js";

const NAMED_LAYERS = 7;
export const OTHER_OPS = "other ops";
export const SMALL_HOLDERS = "small holders, not kept";

/** @typedef {{moment: Moment, bytes: Map<string, number>}} Column */

/**
 * The path of the op just under `parent` that holds `path`.
 * @type {(parents: Map<string, string | null>, path: string, parent: string) => string}
 */
function branchOf(parents, path, parent) {
  const above = parents.get(path);
  return !above || above === parent || path === parent ? path : branchOf(parents, above, parent);
}

/**
 * Some moments have every site and some only the largest. So that layers do not jump between the two, all are cut alike.
 * @type {(scope: Scope) => Column[]}
 */
function columnsOf({ indices, placement, sites, chosen }) {
  const detail = detailOf(indices[0]);
  const parents = new Map(detail.ops.map((op) => [op[0], op[2]]));
  const placed = sites.filter((site) => site.placement === placement).map((site) => ({ site, branch: branchOf(parents, site.op, chosen.op) }));
  let cut = 0;

  return momentsOf(detail, placement).map((moment) => {
    const held = heldAt(detail, moment).bytes;
    const bytes = new Map();

    cut = moment.kind === "time" ? moment.leftOut : cut;
    for (const { site, branch } of placed)
      if (held[site.index] > cut && !(cut && site.node < 0 && site.op !== "(cached)")) bytes.set(branch, (bytes.get(branch) ?? 0) + held[site.index]);
    if (!chosen.op && !chosen.search) bytes.set(SMALL_HOLDERS, Math.max(moment.level[placement] - d3.sum([...bytes.values()]), 0));
    return { moment, bytes };
  });
}

/** @typedef {{names: string[], columns: Column[]}} StackedOps */

/** @type {(scope: Scope) => StackedOps} */
function stackUp(scope) {
  const columns = columnsOf(scope);
  const most = new Map();

  for (const { bytes } of columns) bytes.forEach((held, name) => most.set(name, Math.max(most.get(name) ?? 0, held)));

  const ops = [...most.keys()].filter((name) => name !== SMALL_HOLDERS).sort((a, b) => most.get(b) - most.get(a));
  const others = ops.slice(NAMED_LAYERS);
  // A layer that swings would shake all that lie on it.
  const swing = (/** @type {string} */ name) => d3.sum(columns.slice(1).map(({ bytes }, i) => Math.abs((bytes.get(name) ?? 0) - (columns[i].bytes.get(name) ?? 0))));
  const named = ops.slice(0, NAMED_LAYERS).sort((a, b) => swing(a) - swing(b));
  const names = [...named, ...(others.length ? [OTHER_OPS] : []), ...(most.get(SMALL_HOLDERS) ? [SMALL_HOLDERS] : [])];

  if (others.length) for (const { bytes } of columns) bytes.set(OTHER_OPS, d3.sum(others, (/** @type {string} */ name) => bytes.get(name)));
  return { names, columns };
}

/** @type {{key: string, layers: StackedOps} | undefined} */
let latest;

/**
 * They take a pass over every site at every moment, and do not depend on which moment is chosen.
 * @type {(scope: Scope) => StackedOps}
 */
export function layersOf(scope) {
  const key = JSON.stringify([scope.indices, scope.placement, scope.chosen.op, scope.chosen.search]);

  if (latest?.key !== key) latest = { key, layers: stackUp(scope) };
  return latest.layers;
}
