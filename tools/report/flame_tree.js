// The stacks of a scope, merged by function and weighed.
import { allFrames, detailOf, frameMatches, isInterpreted, nodesOf } from "./data.js";
import { MEASURES, measureOf } from "./scope.js";

/** Nobody could see a box that is narrower. */
const NARROWEST_SHARE = 0.003;

/** @type {(name: string) => string} */
function withoutTemplates(name) {
  const shorter = name.replace(/(\w)<[^<>]*>/g, "$1");
  return shorter === name ? name : withoutTemplates(shorter);
}

/**
 * The name of a frame's box when stacks are made readable; empty if it gets none.
 * @type {(frame: Frame, isUnderPython: boolean) => string}
 */
function readableName(frame, isUnderPython) {
  if (frame.kind === "python") return /^(?:.*-packages\/|.*python[\d.t]*\/|<frozen )([^/.>]+)/.exec(frame.file)?.[1] ?? frame.name;
  if (frame.kind === "user") return frame.name;
  if (isUnderPython || frame.kind === "plumbing" || frame.name === "_start") return "";
  return frame.kind === "stripped" ? frame.module || frame.name : withoutTemplates(frame.name);
}

/** Boxes for the stacks of some processes. Box 0 is the root, and a parent precedes its children. */
class Boxes {
  /** @param {boolean} isReadable */
  constructor(isReadable) {
    this.isReadable = isReadable;
    this.parents = [-1];
    this.names = ["all"];
    /** @type {Map<string, Map<number, number>>} by name, and then by parent */
    this.known = new Map();
    /** @type {Map<number, {ofNode: Int32Array, ofSite: number[]}>} */
    this.byProcess = new Map();
  }

  /** @type {(parent: number, name: string) => number} */
  under(parent, name) {
    const byParent = this.known.get(name) ?? new Map();

    if (!byParent.size) this.known.set(name, byParent);
    if (!byParent.has(parent)) {
      byParent.set(parent, this.parents.push(parent) - 1);
      this.names.push(name);
    }
    return byParent.get(parent);
  }

  /**
   * A run of frames in one library is one box, and so is an import. An op that is not the last function's name gets a box of its own.
   * @param {number} process
   */
  add(process) {
    const { parents, frames, sites, foldedSites } = detailOf(process);
    const ofNode = new Int32Array(parents.length);
    const underPython = new Uint8Array(parents.length);

    parents.forEach((parent, node) => {
      const frame = allFrames[frames[node]];
      const outer = parent < 0 ? 0 : ofNode[parent];
      const name = this.isReadable ? readableName(frame, Boolean(underPython[parent])) : frame.name;
      const continuesRun = this.isReadable && (frame.kind === "python" || frame.kind === "stripped") && [name, "importlib"].includes(this.names[outer]);

      underPython[node] = Number(underPython[parent] || isInterpreted(frame));
      ofNode[node] = !name || continuesRun ? outer : this.under(outer, name);
    });

    const ofSite = sites.map(([op, node]) => {
      const name = op.slice(op.lastIndexOf("/") + 1);

      if (node < 0) return this.under(foldedSites && op !== "(cached)" ? this.under(0, "(small stacks)") : 0, op);
      return this.isReadable && underPython[node] && name !== this.names[ofNode[node]] && name !== "(imports)" ? this.under(ofNode[node], name) : ofNode[node];
    });
    this.byProcess.set(process, { ofNode, ofSite });
  }

  /** @param {number} process */
  of(process) {
    if (!this.byProcess.has(process)) this.add(process);
    return /** @type {{ofNode: Int32Array, ofSite: number[]}} */ (this.byProcess.get(process));
  }
}

const READABLE_BOXES = new Boxes(true);
const ALL_BOXES = new Boxes(false);

/** @typedef {{gain: Float64Array, loss: Float64Array, heaviest: (Site | null)[]}} Weights */

/** @type {(boxes: Boxes, scope: Scope) => Weights} */
function weigh(boxes, scope) {
  const weightOf = MEASURES[measureOf(scope)];
  const count = boxes.parents.length;
  /** @type {Weights} */
  const weights = { gain: new Float64Array(count), loss: new Float64Array(count), heaviest: new Array(count).fill(null) };
  /** @type {(box: number, gain: number, loss: number, site: Site | null) => void} */
  const add = (box, gain, loss, site) => {
    const rival = weights.heaviest[box];

    weights.gain[box] += gain;
    weights.loss[box] += loss;
    if (site && (!rival || Math.abs(weightOf(site)) > Math.abs(weightOf(rival)))) weights.heaviest[box] = site;
  };

  for (const site of scope.sites)
    if (site.placement === scope.placement && weightOf(site))
      add(boxes.of(site.process).ofSite[site.index], Math.max(weightOf(site), 0), Math.max(-weightOf(site), 0), site);
  for (let box = count - 1; box > 0; box--) add(boxes.parents[box], weights.gain[box], weights.loss[box], weights.heaviest[box]);
  return weights;
}

/** @type {(boxes: Boxes, weights: Weights, box: number, search: string) => Flame} */
function flameOf(boxes, weights, box, search) {
  const heaviest = weights.heaviest[box];
  const detail = heaviest && detailOf(heaviest.process);
  const nodes = heaviest && detail ? nodesOf(detail, heaviest.node).filter((node) => boxes.of(heaviest.process).ofNode[node] === box) : [];
  const frames = detail ? nodes.map((node) => allFrames[detail.frames[node]]) : [];
  const matches = Boolean(search && box) && (boxes.names[box].toLowerCase().includes(search) || frames.some((frame) => frameMatches(frame, search)));

  return { name: boxes.names[box], gain: weights.gain[box], loss: weights.loss[box], matches, heaviest, node: box ? nodes.at(-1) ?? -1 : -1, children: [] };
}

/**
 * A zoom is "process:node", so that it outlasts a change of measure. Where that has no weight, its nearest caller stands in.
 * @type {(boxes: Boxes, weights: Weights, scope: Scope) => number}
 */
function zoomedBox(boxes, weights, { chosen, indices }) {
  const [process, node] = chosen.zoom.split(":").map(Number);
  let box = chosen.zoom && indices.includes(process) ? boxes.of(process).ofNode[node] ?? 0 : 0;

  while (box && !weights.heaviest[box]) box = boxes.parents[box];
  return box;
}

/**
 * `focus` is the box that is zoomed to, with what is wide enough under it. `path` has its callers, the root first.
 * @type {(scope: Scope) => {path: Flame[], focus: Flame}}
 */
export function flameTreeOf(scope) {
  const boxes = scope.chosen.frames === "all" ? ALL_BOXES : READABLE_BOXES;
  scope.indices.forEach((index) => boxes.of(index));

  const weights = weigh(boxes, scope);
  const zoomed = zoomedBox(boxes, weights, scope);
  const make = (/** @type {number} */ box) => flameOf(boxes, weights, box, scope.chosen.search.toLowerCase());
  const focus = make(zoomed);
  const made = new Map([[zoomed, focus]]);
  const path = [];

  for (let box = zoomed + 1; box < boxes.parents.length; box++) {
    if (weights.gain[box] + weights.loss[box] <= NARROWEST_SHARE * (focus.gain + focus.loss) || !made.has(boxes.parents[box])) continue;
    const flame = make(box);
    made.set(box, flame).get(boxes.parents[box])?.children.push(flame);
  }
  for (let box = boxes.parents[zoomed]; box >= 0; box = boxes.parents[box]) path.unshift(make(box));
  return { path, focus };
}
