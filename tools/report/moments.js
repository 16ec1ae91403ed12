// The moments of a process that were kept, and who held memory at each.
import { PLACEMENTS, countText, timeText } from "./text.js";

/** @type {WeakMap<Moment, Held>} */
const heldByMoment = new WeakMap();

/** @type {(detail: Detail, moment: Moment) => Held} */
export function heldAt(detail, moment) {
  if (!heldByMoment.has(moment)) {
    let held = { bytes: new Float64Array(detail.sites.length), allocs: new Float64Array(detail.sites.length) };

    for (const each of detail.moments ?? []) {
      held = { bytes: held.bytes.slice(), allocs: held.allocs.slice() };
      for (let i = 0; i < each.changes.length; i += 3) {
        held.bytes[each.changes[i]] += each.changes[i + 1];
        held.allocs[each.changes[i]] += each.changes[i + 2];
      }
      heldByMoment.set(each, held);
    }
  }
  return /** @type {Held} */ (heldByMoment.get(moment));
}

/**
 * In order of time. A peak is known only for its own placement.
 * @type {(detail: Detail, placement: Placement) => Moment[]}
 */
export function momentsOf(detail, placement) {
  return (detail.moments ?? []).filter((moment) => moment.kind !== "peak" || moment.number === placement).sort((a, b) => a.from - b.from || a.to - b.to);
}

/** @type {(moments: Moment[], micros: number) => Moment} */
export function nearestMoment(moments, micros) {
  return moments[d3.scan(moments.map((moment) => Math.max(moment.from - micros, micros - moment.to, 0)))];
}

/**
 * As `memprof view --at` takes it, but for the peak and the end.
 * @type {(moment: Moment) => string}
 */
export function whenOf(moment) {
  if (moment.kind === "step") return `step:${moment.number}`;
  return moment.kind === "peak" || moment.kind === "end" ? moment.kind : `${(moment.from + moment.to) / 2}us`;
}

/** @type {(moments: Moment[], when: string) => Moment | null} */
export function findMoment(moments, when) {
  const [, number, unit] = /^([\d.]+)(us|ms|s)$/.exec(when) ?? [];
  const timed = moments.filter((moment) => moment.kind !== "step");

  if (unit && timed.length) return nearestMoment(timed, Number(number) * 1000 ** ["us", "ms", "s"].indexOf(unit));
  return moments.find((moment) => whenOf(moment) === when) ?? null;
}

/** @type {(moment: Moment) => string} */
export function momentText(moment) {
  const time = timeText(moment.to);
  const texts = {
    time: timeText(moment.from) === time ? time : `${timeText(moment.from)} to ${time}`,
    step: `the end of step ${countText(moment.number)} (${time})`,
    spike: `the spike at ${time}`,
    peak: `the ${PLACEMENTS[moment.number]} peak (${time})`,
    end: `the end (${time})`,
  };
  return texts[moment.kind];
}
