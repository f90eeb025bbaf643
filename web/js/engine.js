// Loads the engine's WebAssembly module in this thread, which may be a worker.
import { binaryAt, textAt } from "./files.js";

/**
 * What the module exports. See service/src/bindings.
 * @typedef {object} Exports
 * @property {(options: { module_or_path: URL | Uint8Array }) => Promise<unknown>} default
 * @property {(report: (message: string) => void) => void} onPanic
 * @property {(name: string, text: string) => void} supplyMachine
 * @property {(request: string, text: Uint8Array, after: Uint8Array, send: Send) => string | undefined} answer
 * @property {(fragments: string[], lesson?: string) => string} record
 * @property {new (text: string, settings: string[]) => Job} Job
 *
 * @typedef {object} Job
 * @property {() => string | undefined} missingMachine
 * @property {() => import("./regscope.d.ts").RunResult} run
 * @property {() => import("./regscope.d.ts").TraceResult} trace
 * @property {(after?: string) => import("./regscope.d.ts").CheckResult} check
 *
 * @typedef {(message: Uint8Array) => void} Send
 * @typedef {{ request: string, text: Uint8Array, after: Uint8Array }} Question
 * @typedef {{ exports: Exports, supply: (name: string) => Promise<void>, panic: string }} Engine
 */

/** @type {Promise<Engine> | undefined} */
let loading;
let crashes = 0;

/** @returns {Promise<Engine>} */
export function loadEngine() {
  return (loading ??= start().catch((error) => {
    // The network may be back for the next caller.
    forget();
    throw error;
  }));
}

/** A browser keeps a module for good, even one that failed, so the next gets another URL. */
function forget() {
  loading = undefined;
  crashes += 1;
}

/** @returns {Promise<Engine>} */
async function start() {
  const source = binaryAt(new URL("regscope-engine_bg.wasm", import.meta.url));
  // @ts-expect-error The build writes this file.
  const /** @type {Exports} */ exports = await (crashes ? import(`./regscope-engine.js?${crashes}`) : import("./regscope-engine.js"));
  await exports.default({ module_or_path: source });
  /** @param {string} name */
  const supply = async (name) => exports.supplyMachine(name, await textAt(new URL(`machines/${name}.json`, import.meta.url)));
  const engine = { exports, supply, panic: "" };
  exports.onPanic((message) => (engine.panic = message));
  return engine;
}

/**
 * Gives each message of the answer to `send`.
 * @param {Question} question
 * @param {Send} send
 * @returns {Promise<string | undefined>} A sentence on what went wrong, if something did.
 */
export async function serve({ request, text, after }, send) {
  const engine = await loadEngine();
  for (;;) {
    let missing;
    try {
      missing = engine.exports.answer(request, text, after, send);
    } catch (error) {
      forget();
      return `regscope's engine has crashed. That is its own bug, and your text is safe. It said: ${engine.panic || error}`;
    }
    if (!missing) return;
    try {
      await engine.supply(missing);
    } catch {
      return "This target's machine description could not be loaded. Reload to try again.";
    }
  }
}
