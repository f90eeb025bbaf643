// What the page keeps across reloads and tabs.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { button, drop, edit, example, mir, open, paste, position, sentence, share, wholeText } from "./page.js";

test.beforeEach(({ page }) => open(page));

const far = mir("failures/riscv64-spill-across-sp-adjust");
const stale = mir("failures/amdgcn-stale-kill");
const shown = (page) => page.locator(".function");
const expectForward = (page) => expect(button(page, "forward")).toHaveAttribute("aria-pressed", "true");

test("the draft outlives a reload, an example and a link", async ({ page }) => {
  const link = await share(page);
  await paste(page, stale);
  await button(page, "forward").click();
  await page.reload();
  await expectForward(page);
  await example(page, "A free register");
  await page.goto(link);
  await expect(shown(page)).toHaveText("@far_store");
  await page.goto("/");
  expect(await wholeText(page)).toBe(stale);
});

test("two tabs keep each other's drafts", async ({ page, context }) => {
  await paste(page, stale);
  const other = await context.newPage();
  await open(other);
  await drop(other, { "far.mir": far });
  await expect(shown(other)).toContainText("@riscv64");
  await button(page, "forward").click();

  const third = await context.newPage();
  await open(third);
  expect(await wholeText(third)).toBe(stale);
  await example(third, "Your earlier MIR (1)");
  expect(await wholeText(third)).toBe(far);
});

test("an edit to a large text survives a reload at once", async ({ page }) => {
  const large = far + "# a remark\n".repeat(20_000);
  await drop(page, { "large.mir": large });
  await expect(shown(page)).toContainText("@riscv64");
  await (await edit(page)).press("Control+End");
  await page.keyboard.type("# new");
  await page.reload();
  expect(await wholeText(page)).toBe(`${large}# new`);
});

test("a file too large to store does not stop the next from being saved", async ({ page }) => {
  await drop(page, { "large.mir": randomBytes(6_000_000).toString("base64").replace(/.{100}/g, "# $&\n") + far });
  await expect(page.getByRole("alert")).toContainText("no room");
  await drop(page, { "small.mir": stale });
  await expect(shown(page)).not.toContainText("@riscv64");
  await page.goto("about:blank");
  await open(page);
  expect(await wholeText(page)).toBe(stale);
});

test("a draft that was shared is still a draft", async ({ page }) => {
  await paste(page, stale);
  await share(page);
  await page.reload();
  await button(page, "forward").click();
  await page.reload();
  await expectForward(page);
  await expect(page.getByLabel("Examples").locator("option:checked")).toHaveText("Your MIR");
});

test("the theme, the example and the step survive a reload", async ({ page }) => {
  await example(page, "Thumb2");
  await button(page, "Theme: system").click();
  await button(page, "Previous step").click();
  const said = await sentence(page).innerText();
  await page.reload();
  await expect(sentence(page)).toHaveText(said);
  await expect(page.getByLabel("Examples").locator("option:checked")).toHaveText("Thumb2");
  await expect(page.locator(".regscope")).toHaveAttribute("data-theme", "dark");
});

test("a lesson's page and step survive a reload", async ({ page }) => {
  await page.goto("/?lesson=first-spill");
  await button(page, "Continue").click();
  await button(page, "Next step").click();
  const at = await position(page).innerText();
  await page.reload();
  await expect(page.locator(".progress")).toHaveText(/^2 of/);
  await expect(position(page)).toHaveText(at);
});

test("drafts that 04e99e1 saved open whole", async ({ page }) => {
  const stored = readFileSync(new URL("../released/drafts.txt", import.meta.url), "utf8");
  await page.evaluate((drafts) => localStorage.setItem("regscope.drafts", drafts), stored);
  await page.goto("about:blank");
  await open(page);
  await expectForward(page);
  expect(await wholeText(page)).toBe(stale);
  await example(page, "Your earlier MIR (1)");
  expect(await wholeText(page)).toBe(far);
});
