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

let watching = false;

/**
 * Calls `follower` whenever the theme may have changed.
 * @param {() => void} follower
 * @returns {() => void} Stops that.
 */
export function followTheme(follower) {
  if (!watching) {
    watching = true;
    const notify = () => followers.forEach((each) => each());
    const observer = new MutationObserver(notify);
    for (const node of [document.documentElement, document.body]) observer.observe(node, { attributes: true });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", notify);
    // Some sites fade from one theme to the other, or load the new one's style sheet first.
    document.addEventListener("transitionend", ({ propertyName }) => propertyName === "color" && notify());
    document.addEventListener("load", notify, true);
  }
  followers.add(follower);
  return () => followers.delete(follower);
}
