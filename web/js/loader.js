// Loads the WebAssembly module once, for everything on the page.

/**
 * What the module exports. See web/src/host.
 * @typedef {object} Exports
 * @property {(options: { module_or_path: URL | Uint8Array }) => Promise<unknown>} default
 * @property {() => string} styles
 * @property {(name: string, text: string) => void} supplyMachine
 * @property {(report: (message: string) => void) => void} onPanic
 * @property {(root: Element, site: string, lesson: string | null, isReload: boolean) => void} startPage
 * @property {new (root: Element, site: string, onStep: (step: number, steps: number) => void) => Embed} Embed
 * @property {new (text: string, settings: string[]) => Job} Job
 *
 * @typedef {object} Embed
 * @property {(panels: string | null, readonly: boolean) => void} dress
 * @property {(lesson: string) => void} teach
 * @property {(text: string, src: string | null, fragment: string | null, step: string | null, settings: string[]) => void} show
 * @property {(step: string | null) => void} go
 * @property {() => void} close
 *
 * @typedef {object} Job
 * @property {() => string | undefined} missingMachine
 * @property {() => import("./regscope.d.ts").RunResult} run
 * @property {() => import("./regscope.d.ts").TraceResult} trace
 * @property {(after?: string) => import("./regscope.d.ts").CheckResult} check
 */

/** The folder that holds the build. */
export const site = new URL(".", import.meta.url).href;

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

/** @returns {Promise<Exports>} */
export function load() {
  return (loading ??= start().catch((error) => {
    // The network may be back for the next caller.
    loading = undefined;
    throw error;
  }));
}

/** @type {Map<string, Promise<void>>} */
const machines = new Map();

/**
 * Gives the module one of the site's machine descriptions.
 * @param {string} name
 * @returns {Promise<void>}
 */
export function loadMachine(name) {
  const supply = async () => (await load()).supplyMachine(name, await textAt(new URL(`machines/${name}.json`, site)));
  const supplied = machines.get(name) ?? supply();
  machines.set(name, supplied);
  supplied.catch(() => machines.delete(name));
  return supplied;
}

/**
 * @param {URL} url
 * @returns {Promise<string>}
 */
async function textAt(url) {
  if (url.protocol === "file:") return process.getBuiltinModule("node:fs").readFileSync(url, "utf8");
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} could not be loaded: its server answered ${response.status}`);
  return response.text();
}

/** @returns {Promise<Exports>} */
async function start() {
  const binary = new URL("regscope-web_bg.wasm", import.meta.url);
  // Node cannot fetch a file.
  const source = binary.protocol === "file:" ? process.getBuiltinModule("node:fs").readFileSync(binary) : binary;
  // @ts-expect-error The build writes this file.
  const /** @type {Exports} */ exports = await import("./regscope-web.js");
  await exports.default({ module_or_path: source });
  exports.onPanic(reportCrash);
  // Running out of memory, or a DOM call that throws, cuts the module short with no panic.
  globalThis.addEventListener?.("error", ({ message, filename }) => {
    if (filename?.startsWith(`${site}regscope-web`)) reportCrash(message);
  });
  return exports;
}
