// Trunk runs this after each build. It bundles the editor with CodeMirror, as the site's editor.js.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

/** @param {string} path */
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const licence = readFileSync(here("../../node_modules/@codemirror/view/LICENSE"), "utf8");

buildSync({
  entryPoints: [here("editor.js")],
  outdir: process.env.TRUNK_STAGING_DIR,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  banner: { js: `/* This file includes CodeMirror 6 and Lezer.\n\n${licence}*/` },
});
