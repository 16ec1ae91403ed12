// The data that tools/render/page*.c writes into the page. Sizes are bytes, and times microseconds.
declare const d3: any;

/** 0 is the host, and 1 the accelerator. */
type Placement = number;
/** Temp, output, persistent, at the peak, live at the end, and allocations. In a diff, their changes. */
type Figures = number[];
/** Path, name, parent's path, executions, figures by placement, then host time, device time and TensorFlow's four sums. */
type RawOp = [string, string, string | null, number | null, Figures[], number[]];
/** The op's path, the node of its stack or -1, its placement, figures and leaked bytes. */
type RawSite = [string, number, Placement, Figures, number];

interface Frame {
  name: string;
  file: string;
  line: number;
  module: string;
  kind: string; // user and python are interpreted; native, stripped and plumbing are not
}

interface Moment {
  kind: "time" | "step" | "spike" | "peak" | "end";
  number: number; // of a step; else the placement of a spike or peak
  from: number;
  to: number;
  level: number[];
  leftOut: number; // no site that it lacks held more
  changes: number[]; // a site, and its change in bytes and in allocations since the moment before in the list
}

interface Held {
  bytes: Float64Array;
  allocs: Float64Array;
}

interface Lifetime {
  op: string;
  name: string;
  bytes: number;
  born: number;
  firstUse: number;
  lastUse: number;
  died: number;
  used: boolean;
  unseen: boolean;
}

interface Detail {
  ops: RawOp[];
  sites: RawSite[];
  parents: number[]; // of each node of the stacks, or -1
  frames: number[];
  foldedOps: number;
  foldedSites: number;
  // A trace, a diff, and a process for which there was little room lack the rest. What is `any` is as in `memprof view --json`.
  moments?: Moment[];
  lifetimes?: Lifetime[];
  lifetimesDropped?: number;
  residentAdvice?: string | null;
  timeline?: any;
  steps?: any;
  training?: any;
  kernels?: any[];
}

interface Process {
  label: string;
  command: string;
  isRun: boolean;
  isRank: boolean;
  ending: string;
  endedWell: boolean;
  hostRecorded: boolean;
  start: number;
  wall: number;
  peak: number[];
  resident: any;
  detail: Detail | null; // null if there was no room
}

interface Finding {
  kind: string;
  message: string;
  advice: string | null;
  process: string;
  op: string;
  placement: Placement;
  stacks: { label: string; frames: number[] }[];
  series?: number[];
  seriesIsBytes?: boolean;
}

interface Data {
  title: string;
  main: string;
  sampled?: boolean;
  oldPeak?: number[]; // only a diff has it
  notes: string[];
  devices: any[];
  processes: Process[];
  findings: Finding[];
  findingCount: number;
  unchecked: string[];
  texts: string[];
  frames: number[][];
  sources: Record<string, Record<string, string>> | null;
}

/** What the fragment of the URL says. A value that is not chosen is empty. */
type Chosen = Record<"process" | "placement" | "at" | "since" | "op" | "search" | "measure" | "zoom" | "frames" | "window", string>;

/** A site that the selection lets through. `held` and `allocs` are at the chosen moment, or the change since the other. */
interface Site {
  process: number;
  index: number;
  op: string;
  node: number;
  placement: Placement;
  figures: Figures;
  leaked: number;
  held: number;
  allocs: number;
}

/** The selection, with its defaults filled in and all that follows from it. */
interface Scope {
  chosen: Chosen;
  width: number; // of a panel, in pixels
  indices: number[]; // of the processes
  process: Process | null; // null for all of them
  placement: Placement;
  at: Moment | null;
  since: Moment | null;
  sites: Site[];
}

interface OpNode {
  path: string;
  name: string;
  calls: number | null;
  self: Record<string, number>;
  inclusive: Record<string, number>;
  children: OpNode[];
}

interface Flame {
  name: string;
  gain: number;
  loss: number;
  matches: boolean;
  heaviest: Site | null;
  node: number; // the innermost node of that site's stack that it stands for, or -1
  children: Flame[];
}
