import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { expect } from "@playwright/test";
import ts from "typescript";
import { use } from "./api-use.js";
import { SPILL, inRepository, test } from "./host.js";
import { mir } from "./page.js";

const regscope = () => import(pathToFileURL(inRepository("dist/regscope.js")));

const ANSWERS = {
  spill: "SD killed $x9, $x2, 0",
  winner: "$x8",
  verdicts: ["sound", "wrong"],
  fatal: "fatal",
  rejection: [true, "bad-input", "`walk` cannot be `sideways`: expected one of backward, forward"],
};

test("run, trace and check work in Node", async () => {
  expect(await use(await regscope(), SPILL)).toEqual(ANSWERS);
});

test("they work in a browser, and so does a typed use of the element", async ({ page, host }) => {
  host.files.set("/use.js", { text: readFileSync(inRepository("tests/browser/api-use.js")), headers: { "Content-Type": "text/javascript" } });
  await host.open("");
  const answers = await page.evaluate(
    async ([script, textContent]) => {
      const { use, follow } = await import("/use.js");
      const stepsLeft = await new Promise((report) => document.body.append(Object.assign(follow(report), { textContent })));
      return [await use(await import(script), textContent), stepsLeft];
    },
    [`${host.url}regscope.js`, SPILL],
  );
  expect(answers).toEqual([ANSWERS, 0]);
});

test("bad arguments are refused, and the next call works", async () => {
  const { run, check } = await regscope();
  await expect(run(42)).rejects.toThrow("the MIR must be a string");
  await expect(run("")).rejects.toMatchObject({ kind: "bad-input" });
  await expect(run(SPILL, { wlak: "forward" })).rejects.toThrow("`wlak` is not an option");
  await expect(run(SPILL, { function: "other" })).rejects.toThrow("other");
  await expect(check(SPILL, { walk: "forward" })).rejects.toThrow("the options come third");
  await expect(check(SPILL, "no MIR here")).rejects.toMatchObject({ inOutput: true });
  expect((await run(SPILL.replace("%stack.0, 0", "%stack.9, 0"))).functions[0].error).toMatchObject({ kind: "bad-input", location: { line: 22 } });
  expect((await run(SPILL, { triple: "mips" })).functions[0].error.kind).toBe("unsupported");
  expect((await run(SPILL, null)).mir).toContain("SD killed $x8");
});

test("results are plain data of the types that regscope.d.ts declares", async () => {
  test.slow();
  const { run, trace, check } = await regscope();
  const cases = ["failures", "patches"].flatMap((folder) =>
    readdirSync(inRepository(`tests/cases/${folder}`)).flatMap((file) => (file.endsWith(".mir") ? [mir(`${folder}/${file.slice(0, -4)}`)] : [])),
  );
  const fragment = SPILL.slice(SPILL.indexOf("    INLINEASM"), SPILL.lastIndexOf("..."));
  const source = ['import type * as regscope from "./regscope.d.ts";'];
  for (const [text, options] of [[fragment, { triple: "riscv64" }], ...cases.flatMap((text) => [[text], [text, { walk: "forward" }]])]) {
    const results = { RunResult: await run(text, options), TraceResult: await trace(text, options), CheckResult: await check(text, null, options) };
    for (const [type, result] of Object.entries(results)) {
      const json = JSON.stringify(result);
      expect(isDeepStrictEqual(JSON.parse(json), result)).toBe(true);
      // Through a constant, so that fields which the types leave out are no error.
      const name = `result${source.length}`;
      source.push(`const ${name} = literal(${JSON.stringify(shapes(result))}); ${name} satisfies regscope.${type};`);
    }
  }
  source.push("type Json = string | number | boolean | null | Json[] | [] | { [key: string]: Json };");
  source.push("declare function literal<const T extends Json>(value: T): T;");
  const file = test.info().outputPath("results.ts");
  writeFileSync(file, source.join("\n").replace("./regscope.d.ts", inRepository("dist/regscope.d.ts")));
  const program = ts.createProgram([file], { strict: true, noEmit: true, types: [], module: ts.ModuleKind.NodeNext });
  const errors = ts.getPreEmitDiagnostics(program).map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n").split("\n").at(-1).trim());
  expect([...new Set(errors)]).toEqual([]);
});

/** Keeps one item of each shape in every list, which makes a trace small enough for the compiler. */
function shapes(value) {
  if (typeof value !== "object" || value === null) return value;
  if (!Array.isArray(value)) return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, shapes(field)]));
  const shapeOf = (item) => JSON.stringify(item, (key, field) => (typeof field === "number" ? 0 : ["name", "text", "opcode"].includes(key) ? typeof field : field));
  return [...new Map(value.map(shapes).map((item) => [shapeOf(item), item])).values()];
}
