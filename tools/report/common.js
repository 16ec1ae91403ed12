"use strict";
/* exported data, view, sizeText, timeText, countText */

const data = JSON.parse(document.getElementById("data").textContent);
const view = data.view;

/**
 * @param {number} value
 * @param {number} base
 * @param {string[]} units
 * @returns {string}
 */
function scaledText(value, base, units) {
  let unit = 0;
  for (; Math.abs(value) >= base - 0.5 && unit < units.length - 1; unit++) value /= base;
  const digits = unit === 0 || Math.abs(value) >= 99.95 ? 0 : Math.abs(value) >= 9.995 ? 1 : 2;
  return `${value.toFixed(digits)} ${units[unit]}`;
}

/** @type {(bytes: number) => string} */
const sizeText = (bytes) => scaledText(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
/** @type {(micros: number) => string} */
const timeText = (micros) => scaledText(micros, 1000, ["µs", "ms", "s"]);
/** @type {(count: number) => string} */
const countText = (count) => count.toLocaleString("en");

document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
d3.select("#theme").on("click", () => document.documentElement.classList.toggle("dark"));
