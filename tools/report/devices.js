// Devices with their queues, and the chosen process's kernels.
import { data, detailOf } from "./data.js";
import { element, fill, find, hint, plainTable } from "./dom.js";
import { countText, sizeText, timeText } from "./text.js";

const KERNELS_SHOWN = 50;

/** @type {(device: any) => (HTMLElement | 0)[]} */
function deviceParts(device) {
  const { to_device: up, from_device: down } = device.transfers;
  const queues = device.queues.map((/** @type {any} */ queue) => [
    `${queue.api} ${queue.name}`, queue.kind, countText(queue.launches),
    ...(device.busy_micros ? [timeText(queue.busy_micros), `${(100 * queue.utilisation).toFixed(1)}%`] : ["not timed", "not timed"]),
  ]);

  return [
    element("h3", {}, device.name),
    hint([device.type, ...device.apis.map((/** @type {any} */ entry) => `${entry.api} index ${entry.index}`),
      device.opened ? `peak ${sizeText(device.peak_bytes)} · ${sizeText(up.bytes)} uploaded, ${sizeText(down.bytes)} downloaded` : "not opened",
      ...(device.driver_used_bytes ? [`the driver saw up to ${sizeText(device.driver_used_bytes)} in use`] : [])].join(" · ")),
    queues.length && plainTable(["Queue", "Kind", "Launches", "Busy", "Utilisation"], queues),
  ];
}

/** @type {(scope: Scope) => {name: string, launches: number, micros: number}[]} */
function kernelsOf({ indices, chosen }) {
  const sums = new Map();

  for (const { name, launches, accelerator_micros: micros } of indices.flatMap((index) => detailOf(index).kernels ?? []))
    sums.set(name, { name, launches: launches + (sums.get(name)?.launches ?? 0), micros: micros + (sums.get(name)?.micros ?? 0) });
  return [...sums.values()].filter(({ name }) => name.toLowerCase().includes(chosen.search.toLowerCase()))
    .sort((a, b) => b.micros - a.micros || b.launches - a.launches);
}

/** @type {(scope: Scope) => void} */
export function drawDevices(scope) {
  const kernels = kernelsOf(scope);
  const rows = kernels.slice(0, KERNELS_SHOWN).map(({ name, launches, micros }) => (
    [element("span", { title: name }, name), countText(launches), micros ? element("span", { "data-value": micros }, timeText(micros)) : "not timed"]));

  fill(find("#kernels"), element("h2", {}, "Kernels"), plainTable(["Kernel", "Launches", "Device time"], rows),
    kernels.length > KERNELS_SHOWN && hint(`The first ${KERNELS_SHOWN} of ${countText(kernels.length)}. A search finds the others.`)).hidden = !kernels.length;
  fill(find("#devices"), element("h2", {}, "Devices and queues"), ...data.devices.flatMap(deviceParts)).hidden = !data.devices.length;
}
