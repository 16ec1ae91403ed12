// The page's data, and the stacks in it.

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
export const isDiff = Boolean(data.oldPeak);

/** The places in a list of Figures. */
export const FIGURE = { temp: 0, output: 1, persistent: 2, atPeak: 3, live: 4, allocs: 5 };

/** @type {Frame[]} */
export const allFrames = data.frames.map(([name, file, line, module, kind]) => (
  { name: data.texts[name], file: data.texts[file], line, module: data.texts[module], kind: data.texts[kind] }));

/** @type {(index: number) => Detail} */
export const detailOf = (index) => /** @type {Detail} */ (data.processes[index].detail);

/** @type {(frame: Frame) => boolean} */
export const isInterpreted = (frame) => frame.kind === "user" || frame.kind === "python";

/** @type {(frame: Frame, lowerCase: string) => boolean} */
export const frameMatches = (frame, lowerCase) => `${frame.name} ${frame.file}:${frame.line} ${frame.module}`.toLowerCase().includes(lowerCase);

/** @type {(path: string, parent: string) => boolean} */
export const isWithin = (path, parent) => !parent || path === parent || path.startsWith(`${parent}/`);

/**
 * The nodes of a stack, the innermost first.
 * @type {(detail: Detail, node: number) => number[]}
 */
export function nodesOf(detail, node) {
  const nodes = [];
  for (; node >= 0; node = detail.parents[node]) nodes.push(node);
  return nodes;
}
