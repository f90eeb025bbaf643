import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { button, example, lines, mir, open, paste, sentence } from "./page.js";

test.beforeEach(({ page }) => open(page));

const far = mir("failures/riscv64-spill-across-sp-adjust");
const input = (page) => page.getByRole("textbox", { name: "MIR input", exact: true });

test("bad input gets a located error and keeps its text", async ({ page }) => {
  const broken = far.replace("SD $x10", "SD $x99");
  await paste(page, broken);
  await expect(page.getByRole("alert")).toContainText("Line 12, column 8: $x99 is not a register");
  await button(page, "Go to line 12").click();
  expect(await input(page).evaluate((box) => box.value.slice(box.selectionStart, box.selectionEnd))).toBe("$x99, %stack.0, 0");
  await example(page, "A free register");
  await example(page, "Your MIR");
  await expect(input(page)).toHaveValue(broken);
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
  await expect(page.getByRole("alert")).toContainText("scalable-vector");
  await page.getByRole("button", { name: /^Function/ }).click();
  await page.getByRole("button", { name: /^@second/ }).click();
  await expect(lines(page, "spill")).not.toHaveCount(0);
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
  for (const label of await page.getByLabel("Examples").locator("optgroup option").allTextContents()) {
    await example(page, label);
    await expect(sentence(page)).not.toBeEmpty();
    expect(await page.evaluate(() => document.documentElement.scrollWidth), label).toBe(360);
  }
});

test("a crash says so and keeps the text", async ({ page }) => {
  page.removeAllListeners("pageerror");
  await paste(page, far);
  // Yew panics when the document refuses to make an element.
  await page.evaluate(() => {
    const create = document.createElement.bind(document);
    document.createElement = (tag) => create(tag === "dialog" ? "not a tag" : tag);
  });
  await button(page, "Help").click();
  await expect(page.getByRole("alert")).toContainText("regscope has crashed");
  await expect(input(page)).toHaveValue(far);
});
