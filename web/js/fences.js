// Turns the `regscope` fenced blocks of a page that was made from Markdown into elements.
import { ATTRIBUTES } from "./element.js";
import "./regscope.js";

/** A leading `:name: value` line is an attribute. */
const OPTION = /^:([\w-]+):(.*)(?:\r?\n|$)/;

/**
 * @param {string} block
 * @returns {{ options: Map<string, string>, mir: string }}
 */
function read(block) {
  const options = new Map();
  let match;
  while ((match = OPTION.exec(block))) {
    options.set(match[1], match[2].trim());
    block = block.slice(match[0].length);
  }
  return { options, mir: block.replace(/^(\r?\n)+/, "") };
}

/** @param {Element} code */
function upgrade(code) {
  const pre = /** @type {Element} */ (code.parentElement);
  const { options, mir } = read(code.textContent ?? "");
  const unknown = [...options.keys()].find((name) => !ATTRIBUTES.includes(name));
  if (unknown) {
    const textContent = `regscope has no option “${unknown}”. These are its options: ${ATTRIBUTES.join(", ")}.`;
    return pre.before(Object.assign(document.createElement("p"), { role: "alert", textContent }));
  }
  const element = document.createElement("reg-scope");
  for (const [name, value] of options) element.setAttribute(name, value);
  code.textContent = mir;
  pre.replaceWith(element);
  element.append(pre);
}

/** Runs by itself once. A site that swaps pages without loading them calls it again. */
export function upgradeFences() {
  for (const code of document.querySelectorAll("pre > code.language-regscope, pre.regscope > code")) {
    if (!code.closest("reg-scope")) upgrade(code);
  }
}

upgradeFences();
