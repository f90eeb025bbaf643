import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { button, drop, example, input, lines, mir, open, paste, selected, sentence, wholeText } from "./page.js";

test.beforeEach(({ page }) => open(page));

const far = mir("failures/riscv64-spill-across-sp-adjust");

test("bad input gets a located error and keeps its text", async ({ page }) => {
  const broken = far.replace("SD $x10", "SD $x99");
  await paste(page, broken);
  await expect(page.getByRole("alert")).toContainText("Line 12, column 8: $x99 is not a register");
  await button(page, "Go to line 12").click();
  expect(await selected(input(page))).toBe("$x99, %stack.0, 0");
  await example(page, "A free register");
  await example(page, "Your MIR");
  expect(await wholeText(page)).toBe(broken);
});

test("markup in the input stays text", async ({ page }) => {
  await paste(page, far.replace("riscv64_spill_across_sp_adjust", "'<img src=x>'"));
  await button(page, "First step").click();
  await expect(sentence(page)).toContainText("@<img src=x>");
  await expect(page.locator("img")).toHaveCount(0);
});

test("a function that is not modelled leaves the others usable", async ({ page }) => {
  const scalable = far.replace("size: 8192,", "size: 8, stack-id: scalable-vector,");
  await paste(page, scalable + far.replace("name: riscv64_spill_across_sp_adjust", "name: second"));
  await expect(lines(page, "spill")).not.toHaveCount(0);
  await page.getByRole("button", { name: "Function: @second" }).click();
  await page.getByRole("button", { name: /^@riscv64/ }).click();
  await expect(page.locator(".context")).toContainText("scalable-vector");
});

test("a file's target is inferred, and can be overridden", async ({ page }) => {
  await paste(page, far.replace(/^# RUN.*/, ""));
  await expect(page.locator(".context")).toContainText("names no target");
  await expect(lines(page, "spill")).toContainText(["SD killed"]);
  await page.getByLabel("Target").selectOption({ label: "riscv32" });
  await expect(lines(page, "spill")).toContainText(["SW killed"]);
});

test("the result can be copied and downloaded", async ({ page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await button(page, "Share").click();
  await button(page, "Copy result").click();
  await expect(button(page, "Copied")).toBeVisible();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toContain("$x8 = LD $x2, 0 :: (load (s64) from %stack.2)");
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Download" }).click()]);
  expect(readFileSync(await download.path(), "utf8")).toBe(copied);
});

test("no example overflows a 360 px screen", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  // The layout follows a resize a moment later.
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  for (const label of await page.getByLabel("Examples").locator("optgroup option").allTextContents()) {
    await example(page, label);
    await expect(sentence(page)).not.toBeEmpty();
    expect(await page.evaluate(() => document.documentElement.scrollWidth), label).toBe(360);
  }
});

test("the toolbar keeps to one row on a laptop", async ({ page }) => {
  await example(page, "No emergency slot");
  for (const width of [1200, 1280, 1366, 1920]) {
    await page.setViewportSize({ width, height: 720 });
    const [logo, help] = await Promise.all([page.locator("h1"), button(page, "Help")].map((part) => part.boundingBox()));
    expect(help.y, `at ${width}`).toBeLessThan(logo.y + logo.height);
    expect(help.x + help.width, `at ${width}`).toBeLessThanOrEqual(width);
  }
});

test("the function's name is legible at 1280 px", async ({ page }) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  const name = page.locator(".function span");
  expect(await name.evaluate((node) => node.scrollWidth - node.clientWidth)).toBe(0);
  await example(page, "No emergency slot");
  expect((await name.boundingBox()).width).toBeGreaterThan(60);
});

for (const [how, replace] of [["pasted", paste], ["dropped", (page, text) => drop(page, { "other.mir": text })]]) {
  test(`a target and a what-if are plainly shown, and do not outlive a ${how} file`, async ({ page }) => {
    await paste(page, far);
    await page.getByLabel("Target").selectOption({ label: "riscv32" });
    await button(page, "One emergency slot more").click();
    await expect(page.locator(".overrides")).toContainText(/riscv32.*emergency-slots/);
    await replace(page, readFileSync(new URL("../../web/examples/aarch64-spill.mir", import.meta.url), "utf8"));
    await expect(page.locator(".provenance")).toHaveText("as in LLVM 22");
    await expect(page.locator(".overrides")).toHaveCount(0);
    await expect(lines(page, "spill").first()).toContainText("STRXui");
  });
}

test("a dropped file that has no use is named", async ({ page }) => {
  await drop(page, { "before.mir": far, "after.mir": far, "third.mir": far });
  await expect(page.getByRole("alert")).toContainText("third.mir");
});
