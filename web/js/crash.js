// What the user sees when the module cannot load, or has crashed. It cannot rely on the module.
import { textOf } from "./text-box.js";

/**
 * The editor would call into the dead module, so its text moves to a plain box.
 * @param {Element} editor
 * @returns {Node}
 */
const wholeCopy = (editor) => Object.assign(document.createElement("textarea"), { ariaLabel: "Your text", value: textOf.get(editor)?.() });

/**
 * Replaces the view in `root`, and keeps whatever the user had typed there.
 * @param {Element} root
 * @param {string} what A sentence.
 * @param {string} detail
 */
export function showFailure(root, what, detail) {
  const boxes = [...root.querySelectorAll(".editor")];
  const alert = Object.assign(document.createElement("div"), { className: "crash", role: "alert" });
  const advice = boxes.length ? "Your text is below: copy it, then reload." : "Reload to try again.";
  alert.append(
    Object.assign(document.createElement("p"), { textContent: `${what} ${advice}` }),
    Object.assign(document.createElement("pre"), { textContent: detail }),
    ...boxes.map(wholeCopy),
  );
  root.replaceWith(alert);
}

export const CRASHED = "regscope has crashed. That is its own bug, not a fault in the input.";
export const NOT_LOADED = "regscope could not load.";
