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

/**
 * The URLs that a path in a block may be relative to, since a generator moves the page that it was written in.
 * @param {Element} block
 * @returns {string[]}
 */
function homes(block) {
  // mdBook's print page has every chapter, in the sidebar's order, with a page break between two.
  const breaks = [...document.querySelectorAll('main > div[style*="break-before"]')];
  const above = breaks.filter((each) => each.compareDocumentPosition(block) & Node.DOCUMENT_POSITION_FOLLOWING);
  const chapters = /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll('.chapter a[href$=".html"]'));
  if (location.pathname.endsWith("/print.html") && chapters[above.length]) return [chapters[above.length].href];
  // MkDocs serves guide/page.md as guide/page/, and guide/index.md as guide/.
  return [document.baseURI, ...(location.pathname.endsWith("/") ? [new URL("..", document.baseURI).href] : [])];
}

/**
 * @param {string} path
 * @param {Element} block
 * @returns {Promise<string>}
 */
async function locate(path, block) {
  const urls = [...new Set(homes(block).map((home) => new URL(path, home).href))];
  for (const url of urls.slice(0, -1)) {
    const answer = await fetch(url, { method: "HEAD" }).catch(() => undefined);
    if (answer?.ok) return url;
  }
  return urls[urls.length - 1];
}

/** @param {Element} code */
async function upgrade(code) {
  const pre = /** @type {Element} */ (code.parentElement);
  const { options, mir } = read(code.textContent ?? "");
  const unknown = [...options.keys()].find((name) => !ATTRIBUTES.includes(name));
  if (unknown) {
    const textContent = `regscope has no option “${unknown}”. These are its options: ${ATTRIBUTES.join(", ")}.`;
    return pre.before(Object.assign(document.createElement("p"), { role: "alert", textContent }));
  }
  // A lesson's name is no path.
  for (const [name, isPath] of /** @type {const} */ ([["src", /./], ["machine", /./], ["after", /./], ["lesson", /[./]/]])) {
    const path = options.get(name) ?? "";
    if (isPath.test(path) && URL.canParse(path, document.baseURI)) options.set(name, await locate(path, pre));
  }
  if (pre.closest("reg-scope")) return;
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
