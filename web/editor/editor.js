// The text editor. text-box.js loads it when it is first needed.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches, search, searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { mir } from "./mir.js";

/**
 * Something to point out beside a line. Both numbers start at 1.
 * @typedef {{ line: number, column: number, severity: "error" | "warning", message: string }} Remark
 */

/** A longer text is passed on only once the typing pauses. */
const EAGER_LENGTH = 50_000;
const PAUSE_MS = 400;

export class Editor {
  #view;
  #extensions;
  #onEdit;
  /**
   * Set while the view has an edit that has not been passed on.
   * @type {ReturnType<typeof setTimeout> | undefined}
   */
  #timer;
  #closing = new AbortController();

  /**
   * @param {HTMLElement} parent
   * @param {string} label
   * @param {(text: string) => void} onEdit
   */
  constructor(parent, label, onEdit) {
    this.#onEdit = onEdit;
    this.#extensions = [
      [lintGutter(), lineNumbers(), highlightActiveLineGutter(), highlightSpecialChars(), mir],
      [history(), search({ top: true }), highlightSelectionMatches()],
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged }) => docChanged && this.#edited()),
      EditorView.domEventHandlers({
        blur: this.#passOn,
        // A dropped file is opened, not typed in.
        drop: (event) => {
          this.#passOn();
          return Boolean(event.dataTransfer?.files.length);
        },
      }),
    ];
    this.#view = new EditorView({ parent });
    const { signal } = this.#closing;
    // A host cannot see into the shadow root, so it would take typing for its own shortcuts.
    parent.addEventListener("keydown", (event) => event.stopPropagation(), { signal });
    addEventListener("pagehide", this.#passOn, { signal });
    document.addEventListener("visibilitychange", this.#passOn, { signal });
  }

  /** @returns {string} */
  get text() {
    return this.#view.state.doc.toString();
  }

  /**
   * Starts again with another text, and so with nothing to undo.
   * @param {string} doc
   */
  show(doc) {
    this.#forgetEdit();
    this.#view.setState(EditorState.create({ doc, extensions: this.#extensions }));
  }

  /** @param {Remark[]} remarks */
  point(remarks) {
    const diagnostics = remarks.map(({ line, column, severity, message }) => ({
      ...this.#restOfLine(line, column),
      severity,
      message: message.replaceAll("`", ""),
    }));
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
    this.#view.contentDOM.ariaInvalid = String(remarks.some(({ severity }) => severity === "error"));
  }

  /**
   * Scrolls a line to the top, unless that would pull the text from under someone's typing.
   * @param {number} line
   */
  follow(line) {
    if (this.#view.hasFocus) return;
    const { from } = this.#restOfLine(line, 1);
    this.#view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "start", yMargin: 24 }) });
  }

  /**
   * @param {number} line
   * @param {number} column
   */
  select(line, column) {
    const { from, to } = this.#restOfLine(line, column);
    this.#view.dispatch({ selection: { anchor: to, head: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
    this.#view.focus();
  }

  close() {
    this.#forgetEdit();
    this.#closing.abort();
    this.#view.destroy();
  }

  /**
   * Columns count characters, and CodeMirror counts UTF-16 units. Indentation is left out.
   * @param {number} number
   * @param {number} column
   * @returns {{ from: number, to: number }}
   */
  #restOfLine(number, column) {
    const { doc } = this.#view.state;
    const { text, from, to } = doc.line(Math.max(1, Math.min(number, doc.lines)));
    const before = [...text.slice(0, 2 * column)].slice(0, column - 1).join("");
    return { from: from + Math.max(before.length, text.search(/\S/)), to };
  }

  #edited() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.#passOn, this.#view.state.doc.length > EAGER_LENGTH ? PAUSE_MS : 0);
  }

  #forgetEdit() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #passOn = () => {
    if (this.#timer === undefined) return;
    this.#forgetEdit();
    this.#onEdit(this.text);
  };
}
