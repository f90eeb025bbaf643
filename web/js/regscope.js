// The one script that a page or a program imports.
export { check, run, trace } from "./api.js";
import { defineElement } from "./element.js";

// Node has no elements, and a page may include the script twice.
if (globalThis.customElements && !customElements.get("reg-scope")) defineElement();
