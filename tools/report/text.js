// Figures as text, as the terminal views write them.

/** @type {(value: number, base: number, units: string[]) => string} */
function scaledText(value, base, units) {
  let unit = 0;
  for (; Math.abs(value) >= base - 0.5 && unit < units.length - 1; unit++) value /= base;
  const digits = unit === 0 || Math.abs(value) >= 99.95 ? 0 : Math.abs(value) >= 9.995 ? 1 : 2;
  return `${value.toFixed(digits)} ${units[unit]}`;
}

export const PLACEMENTS = ["host", "accelerator"];

/** @type {(bytes: number) => string} */
export const sizeText = (bytes) => scaledText(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
/** @type {(micros: number) => string} */
export const timeText = (micros) => scaledText(micros, 1000, ["µs", "ms", "s"]);
/** @type {(count: number) => string} */
export const countText = (count) => count.toLocaleString("en");
/** @type {(value: number, text: (value: number) => string) => string} */
export const signedText = (value, text) => `${value > 0 ? "+" : ""}${text(value)}`;
/** @type {(count: number, noun: string) => string} */
export const countedText = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
/** @type {(frame: Frame) => string} */
export const placeText = (frame) => (frame.file ? `${frame.file}:${frame.line}` : frame.kind === "stripped" ? "" : frame.module);
