// Highlights MIR, with the IR and the YAML around it. Each line stands alone, so a jump needs no context.
import { StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tagHighlighter, tags } from "@lezer/highlight";

/**
 * The first that matches gives the token its tag.
 * @type {[RegExp, string | null][]}
 */
const TOKENS = [
  [/^(#(?!\d)|;).*|^\/\*.*?\*\//, "comment"],
  [/^'?\$[\w$]+'?/, "variableName"],
  [/^'?%(fixed-)?stack\.[\w.$-]*'?/, "propertyName"],
  [/^%?bb\.\d[\w.$-]*/, "labelName"],
  [/^"[^"]*"?|^'[^']*'?/, null],
  [/^(implicit(-def)?|killed|dead|undef|renamable|early-clobber|frame-(setup|destroy))(?![\w-])/, "modifier"],
  [/^[\w-]+(?=:( |$))/, "attributeName"],
  [/^([A-Z]|t2?[A-Z])\w*/, "keyword"],
  [/^[%@!&]?[\w.$-]+/, null],
];

const language = StreamLanguage.define({
  name: "mir",
  token(stream) {
    if (stream.eatSpace()) return null;
    const found = TOKENS.find(([pattern]) => stream.match(pattern));
    if (!found) stream.next();
    return found?.[1] ?? null;
  },
  languageData: { commentTokens: { line: ";" } },
});

/** editor.css colours these classes. */
const classes = tagHighlighter([
  { tag: tags.comment, class: "mir-comment" },
  { tag: tags.variableName, class: "mir-register" },
  { tag: tags.propertyName, class: "mir-object" },
  { tag: tags.labelName, class: "mir-block" },
  { tag: tags.modifier, class: "mir-flag" },
  { tag: tags.attributeName, class: "mir-key" },
  { tag: tags.keyword, class: "mir-opcode" },
]);

export const mir = [language, syntaxHighlighting(classes)];
