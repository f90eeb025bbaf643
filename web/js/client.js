// Takes the views' requests to the engine: to a recording, else to a worker, else to this thread.
import { recordedAnswer } from "./recordings.js";

/**
 * @typedef {import("./engine.js").Question} Question
 * @typedef {import("./engine.js").Send} Send
 * @typedef {(news: Uint8Array | string | boolean) => void} Tell A message, or trouble, or whether the engine is loading.
 * @typedef {{ question: Question, tell: Tell, isCancelled: boolean }} Job
 * @typedef {{ serve: (question: Question, send: Send) => Promise<string | undefined>, stop?: () => void }} Runner
 */

/** Unwanted work gets this long to end by itself, which saves starting another worker. */
const GRACE_MS = 250;

/** @type {Job[]} */
const queue = [];
/** @type {Promise<Runner> | undefined} */
let starting;
/** @type {Runner | undefined} */
let runner;

/** @returns {Promise<Runner>} */
function inWorker() {
  const script = new URL("worker.js", import.meta.url);
  // A worker's script must be from the page's own origin, though it may import from any.
  const stub = () => URL.createObjectURL(new Blob([`import ${JSON.stringify(script)}`], { type: "text/javascript" }));
  const worker = new Worker(script.origin === location.origin ? script : stub(), { type: "module" });
  /** @type {(trouble?: string) => void} */
  let end = () => {};
  /** @param {string} [trouble] */
  const stop = (trouble) => {
    worker.terminate();
    starting = runner = undefined;
    end(trouble);
  };
  /** @type {Runner["serve"]} */
  const serve = (question, send) =>
    new Promise((resolve) => {
      end = resolve;
      worker.onmessage = ({ data }) => (data.message ? send(data.message) : data.trouble ? stop(data.trouble) : end());
      worker.onerror = ({ message }) => stop(`regscope's engine has stopped, and your text is safe. It said: ${message}`);
      worker.postMessage(question, [question.text.buffer, question.after.buffer]);
    });
  return new Promise((resolve, reject) => {
    const fail = () => reject(worker.terminate());
    worker.onerror = fail;
    worker.onmessage = ({ data }) => (data.isReady ? resolve({ serve, stop }) : fail());
  });
}

/** @returns {Promise<Runner>} */
async function inThisThread() {
  const { loadEngine, serve } = await import("./engine.js");
  await loadEngine();
  return {
    async serve(question, send) {
      // The page gets to draw first. And the views must not be called from inside the engine.
      await new Promise((resolve) => setTimeout(resolve, 20));
      /** @type {Uint8Array[]} */
      const messages = [];
      const trouble = await serve(question, (message) => messages.push(message));
      messages.forEach((message) => send(message));
      return trouble;
    },
  };
}

/** @returns {Promise<Runner>} */
function start() {
  return (starting ??= (async () => inWorker())()
    .catch(inThisThread)
    .then((started) => (runner = started))
    .catch((error) => {
      starting = undefined;
      throw error;
    }));
}

/** @returns {boolean} Whether this is what starts the engine. */
export function warmUp() {
  const isCold = !starting;
  start().catch(() => {});
  return isCold;
}

async function work() {
  for (; queue.length; queue.shift()) {
    const [job] = queue;
    const { question, tell } = job;
    const isCold = !runner;
    if (isCold) tell(true);
    const serve = (/** @type {Runner} */ started) => {
      if (isCold) tell(false);
      return job.isCancelled ? undefined : started.serve(question, tell);
    };
    const trouble = await start()
      .then(serve)
      .catch((error) => `regscope's engine could not be loaded: ${error}`);
    if (trouble) tell(trouble);
  }
}

/**
 * @param {string} request
 * @param {string | undefined} key What a recording would have it under.
 * @param {Uint8Array} text A view of the caller's memory, as is `after`.
 * @param {Uint8Array} after
 * @param {Tell} onMessage
 * @returns {() => void} Cancels it.
 */
export function ask(request, key, text, after, onMessage) {
  const question = { request, text: text.slice(), after: after.slice() };
  /** @type {Job} */
  const job = { question, tell: (news) => job.isCancelled || onMessage(news), isCancelled: false };
  const lookUp = recordedAnswer(key).catch(() => undefined);
  lookUp.then((recorded) => {
    if (recorded) recorded.forEach((message) => job.tell(message));
    else if (!job.isCancelled && queue.push(job) === 1) work();
  });
  return () => {
    job.isCancelled = true;
    if (queue[0] === job) setTimeout(() => queue[0] === job && runner?.stop?.(), GRACE_MS);
    else if (queue.includes(job)) queue.splice(queue.indexOf(job), 1);
  };
}
