// Keeps the keys working when the control that has the focus goes away.

/**
 * Gives the focus to the view in `root` whenever its holder is removed or disabled.
 * @param {HTMLElement} root
 * @param {AbortSignal} [signal]
 */
export function keepFocus(root, signal) {
  /** @type {HTMLElement | undefined} */
  let holder;
  /** @param {HTMLElement} element */
  const isGone = (element) => !element.isConnected || element.matches(":disabled");
  const rescue = () => {
    if (!holder || !isGone(holder)) return;
    const isAdrift = document.activeElement === document.body || holder.matches(":focus");
    holder = undefined;
    const view = /** @type {HTMLElement | null} */ (root.querySelector(".regscope"));
    if (isAdrift) view?.focus({ preventScroll: true });
  };
  root.addEventListener("focusin", ({ target }) => (holder = /** @type {HTMLElement} */ (target)), { signal });
  // Some browsers also report a removal as a loss of focus, before it has happened.
  const left = () => {
    if (holder && !isGone(holder) && !holder.matches(":focus")) holder = undefined;
  };
  root.addEventListener("focusout", () => setTimeout(left), { signal });
  const changes = new MutationObserver(rescue);
  changes.observe(root, { childList: true, subtree: true, attributeFilter: ["disabled"] });
  signal?.addEventListener("abort", () => changes.disconnect());
}
