// What the user sees when the module cannot load, or has crashed. It cannot rely on the module.

/**
 * A copy lacks the listeners, which would call into the dead module. A box may hold only part of its text.
 * @param {HTMLTextAreaElement & { textAbove?: string, textBelow?: string }} box
 * @returns {Node}
 */
const wholeCopy = (box) => Object.assign(box.cloneNode(), { value: [box.textAbove, box.value, box.textBelow].join("") });

/**
 * Replaces the view in `root`, and keeps whatever the user had typed there.
 * @param {Element} root
 * @param {string} what A sentence.
 * @param {string} detail
 */
export function showFailure(root, what, detail) {
  const boxes = [...root.querySelectorAll("textarea")].filter((box) => !box.readOnly);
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
