// Trunk runs this after each build. The engine that was just built records every built-in example and lesson.
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const site = pathToFileURL(`${process.env.TRUNK_STAGING_DIR}/`);
/** @param {string} path */
const at = (path) => new URL(path, site);
/** @param {string} folder */
const stems = (folder) => readdirSync(at(folder)).map((name) => name.replace(/\.\w+$/, ""));

/** @type {import("../js/loader.js").Exports} */
const viewer = await (await import(at("loader.js").href)).load("page");
/** @type {import("../js/engine.js").Engine} */
const { exports, supply } = await (await import(at("engine.js").href)).loadEngine();
for (const machine of stems("machines")) await supply(machine);

const recordings = [
  ...viewer.exampleLinks().map((fragment, index) => [`example-${index + 1}`, exports.record([fragment])]),
  ...stems("lessons").map((name) => [name, exports.record([], readFileSync(at(`lessons/${name}.yaml`), "utf8"))]),
];
mkdirSync(at("recorded"), { recursive: true });
for (const [name, json] of recordings) writeFileSync(at(`recorded/${name}.json`), json);
const keys = recordings.flatMap(([name, json]) => Object.keys(JSON.parse(json)).map((key) => [key, name]));
writeFileSync(at("recorded/index.json"), JSON.stringify(Object.fromEntries(keys)));
