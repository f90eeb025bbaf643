// Stands in for the editor while that loads. web/src/view/text_box.rs drives it.

/** @typedef {import("../editor/editor.js").Editor} Editor */

/**
 * For each box, a way to get its text that needs no WebAssembly.
 * @type {WeakMap<Element, () => string>}
 */
export const textOf = new WeakMap();

export class TextBox {
  /** @type {Promise<Editor | undefined>} */
  #loaded;
  #shown = "";
  #isClosed = false;

  /**
   * @param {HTMLElement} parent
   * @param {string} label
   * @param {(text: string) => void} onEdit
   */
  constructor(parent, label, onEdit) {
    textOf.set(parent, () => this.#shown);
    parent.textContent = "Loading the editor…";
    // @ts-expect-error The build writes this file.
    this.#loaded = import("./editor.js").then(
      (/** @type {typeof import("../editor/editor.js")} */ { Editor }) => {
        if (this.#isClosed) return undefined;
        parent.textContent = "";
        const editor = new Editor(parent, label, onEdit);
        textOf.set(parent, () => editor.text);
        return editor;
      },
      () => {
        Object.assign(parent, { role: "alert", textContent: "The editor could not load. Reload to try again." });
        return undefined;
      },
    );
  }

  /** @param {string} text */
  show(text) {
    this.#shown = text;
    this.#loaded.then((editor) => editor?.show(text));
  }

  /** @param {import("../editor/editor.js").Remark[]} remarks */
  point(remarks) {
    this.#loaded.then((editor) => editor?.point(remarks));
  }

  /** @param {number} line */
  follow(line) {
    this.#loaded.then((editor) => editor?.follow(line));
  }

  /**
   * @param {number} line
   * @param {number} column
   */
  select(line, column) {
    this.#loaded.then((editor) => editor?.select(line, column));
  }

  close() {
    this.#isClosed = true;
    this.#loaded.then((editor) => editor?.close());
  }
}
