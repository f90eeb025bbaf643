// Starts index.html: the full page or, with `?embed`, the inside of an iframe.
import { CRASHED, NOT_LOADED, showFailure } from "./crash.js";
import { keepFocus } from "./focus.js";
import { crashed, load, loadStyles, site } from "./loader.js";

const query = new URLSearchParams(location.search);
const root = /** @type {HTMLElement} */ (document.getElementById("regscope"));

/** The query's other parameters are the element's attributes. */
async function embed() {
  const { ATTRIBUTES, defineElement } = await import("./element.js");
  defineElement();
  const element = document.createElement("reg-scope");
  for (const [name, value] of query) if (ATTRIBUTES.includes(name)) element.setAttribute(name, value);
  if (location.hash) element.setAttribute("link", location.hash);
  root.replaceWith(element);
}

async function page() {
  const [exports, styles] = await Promise.all([load("page"), loadStyles()]);
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(styles);
  document.adoptedStyleSheets = [sheet];
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  exports.startPage(root, site, query.get("lesson"), query.get("practice"), visit?.type === "reload");
  keepFocus(root);
  showFailure(root, CRASHED, await crashed);
}

(query.has("embed") ? embed() : page()).catch((error) => showFailure(root, NOT_LOADED, String(error)));
