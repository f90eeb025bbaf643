// Loads the viewer's WebAssembly module once, for everything on the page.
import { binaryAt } from "./files.js";
import { loadIndex } from "./recordings.js";

/**
 * What a viewer exports. See web/src/host. Only the page's has `startPage` and `exampleLinks`.
 * @typedef {object} Exports
 * @property {(options: { module_or_path: URL | Uint8Array }) => Promise<unknown>} default
 * @property {() => string[]} exampleLinks
 * @property {(report: (message: string) => void) => void} onPanic
 * @property {(root: Element, site: string, lesson: string | null, practice: string | null, isReload: boolean) => void} startPage
 * @property {new (root: Element, site: string, onStep: (step: number, steps: number) => void) => Embed} Embed
 *
 * @typedef {object} Embed
 * @property {(panels: string | null, readonly: boolean) => void} dress
 * @property {(isOn: boolean) => void} showAssembly
 * @property {(lesson: string) => void} teach
 * @property {(name: string) => void} practise
 * @property {(text: string, src: string | null, fragment: string | null, step: string | null, settings: string[]) => void} show
 * @property {(step: string | null) => void} go
 * @property {() => void} close
 */

/** The folder that holds the build. */
export const site = new URL(".", import.meta.url).href;

// @ts-expect-error The build writes this file.
export const loadStyles = async () => /** @type {string} */ ((await import("./styles.js")).default);

/** @type {Promise<Exports> | undefined} */
let loading;

/** Aborts, with the reason, if the module ever stops working. */
const health = new AbortController();

/** @param {string} message */
const reportCrash = (message) => health.abort(message);

/**
 * Calls `then` if the module has stopped working, or when it does before `signal` aborts.
 * @param {(message: string) => void} then
 * @param {AbortSignal} [signal]
 */
export function onCrash(then, signal) {
  const tell = () => then(health.signal.reason);
  // A panic is reported from inside the module, which must unwind before the view is taken from it.
  if (health.signal.aborted) tell();
  else health.signal.addEventListener("abort", () => queueMicrotask(tell), { signal });
}

/**
 * Settles, with the reason, if the module ever stops working.
 * @type {Promise<string>}
 */
export const crashed = new Promise((resolve) => onCrash(resolve));

/**
 * @param {"page" | "embed"} viewer A document only ever has one of the two.
 * @returns {Promise<Exports>}
 */
export function load(viewer) {
  return (loading ??= start(`regscope-${viewer}`).catch((error) => {
    // The network may be back for the next caller.
    loading = undefined;
    throw error;
  }));
}

/**
 * @param {string} name
 * @returns {Promise<Exports>}
 */
async function start(name) {
  loadIndex();
  const source = binaryAt(new URL(`${name}_bg.wasm`, import.meta.url));
  const /** @type {Exports} */ exports = await import(`./${name}.js`);
  await exports.default({ module_or_path: source });
  exports.onPanic(reportCrash);
  // Running out of memory, or a DOM call that throws, cuts the module short with no panic.
  globalThis.addEventListener?.("error", ({ message, filename }) => {
    if (filename?.startsWith(`${site}${name}`)) reportCrash(message);
  });
  return exports;
}
