// What RSS, and a training run's peak, are made of.
import { detailOf, isDiff } from "./data.js";
import { element, fill, find, swatch } from "./dom.js";
import { PLACEMENTS, sizeText, timeText } from "./text.js";

const RESIDENT_PARTS = {
  heap_live: "live heap", heap_free: "free heap", mapped: "mapped", shared: "shared", file: "files", stack: "stacks", driver: "drivers",
  profiler: "memprof", unexplained: "unexplained",
};
const TRAINING_PARTS = { weights: "weights", gradients: "gradients", optimizer: "optimizer state", activations: "activations", other: "the rest" };

/** @type {(title: string, names: Record<string, string>, figures: Record<string, number>, whole: number) => HTMLElement} */
function partsBar(title, names, figures, whole) {
  const parts = Object.entries(names).map(([key, name], place) => (
    { key, name, bytes: figures[`${key}_bytes`], colour: `var(${["profiler", "other"].includes(key) ? "--other" : `--layer-${Math.min(place, 7)}`})` }));
  const sum = d3.sum(parts, (/** @type {{bytes: number}} */ part) => part.bytes);

  return element("div", { class: "parts" }, element("h3", {}, `${title}: ${sizeText(sum)}`),
    element("div", { class: "strip" }, ...parts.map((part) => element("i", {
      style: `width: ${100 * part.bytes / whole}%; background: ${part.colour}`, title: part.name, "data-key": `${part.key}_bytes`, "data-bytes": part.bytes,
    }))),
    element("div", { class: "legend" }, ...parts.filter((part) => part.bytes > sum / 200).map((part) => (
      element("span", {}, swatch(part.colour), `${part.name} ${sizeText(part.bytes)}`)))));
}

/** @type {(scope: Scope) => void} */
export function drawParts({ process, indices }) {
  const { training, residentAdvice } = detailOf(indices[0]);
  const { at_peak: peak, at_exit: end } = process?.resident ?? {};
  const bars = [
    ...PLACEMENTS.map((name) => training?.[name] && partsBar(`The ${name} peak`, TRAINING_PARTS, training[name], d3.sum(Object.values(training[name])))),
    peak && partsBar(`RSS at its highest (${timeText(peak.micros)})`, RESIDENT_PARTS, peak, peak.rss_bytes),
    end && end.micros !== peak.micros && partsBar("RSS at the end", RESIDENT_PARTS, end, peak.rss_bytes),
  ].filter(Boolean);

  fill(find("#parts"), element("h2", {}, "What it is made of"), residentAdvice && element("p", { class: "warn" }, residentAdvice), ...bars)
    .hidden = !process || !bars.length || isDiff;
}
