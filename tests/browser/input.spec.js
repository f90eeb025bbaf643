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

test("the toolbar keeps to one row on a laptop", async ({ page }) => {
  await example(page, "No emergency slot");
  for (const width of [1200, 1280, 1366, 1920]) {
    await page.setViewportSize({ width, height: 720 });
    const [logo, help] = await Promise.all([page.locator("h1"), button(page, "Help")].map((part) => part.boundingBox()));
    expect(help.y, `at ${width}`).toBeLessThan(logo.y + logo.height);
    expect(help.x + help.width, `at ${width}`).toBeLessThanOrEqual(width);
  }
});

test.describe("a long text", () => {
  const long = Array.from({ length: 6000 }, (_, at) => `# remark ${at + 1}\n`).join("") + far;
  const part = (page) => page.locator(".pager .note");

  test.beforeEach(async ({ page }) => {
    await button(page, "Edit MIR").click();
    await page.locator("input[type=file]").setInputFiles({ name: "long.mir", mimeType: "text/plain", buffer: Buffer.from(long) });
    await expect(part(page)).toContainText(/Lines 600\d–/);
  });

  test("is edited a part at a time, and nothing else changes", async ({ page }) => {
    await button(page, "Earlier").click();
    await input(page).press("Control+Home");
    await input(page).pressSequentially("# new\n");
    const [first] = (await part(page).innerText()).match(/\d+/);
    await button(page, "Show all").click();
    await expect(input(page)).toHaveValue(long.replace(`# remark ${first}\n`, "# new\n$&"));
  });

  test("leads to an error in another part", async ({ page }) => {
    await input(page).evaluate((box) => box.setRangeText("$x99", box.value.indexOf("SD $x10") + 3, box.value.indexOf("SD $x10") + 7));
    await input(page).dispatchEvent("input");
    await button(page, "Earlier").click();
    await button(page, "Go to line 6012").click();
    expect(await input(page).evaluate((box) => box.value.slice(box.selectionStart, box.selectionEnd))).toBe("$x99, %stack.0, 0");
  });

  test("is copied and replaced whole when all of its part is selected", async ({ page, context }) => {
    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    await input(page).press("Control+a");
    await input(page).press("Control+c");
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(long);
    await example(page, "A free register");
    await example(page, "Your MIR");
    await expect(part(page)).toBeVisible();
    await input(page).fill(far);
    await expect(part(page)).toBeHidden();
    await expect(input(page)).toHaveValue(far);
  });

  test("survives a crash whole", async ({ page }) => {
    await crash(page);
    await expect(input(page)).toHaveValue(long);
  });
});

test("a crash says so and keeps the text", async ({ page }) => {
  await paste(page, far);
  await crash(page);
  await expect(input(page)).toHaveValue(far);
});

async function crash(page) {
  page.removeAllListeners("pageerror");
  // Yew panics when the document refuses to make an element.
  await page.evaluate(() => {
    const create = document.createElement.bind(document);
    document.createElement = (tag) => create(tag === "dialog" ? "not a tag" : tag);
  });
  await button(page, "Help").click();
  await expect(page.getByRole("alert")).toContainText("regscope has crashed");
}
