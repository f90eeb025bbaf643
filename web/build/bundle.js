// Trunk runs this after each build. It bundles the editor with CodeMirror and the style sheets, and shrinks the scripts.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync, transformSync } from "esbuild";

/** @param {string} path */
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const licence = readFileSync(here("../../node_modules/@codemirror/view/LICENSE"), "utf8");
const site = process.env.TRUNK_STAGING_DIR;

const [sheet] = buildSync({ entryPoints: [here("../style/all.css")], bundle: true, minify: true, write: false }).outputFiles;
writeFileSync(`${site}/styles.js`, `export default ${JSON.stringify(sheet.text)};`);

for (const path of readdirSync(`${site}`).flatMap((name) => (name.endsWith(".js") ? `${site}/${name}` : []))) {
  writeFileSync(path, transformSync(readFileSync(path, "utf8"), { minify: true, target: "es2022" }).code);
}

buildSync({
  entryPoints: [here("../editor/editor.js")],
  outdir: site,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  banner: { js: `/* This file includes CodeMirror 6 and Lezer.\n\n${licence}*/` },
});
