// The one selection that every panel follows. It lives in the URL's fragment, so Back and a copied link work.

/** @type {Chosen} */
const NOTHING = { process: "", placement: "", at: "", since: "", op: "", search: "", measure: "", zoom: "", frames: "", window: "" };

/** @returns {Chosen} */
export function readSelection() {
  return { ...NOTHING, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

/**
 * With `replace`, as for each letter of a search, Back skips it.
 * @type {(changes: Partial<Chosen>, replace?: boolean) => void}
 */
export function select(changes, replace = false) {
  const fragment = new URLSearchParams(Object.entries({ ...readSelection(), ...changes }).filter((entry) => entry[1]));
  history[replace ? "replaceState" : "pushState"](null, "", `#${fragment}`);
  dispatchEvent(new Event("hashchange"));
}

/**
 * Moments, ops and stacks mean nothing in another process.
 * @type {(process: string, changes?: Partial<Chosen>) => void}
 */
export function selectProcess(process, changes = {}) {
  select({ ...NOTHING, search: readSelection().search, frames: readSelection().frames, process, ...changes });
}
