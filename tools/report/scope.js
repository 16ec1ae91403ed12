// What a selection stands for: its processes, its moments and its sites.
import { FIGURE, allFrames, data, detailOf, frameMatches, isWithin } from "./data.js";
import { findMoment, heldAt, momentsOf } from "./moments.js";
import { PLACEMENTS } from "./text.js";

/** @type {(chosen: string) => number[]} */
function indicesOf(chosen) {
  const detailed = data.processes.map((_, index) => index).filter((index) => data.processes[index].detail);
  const named = detailed.find((index) => String(index) === chosen);

  return chosen === "all" ? detailed : [named ?? detailed.find((index) => data.processes[index].label === data.main) ?? detailed[0]];
}

/**
 * For each node, whether it or one of its callers matches.
 * @type {(detail: Detail, frameHits: boolean[]) => Uint8Array}
 */
function matchingNodes(detail, frameHits) {
  const hits = new Uint8Array(detail.parents.length);
  detail.parents.forEach((parent, node) => { hits[node] = Number(frameHits[detail.frames[node]] || (parent >= 0 && hits[parent])); });
  return hits;
}

/**
 * A site that one of the two moments may merely have left out would seem to have come or gone.
 * @type {(detail: Detail, at: Moment, since: Moment | null) => (site: number) => number[]}
 */
function holdingOf(detail, at, since) {
  const now = heldAt(detail, at);
  if (!since) return (site) => [now.bytes[site], now.allocs[site]];

  const then = heldAt(detail, since);
  return (site) => {
    const isFolded = detail.sites[site][1] < 0 && detail.foldedSites && detail.sites[site][0] !== "(cached)";
    const isDoubtful = (!now.bytes[site] && then.bytes[site] <= at.leftOut) || (!then.bytes[site] && now.bytes[site] <= since.leftOut) ||
      (isFolded && at.leftOut + since.leftOut);
    return isDoubtful ? [0, 0] : [now.bytes[site] - then.bytes[site], now.allocs[site] - then.allocs[site]];
  };
}

/** @type {(scope: Scope, process: number, frameHits: boolean[] | null) => Site[]} */
function sitesOf({ chosen, at, since }, process, frameHits) {
  const detail = detailOf(process);
  const hits = frameHits && matchingNodes(detail, frameHits);
  const holding = at ? holdingOf(detail, at, since) : () => [0, 0];
  const wanted = chosen.search.toLowerCase();

  return detail.sites.flatMap(([op, node, placement, figures, leaked], index) => {
    if (!isWithin(op, chosen.op) || (hits && !hits[node] && !op.toLowerCase().includes(wanted))) return [];
    const [held, allocs] = holding(index);
    return [{ process, index, op, node, placement, figures, leaked, held, allocs }];
  });
}

/** @type {(indices: number[], placement: Placement) => boolean} */
export function usesPlacement(indices, placement) {
  return indices.some((index) => detailOf(index).sites.some((site) => site[2] === placement && site[3].some(Boolean)));
}

/** @type {(chosen: Chosen, width: number) => Scope} */
export function scopeOf(chosen, width) {
  const indices = indicesOf(chosen.process);
  const process = chosen.process === "all" ? null : data.processes[indices[0]];
  const placement = PLACEMENTS.includes(chosen.placement) ? PLACEMENTS.indexOf(chosen.placement) : Number(usesPlacement(indices, 1));
  const moments = process ? momentsOf(detailOf(indices[0]), placement) : [];
  const at = findMoment(moments, chosen.at);
  const frameHits = chosen.search ? allFrames.map((frame) => frameMatches(frame, chosen.search.toLowerCase())) : null;
  /** @type {Scope} */
  const scope = { chosen, width, indices, process, placement, at, since: at && findMoment(moments, chosen.since), sites: [] };

  scope.sites = indices.flatMap((index) => sitesOf(scope, index, frameHits));
  return scope;
}

/** @type {Record<string, (site: Site) => number>} */
export const MEASURES = {
  peak: (site) => site.figures[FIGURE.atPeak],
  allocated: (site) => site.figures[FIGURE.temp] + site.figures[FIGURE.persistent],
  live: (site) => site.figures[FIGURE.live],
  leaked: (site) => site.leaked,
  held: (site) => site.held,
};

/**
 * Processes peak at different moments, so the peaks of several make no sum.
 * @type {(scope: Scope) => string}
 */
export function measureOf({ chosen, at, process }) {
  if (at) return "held";
  if (["allocated", "live", "leaked"].includes(chosen.measure)) return chosen.measure;
  return process ? "peak" : "allocated";
}
