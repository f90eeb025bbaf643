// The <reg-scope> element. docs/embedding.md describes it.
import { CRASHED, NOT_LOADED, showFailure } from "./crash.js";
import { keepFocus } from "./focus.js";
import { load, loadStyles, onCrash, site } from "./loader.js";
import { offerRecording } from "./recordings.js";
import { followTheme, themeAround } from "./theme.js";

/** The command line's options, and where to start. */
const SETTINGS = [
  ...["triple", "cpu", "features", "machine", "pass", "walk", "scavenger", "exclude-scavenged", "reserve-super-regs"],
  ...["carry-fallback", "emergency-slots", "reserve", "run-line", "assume", "function", "select", "after", "assembly"],
];
export const ATTRIBUTES = [...SETTINGS, "step", "src", "lesson", "practice", "link", "recording", "panels", "readonly", "theme"];

/** The style sheet's `display` would otherwise beat the browser's own rule. */
const HIDDEN = ":host([hidden]) { display: none }";

/** @type {CSSStyleSheet | undefined} */
let sheet;

/**
 * Hosts change the root font size (mdBook makes it 10px), so an embed has sizes of its own.
 * @param {string} styles
 * @returns {string}
 */
const withoutRem = (styles) => styles.replace(/([\d.]+)rem\b/g, (_, size) => `${size * 14.5}px`);

export function defineElement() {
  // Node has no elements, and a page may include the script twice.
  if (!globalThis.customElements || customElements.get("reg-scope")) return;

  class RegScope extends HTMLElement {
    static observedAttributes = ATTRIBUTES;

    #shadow = this.attachShadow({ mode: "open" });
    #root = Object.assign(document.createElement("div"), { id: "regscope" });
    /** @type {import("./loader.js").Embed | undefined} */
    #embed;
    /**
     * Undoes what connecting did.
     * @type {AbortController | undefined}
     */
    #connection;
    #step = 0;
    #steps = 0;
    #shownText = "";

    connectedCallback() {
      // A step that was assigned before this class was defined hides the accessor.
      const early = Object.getOwnPropertyDescriptor(this, "step");
      if (early && Reflect.deleteProperty(this, "step")) this.step = early.value;
      if (this.#connection) return this.#watchTheme();
      const { signal } = (this.#connection = new AbortController());
      this.#shadow.replaceChildren(document.createElement("slot"));
      const inView = new IntersectionObserver(
        (entries) => {
          if (!entries.some((entry) => entry.isIntersecting)) return;
          inView.disconnect();
          this.#start(signal).catch((error) => signal.aborted || this.#fail(NOT_LOADED, String(error)));
        },
        { rootMargin: "200px" },
      );
      inView.observe(this);
      signal.addEventListener("abort", () => inView.disconnect());
    }

    disconnectedCallback() {
      // An element that is only being moved keeps its state. And the module may be running now.
      queueMicrotask(() => {
        if (this.isConnected) return;
        this.#connection?.abort();
        this.#embed?.close();
        this.#connection = this.#embed = undefined;
        this.#step = this.#steps = 0;
      });
    }

    /**
     * @param {string} name
     * @param {string | null} before
     * @param {string | null} now
     */
    attributeChangedCallback(name, before, now) {
      if (name === "theme") this.#paint();
      else if (name === "panels" || name === "readonly") this.#dress();
      else if (name === "assembly") this.#embed?.showAssembly(now !== null);
      else if (name === "step") this.#embed?.go(now);
      else if (now !== before) this.#show();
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
      const [{ Embed }, styles] = await Promise.all([load("embed"), loadStyles()]);
      if (signal.aborted) return;
      if (!sheet) (sheet = new CSSStyleSheet()).replaceSync(withoutRem(styles) + HIDDEN);
      this.#root = Object.assign(document.createElement("div"), { id: "regscope", className: "isolated" });
      this.#shadow.adoptedStyleSheets = [sheet];
      this.#shadow.replaceChildren(this.#root);
      onCrash((message) => this.#fail(CRASHED, message), signal);
      if (signal.aborted) return;
      this.#embed = new Embed(this.#root, site, (step, steps) => this.#stepped(step, steps));
      keepFocus(this.#root, signal);
      this.#watchTheme();
      this.#show();
      this.#dress();
      const content = new MutationObserver(() => this.#text() !== this.#shownText && this.#show());
      content.observe(this, { childList: true, characterData: true, subtree: true });
      signal.addEventListener("abort", () => content.disconnect());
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

    /** Site generators put buttons and line numbers around the code. */
    #text() {
      return (this.querySelector("pre code") ?? this.querySelector("pre") ?? this).textContent ?? "";
    }

    #show() {
      if (!this.#embed) return;
      const names = ["lesson", "practice", "link", "src", "step", "recording"];
      const [lesson, practice, link, src, step, recording] = names.map((name) => this.getAttribute(name) || null);
      this.#shownText = this.#text();
      if (recording && URL.canParse(recording, document.baseURI)) offerRecording(new URL(recording, document.baseURI));
      if (lesson || practice) this.#embed.showAssembly(this.hasAttribute("assembly"));
      if (lesson) return this.#embed.teach(lesson);
      if (practice) return this.#embed.practise(practice);
      const given = SETTINGS.filter((name) => this.hasAttribute(name));
      const settings = given.flatMap((name) => [name, this.getAttribute(name) ?? ""]);
      this.#embed.show(this.#shownText, src, link && link.slice(link.indexOf("#") + 1), step, settings);
    }

    #dress() {
      this.#embed?.dress(this.getAttribute("panels"), this.hasAttribute("readonly"));
    }

    #watchTheme() {
      if (this.#embed && this.#connection) followTheme(this, this.#paint, this.#connection.signal);
      this.#paint();
    }

    #paint = () => {
      if (!this.#embed) return;
      const theme = this.getAttribute("theme");
      this.#root.dataset.theme = theme === "light" || theme === "dark" ? theme : themeAround(this);
    };

    /**
     * Goes back to the plain text, under a message.
     * @param {string} what
     * @param {string} detail
     */
    #fail(what, detail) {
      this.#connection?.abort();
      this.#embed = undefined;
      this.#shadow.replaceChildren(this.#root, document.createElement("slot"));
      showFailure(this.#root, what, detail);
    }
  }
  customElements.define("reg-scope", RegScope);
}
