// Trunk writes the module beside this file, so it has no types to check against.
const generated = new URL("regscope-web.js", import.meta.url).href;

/** @type {{ default: () => Promise<unknown> }} */
const { default: start } = await import(generated);
await start();
