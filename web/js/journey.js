// Moves a label from one part of a view to another, unless the reader has asked for less motion.

/**
 * @param {HTMLElement} view
 * @param {string} from A selector, as is `to`.
 * @param {string} to
 * @param {string} label
 * @returns {() => void} Cuts the journey short.
 */
export function travel(view, from, to, label) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return () => {};
  /** @type {Animation | undefined} */
  let motion;
  // The panes may not have drawn this step yet.
  const frame = requestAnimationFrame(() => {
    const origin = view.getBoundingClientRect();
    const ends = [from, to].flatMap((selector) => view.querySelector(selector)?.getBoundingClientRect() ?? []);
    const chip = view.querySelector(".traveller");
    if (ends.length < 2 || !chip) return;
    const [start, end] = ends.map(({ x, y, width, height }) => `${x + width / 2 - origin.x}px ${y + height / 2 - origin.y}px`);
    chip.setAttribute("data-label", label);
    const frames = { translate: [start, start, end, end], opacity: [0, 1, 1, 0], offset: [0, 0.15, 0.8, 1] };
    motion = chip.animate(frames, { duration: 950, easing: "ease-in-out" });
  });
  return () => {
    cancelAnimationFrame(frame);
    motion?.cancel();
  };
}
