// Follows the host page's theme. Sites mark theirs in many ways, but all set the colour of text.

/** @type {Set<() => void>} */
const followers = new Set();

/** @type {OffscreenCanvasRenderingContext2D | null | undefined} */
let canvas;

/**
 * @param {Element} element
 * @returns {"light" | "dark"}
 */
export function themeAround(element) {
  // Painting turns any CSS colour into red, green and blue.
  canvas ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!canvas) return "light";
  canvas.clearRect(0, 0, 1, 1);
  canvas.fillStyle = getComputedStyle(element).color;
  canvas.fillRect(0, 0, 1, 1);
  const [red, green, blue] = canvas.getImageData(0, 0, 1, 1).data;
  return red + green + blue > 3 * 128 ? "dark" : "light";
}

/** @type {MutationObserver | undefined} */
let observer;

const notify = () => followers.forEach((follower) => follower());

/**
 * Calls `follower` whenever the theme around `element` may have changed, until `signal` aborts.
 * @param {Element} element
 * @param {() => void} follower
 * @param {AbortSignal} signal
 */
export function followTheme(element, follower, signal) {
  if (!observer) {
    observer = new MutationObserver(notify);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", notify);
    // Some sites fade from one theme to the other, or load the new one's style sheet first.
    document.addEventListener("transitionend", ({ propertyName }) => propertyName === "color" && notify());
    document.addEventListener("load", notify, true);
  }
  for (let node = element.parentElement; node; node = node.parentElement) observer.observe(node, { attributes: true });
  // The walk above stops short of these two if the element is in a shadow root.
  for (const node of [document.documentElement, document.body]) observer.observe(node, { attributes: true });
  followers.add(follower);
  signal.addEventListener("abort", () => followers.delete(follower));
}
