// Steps that are no replay.
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { element, inRepository, started, test } from "./host.js";
import { button, cell, drop, example, lines, log, open, paste, position, sentence, share, verdict, stepTo } from "./page.js";

const [BEFORE, AFTER] = ["mir", "after.mir"].map((end) => readFileSync(inRepository(`web/examples/powerpc.${end}`), "utf8"));
const provenance = (page) => page.locator(".provenance");

test("two files that are dropped together are observed, and a link and a reload keep that", async ({ page }) => {
  await open(page);
  await drop(page, { "b.mir": AFTER, "a.mir": BEFORE });
  await expect(provenance(page)).toContainText("observed");
  await expect(page.locator(".winner")).toContainText("$x11");
  await expect(verdict(page)).toContainText("sound");
  await cell(page, "$x4").click();
  await expect(page.locator(".why")).toContainText("$x4 is live");
  await page.reload();
  await expect(provenance(page)).toContainText("observed");
  const link = await share(page);
  await page.goto("about:blank");
  await page.goto(link);
  await expect(page.locator(".winner")).toContainText("$x11");
  await page.locator(".menu summary").click();
  await expect(page.locator(".popover")).toContainText("takes a replay");
});

test("an input alone is walked, says how to capture its output, and takes that", async ({ page }) => {
  await open(page);
  await paste(page, BEFORE);
  await expect(provenance(page)).toHaveText("the input alone");
  await expect(sentence(page)).toContainText("registers are free");
  await expect(page.locator(".context")).toContainText("llc -mtriple=powerpc64le-linux-gnu -run-pass=prologepilog");
  await drop(page, { "after.mir": AFTER });
  await expect(lines(page, "address")).toHaveCount(2);
});

test("a log that differs from the replay opens as observed, with the replay a click away", async ({ page }) => {
  await open(page);
  await paste(page, log("riscv64").replaceAll("$x2 = frame-destroy", "$x0 = ADDI $x0, 0\n  $x2 = frame-destroy"));
  await expect(provenance(page)).toContainText("observed");
  await button(page, "Replay it instead").click();
  await expect(provenance(page)).not.toContainText("observed");
  await button(page, "Step through the log's").click();
  await expect(provenance(page)).toContainText("observed");
});

test("the strip marks a spill, and leads to it", async ({ page }) => {
  await open(page);
  await button(page, "First step").click();
  await page.locator(".strip .spilled").click();
  await expect(sentence(page)).toContainText("Nothing is free");
});

test("the walk of an observed example turns", async ({ page }) => {
  await open(page);
  await example(page, "x86-64");
  await expect(provenance(page)).toContainText("observed");
  await button(page, "forward").click();
  await expect(page.locator(".cursor")).toHaveAttribute("data-direction", "forward");
  await expect(position(page)).toBeVisible();
});

test("the element and the API take the output", async ({ page, host }) => {
  host.files.set("/notes/after.mir", { text: AFTER });
  await host.open(element('after="after.mir"', BEFORE));
  await expect(provenance(await started(page))).toContainText("observed");
  const { trace } = await import(inRepository("dist/regscope.js"));
  expect((await trace(BEFORE, { after: AFTER })).functions[0].source).toBe("observed");
  expect((await trace(BEFORE)).functions[0]).toMatchObject({ source: "input-only", error: { kind: "unsupported" } });
});

test("the frame shows the unwind rule at the cursor, and the verdict what was not checked", async ({ page }) => {
  const pair = (name) => Object.fromEntries(["before", "after"].map((side) => [`${side}.mir`, readFileSync(inRepository(`tests/miscompiles/${name}.${side}.mir`))]));
  await open(page);
  await drop(page, pair("riscv64-landing-pad-leak"));
  await expect(verdict(page)).toContainText("sound");
  await expect(page.locator(".unwind")).toContainText("none until the prologue");
  for (let step = 0; step < 6; step++) await button(page, "Next step").click();
  await expect(page.locator(".unwind")).toContainText("CFA = $x2 + 32;$x1 at CFA − 8");
  await stepTo(page, /enters bb\.2/);
  await expect(page.locator(".unwind")).toContainText("CFA = $x8 + 0;$x1 at CFA − 8");
  await drop(page, pair("riscv32-zcmp-vector-slot"));
  await expect(page.locator(".findings")).toContainText(/not checked.*DWARF expressions/);
});
