// The <reg-scope> element. docs/embedding.md describes it.
import { CRASHED, NOT_LOADED, showFailure } from "./crash.js";
import { crashed, load, site } from "./loader.js";
import { followTheme, themeAround } from "./theme.js";

/** The command line's options, and where to start. */
const SETTINGS = [
  ...["triple", "cpu", "features", "pass", "walk", "scavenger", "exclude-scavenged", "reserve-super-regs"],
  ...["carry-fallback", "emergency-slots", "reserve", "run-line", "assume", "function", "select", "step"],
];
export const ATTRIBUTES = [...SETTINGS, "src", "lesson", "link", "panels", "readonly", "theme"];

/** @type {CSSStyleSheet | undefined} */
let sheet;

/**
 * Hosts change the root font size (mdBook makes it 10px), so an embed has sizes of its own.
 * @param {string} styles
 * @returns {string}
 */
const withoutRem = (styles) => styles.replace(/([\d.]+)rem\b/g, (_, size) => `${size * 14.5}px`);

export function defineElement() {
  class RegScope extends HTMLElement {
    static observedAttributes = ATTRIBUTES;

    #shadow = this.attachShadow({ mode: "open" });
    #root = Object.assign(document.createElement("div"), { id: "regscope" });
    /** @type {import("./loader.js").Embed | undefined} */
    #embed;
    /** Undoes what connecting did. */
    #connection = new AbortController();
    #step = 0;
    #steps = 0;

    connectedCallback() {
      const { signal } = (this.#connection = new AbortController());
      this.#shadow.replaceChildren(document.createElement("slot"));
      const inView = new IntersectionObserver(
        (entries) => {
          if (!entries.some((entry) => entry.isIntersecting)) return;
          inView.disconnect();
          this.#start(signal).catch((error) => this.#fail(NOT_LOADED, String(error)));
        },
        { rootMargin: "200px" },
      );
      inView.observe(this);
      signal.addEventListener("abort", () => inView.disconnect());
    }

    disconnectedCallback() {
      this.#connection.abort();
      const embed = this.#embed;
      this.#embed = undefined;
      // A listener of ours may be what removed the element, and the module is then still running.
      queueMicrotask(() => embed?.close());
    }

    /** @param {string} name */
    attributeChangedCallback(name) {
      if (name === "theme") this.#paint();
      else if (name === "panels" || name === "readonly") this.#dress();
      else if (name === "step") this.#embed?.go(this.getAttribute("step"));
      else this.#show();
    }

    /** @returns {number} */
    get step() {
      return this.#step;
    }

    /** @param {number | string} step */
    set step(step) {
      this.setAttribute("step", String(step));
    }

    /** @returns {number} */
    get steps() {
      return this.#steps;
    }

    /** @param {AbortSignal} signal */
    async #start(signal) {
      const { Embed, styles } = await load();
      if (signal.aborted) return;
      if (!sheet) (sheet = new CSSStyleSheet()).replaceSync(withoutRem(styles()));
      this.#root = Object.assign(document.createElement("div"), { id: "regscope", className: "isolated" });
      this.#shadow.adoptedStyleSheets = [sheet];
      this.#shadow.replaceChildren(this.#root);
      this.#embed = new Embed(this.#root, site, (step, steps) => this.#stepped(step, steps));
      this.#paint();
      this.#show();
      this.#dress();
      const content = new MutationObserver(() => this.#text() !== this.#shownText && this.#show());
      content.observe(this, { childList: true, characterData: true, subtree: true });
      signal.addEventListener("abort", () => content.disconnect());
      signal.addEventListener("abort", followTheme(this.#paint.bind(this)));
      crashed.then((message) => signal.aborted || this.#fail(CRASHED, message));
    }

    /**
     * @param {number} step
     * @param {number} steps
     */
    #stepped(step, steps) {
      [this.#step, this.#steps] = [step, steps];
      // Listeners run once the module has returned, so that they may call it again.
      const event = new CustomEvent("stepchange", { bubbles: true, detail: { step, steps } });
      queueMicrotask(() => this.dispatchEvent(event));
    }

    #shownText = "";

    /** Site generators put buttons and line numbers around the code. */
    #text() {
      return (this.querySelector("pre code") ?? this.querySelector("pre") ?? this).textContent ?? "";
    }

    #show() {
      const [lesson, link, src] = ["lesson", "link", "src"].map((name) => this.getAttribute(name));
      this.#shownText = this.#text();
      if (lesson) return this.#embed?.teach(lesson);
      if (link) return this.#embed?.open(link.slice(link.indexOf("#") + 1));
      const given = SETTINGS.filter((name) => this.hasAttribute(name));
      const settings = given.flatMap((name) => [name, this.getAttribute(name) ?? ""]);
      this.#embed?.show(this.#shownText, src, settings);
    }

    #dress() {
      this.#embed?.dress(this.getAttribute("panels"), this.hasAttribute("readonly"));
    }

    #paint() {
      const theme = this.getAttribute("theme");
      this.#root.dataset.theme = theme === "light" || theme === "dark" ? theme : themeAround(this);
    }

    /**
     * Goes back to the plain text, under a message.
     * @param {string} what
     * @param {string} detail
     */
    #fail(what, detail) {
      this.#embed = undefined;
      this.#shadow.replaceChildren(this.#root, document.createElement("slot"));
      showFailure(this.#root, what, detail);
    }
  }
  customElements.define("reg-scope", RegScope);
}
