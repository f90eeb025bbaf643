// The engine's thread. client.js sends it one question at a time.
import { loadEngine, serve } from "./engine.js";

/** @type {import("./engine.js").Send} */
const send = (message) => postMessage({ message }, { transfer: [message.buffer] });

addEventListener("message", async ({ data }) => postMessage({ trouble: await serve(data, send) }));
loadEngine().then(
  () => postMessage({ isReady: true }),
  () => postMessage({ isReady: false }),
);
