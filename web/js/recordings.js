// The answers that were made ahead of time. Only a key that the index lists is ever fetched, so no server
// learns anything of a text of the user's own.
import { textAt } from "./files.js";

/** @type {Map<string, Promise<Record<string, unknown>>>} */
const files = new Map();

/**
 * A file that cannot be had is as good as an empty one, since the engine can answer instead.
 * @param {URL} url
 * @returns {Promise<Record<string, unknown>>}
 */
function objectAt(url) {
  const read = () => textAt(url).then(JSON.parse);
  const file = files.get(url.href) ?? read().catch(() => ({}));
  files.set(url.href, file);
  return file;
}

/** The name of the file that has each key of a built-in example or lesson. */
export const loadIndex = () => objectAt(new URL("recorded/index.json", import.meta.url));

/** @type {Set<Promise<Record<string, unknown>>>} */
const offered = new Set();

/**
 * Takes the file that an element's `recording` attribute names.
 * @param {URL} url
 */
export const offerRecording = (url) => void offered.add(objectAt(url));

/**
 * @param {string | undefined} key
 * @returns {Promise<Uint8Array[] | undefined>} Its messages.
 */
export async function recordedAnswer(key) {
  if (!key) return;
  const name = (await loadIndex())[key];
  for (const file of name ? [objectAt(new URL(`recorded/${name}.json`, import.meta.url))] : offered) {
    const messages = (await file)?.[key];
    if (Array.isArray(messages)) return messages.map((text) => Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)));
  }
}
