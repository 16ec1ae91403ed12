// Draws every panel from the selection, whenever that changes.
import { drawDevices } from "./devices.js";
import { find, hideTooltip, keepingFocus } from "./dom.js";
import { drawFindings } from "./findings.js";
import { drawFlames } from "./flames.js";
import { drawHeader } from "./header.js";
import { drawLifetimes } from "./lifetimes.js";
import { drawOps } from "./ops.js";
import { drawParts } from "./parts.js";
import { drawPools } from "./pools.js";
import { drawProcesses } from "./processes.js";
import { scopeOf } from "./scope.js";
import { readSelection } from "./selection.js";
import { drawTimeline } from "./timeline.js";

const PANELS = [drawHeader, drawProcesses, drawFindings, drawTimeline, drawParts, drawOps, drawFlames, drawPools, drawLifetimes, drawDevices];
/** @type {Scope | undefined} */
let drawn;

/** @type {(a: Scope, b: Scope) => boolean} */
function differsOnlyInFlames(a, b) {
  const changed = Object.entries(a.chosen).filter(([key, value]) => value !== b.chosen[/** @type {keyof Chosen} */ (key)]);

  return a.width === b.width && changed.length > 0 && changed.every(([key]) => ["measure", "zoom", "frames"].includes(key));
}

function drawPage() {
  // To ask for the width between two panels would lay the page out again.
  const scope = scopeOf(readSelection(), find("main").clientWidth);
  const panels = drawn && differsOnlyInFlames(scope, drawn) ? [drawFlames] : PANELS;

  hideTooltip();
  drawn = scope;
  keepingFocus(() => panels.forEach((draw) => draw(scope)));
}

document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
find("#theme").onclick = () => document.documentElement.classList.toggle("dark");
addEventListener("hashchange", drawPage);
addEventListener("resize", () => find("main").clientWidth !== drawn?.width && drawPage());
drawPage();
