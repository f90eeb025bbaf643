// The one script that a page or a program imports.
export { check, run, trace } from "./api.js";
import { defineElement } from "./element.js";

defineElement();
