// One stack as a list, with the source around its frames.
import { data, isInterpreted } from "./data.js";
import { element } from "./dom.js";
import { countedText, placeText } from "./text.js";

const SOURCE_AROUND = 3;

/** @type {(frame: Frame) => HTMLElement | null} */
function sourceAround(frame) {
  const lines = data.sources?.[frame.file];
  if (lines?.[frame.line] === undefined) return null;

  const numbers = d3.range(frame.line - SOURCE_AROUND, frame.line + SOURCE_AROUND + 1).filter((/** @type {number} */ number) => number in lines);
  return element("pre", { class: "source", tabindex: 0 }, ...numbers.map((/** @type {number} */ number) => (
    element(number === frame.line ? "mark" : "span", {}, `${String(number).padStart(5)}  ${lines[number]}\n`))));
}

/** @type {(frame: Frame, isOpen: boolean) => HTMLElement} */
function frameItem(frame, isOpen) {
  const words = [element("b", {}, frame.name), " ", element("span", { class: "quiet" }, placeText(frame))];
  const source = sourceAround(frame);

  return element("li", { class: isOpen && "chosen" },
    ...(source ? [element("details", { open: isOpen }, element("summary", {}, ...words), source)] : words));
}

/**
 * The user's own innermost line.
 * @type {(frames: Frame[]) => number}
 */
export function telling(frames) {
  const own = frames.findIndex((frame) => frame.kind === "user");
  return own >= 0 ? own : frames.findIndex((frame) => frame.kind === "native" && frame.file && !frame.file.startsWith("/usr/include/"));
}

/**
 * `frames` start at the innermost. In a Python stack, each long run of other people's frames is folded.
 * @type {(frames: Frame[], chosen?: number) => HTMLElement}
 */
export function stackList(frames, chosen = telling(frames)) {
  const LONGEST_RUN = 3;
  const hasPython = frames.some(isInterpreted);
  const end = frames.findIndex((frame) => frame.kind === "native" && frame.name === "main") + 1 || frames.length;
  const list = element("ol", { class: "stack" });
  /** @type {HTMLElement[]} */
  const run = [];
  const endRun = () => list.append(...(run.length <= LONGEST_RUN ? run.splice(0) : [element("li", {},
    element("details", {}, element("summary", { class: "quiet" }, countedText(run.length, "library frame")), element("ol", {}, ...run.splice(0))))]));

  frames.slice(0, Math.max(end, chosen + 1)).forEach((frame, i) => {
    if (hasPython && frame.kind !== "user" && i !== chosen) {
      run.push(frameItem(frame, false));
      return;
    }
    endRun();
    list.append(frameItem(frame, i === chosen));
  });
  endRun();
  return list;
}
