// `run`, `trace` and `check`. regscope.d.ts describes them.

/**
 * An option's value as the element's attribute would have it.
 * @param {unknown} value
 * @returns {string}
 */
function words(value) {
  if (Array.isArray(value)) return value.join(" ");
  if (typeof value !== "object" || !value) return String(value);
  return Object.entries(value)
    .map((pair) => pair.join("="))
    .join(";");
}

/**
 * @param {string} mir
 * @param {import("./regscope.d.ts").Options} options
 * @returns {Promise<import("./engine.js").Job>}
 */
async function job(mir, options) {
  if (typeof mir !== "string") throw new TypeError("the MIR must be a string");
  const settings = Object.entries(options ?? {})
    .filter(([, value]) => value != null)
    .flatMap(([name, value]) => [name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`), words(value)]);
  const engine = await (await import("./engine.js")).loadEngine();
  const made = new engine.exports.Job(mir, settings);
  for (let name; (name = made.missingMachine()); ) await engine.supply(name);
  return made;
}

/** @type {typeof import("./regscope.d.ts").run} */
export const run = async (mir, options = {}) => (await job(mir, options)).run();

/** @type {typeof import("./regscope.d.ts").trace} */
export const trace = async (mir, options = {}) => (await job(mir, options)).trace();

/** @type {typeof import("./regscope.d.ts").check} */
export async function check(before, after, options = {}) {
  if (typeof (after ?? "") !== "string") throw new TypeError("`after` must be a string or null; the options come third");
  return (await job(before, options)).check(after ?? undefined);
}
