import { expect, test } from "@playwright/test";
import { button, drop, lines, log, mir, open, paste, settled } from "./page.js";

test.beforeEach(({ page }) => open(page));

const far = mir("failures/riscv64-spill-across-sp-adjust");

test("a log shows its assumptions, and offers its own result for comparison", async ({ page }) => {
  await paste(page, log("riscv64"));
  await page.getByRole("button", { name: "Function: @far" }).click();
  await page.getByRole("button", { name: /^@near/ }).click();
  await expect(page.locator(".provenance")).toHaveText("rests on open assumptions");
  await expect(page.getByLabel("triple", { exact: true })).toHaveValue("riscv64");
  await button(page, "Compare the two").click();
  await expect(page.locator(".titles > div").last()).toContainText("sound");
  await button(page, "Back to the steps").click();

  while (await button(page, "It is right").count()) {
    await button(page, "It is right").first().click();
    await settled(page);
  }
  await expect(page.locator(".provenance")).toHaveText("as in LLVM 22");
  await page.getByLabel("frame-pointer").fill("all");
  await page.keyboard.press("Enter");
  await expect(page.locator(".context")).toContainText("where regscope has");
});

test("a lit test's RUN line can be picked", async ({ page }) => {
  await paste(page, `# RUN: llc -mtriple riscv32 \\\n# RUN:   -run-pass=prologepilog %s -o - | FileCheck %s\n${far}`);
  await expect(lines(page, "spill").first()).toContainText("SW");
  await page.getByLabel("RUN line").selectOption({ index: 1 });
  await expect(lines(page, "spill").first()).toContainText("SD");
});

test("a diff in a Markdown fence runs as the file would", async ({ page }) => {
  await paste(page, `Here is the test:\n\n\`\`\`diff\n${far.replace(/^(?=.)/gm, "+")}\`\`\``);
  await expect(lines(page, "spill").first()).toContainText("SD killed $x11");
});

test("a fragment runs under visible assumptions", async ({ page }) => {
  await paste(page, "SW $x10, %stack.0, 0\nPseudoRET");
  await expect(page.locator(".assumption .open").first()).toBeVisible();
  await expect(page.locator(".context")).toContainText("stack.0");
});

test("LLVM IR gets the command that turns it into MIR", async ({ page }) => {
  await paste(page, 'target triple = "riscv64"\ndefine i32 @f() {\n  ret i32 0\n}\n');
  await expect(page.getByRole("alert")).toContainText(/LLVM IR.*-stop-before=prologepilog/s);
});

test("a dropped UTF-16 file's functions are marked and can be searched", async ({ page }) => {
  const named = (text, name) => text.replace(/name: \w+/, `name: ${name}`);
  const plain = far.replace("8192", "8");
  const text = Array.from({ length: 300 }, (_, index) => named(plain, `plain${index}`)).join("");
  const all = `\ufeff${text}${named(far, "big")}${mir("failures/riscv64-no-slot-offset-past-object")}`;
  await drop(page, { "many.mir": Buffer.from(all, "utf16le") });
  await page.getByRole("button", { name: /^Function: @.*past_object/ }).click();
  const listed = page.locator(".functions button");
  await expect(listed.nth(0)).toContainText("past_object ✕ fails", { timeout: 20_000 });
  await expect(listed.nth(1)).toContainText("@big ◆ spills");
  await page.getByLabel("Search functions").fill("plain29");
  await expect(listed).toHaveCount(11);
  await listed.last().click();
  await expect(page.locator(".function")).toContainText("@plain299");
});

test("a large file opens with progress", async ({ page }) => {
  const buffer = Buffer.from(far.replace("8192", "3000").replace("    SD $x10", `${"    $x10 = ADDI $x10, 1\n".repeat(15_000)}    SD $x10`));
  await page.evaluate(() => {
    const note = () => (window.said ??= new Set()).add(document.querySelector(".working")?.textContent);
    new MutationObserver(note).observe(document.body, { childList: true, characterData: true, subtree: true });
  });
  await button(page, "Edit MIR").click();
  await page.getByLabel("Open a file…").setInputFiles({ name: "long.mir", mimeType: "text/plain", buffer });
  await expect(page.locator(".function")).toContainText("@riscv64");
  await expect(page.locator(".toolbar .verdict")).toContainText("sound", { timeout: 25_000 });
  expect(await page.evaluate(() => [...window.said])).toEqual(expect.arrayContaining(["Reading…", "Running…"]));
});

test("a bad assumption gets its error at its own field", async ({ page }) => {
  await paste(page, log("aarch64"));
  const field = page.getByLabel("triple", { exact: true });
  await field.fill("aarch46");
  await field.press("Enter");
  await expect(field).toHaveAttribute("aria-invalid", "true");
  await expect(page.locator(".assumption .fault")).toContainText("aarch46");
  await field.fill("aarch64");
  await field.press("Enter");
  await expect(field).toHaveAttribute("aria-invalid", "false");
  await expect(lines(page, "original").first()).toBeVisible();
});

test("the function search matches parts of words, and takes Enter", async ({ page }) => {
  await paste(page, far + far.replace(/name: \w+/, "name: decodeHuffmanBlock"));
  await page.getByRole("button", { name: /^Function/ }).click();
  await page.keyboard.type("huff");
  await expect(page.locator(".functions button")).toHaveCount(1);
  await page.keyboard.press("Enter");
  await expect(page.locator(".function")).toContainText("@decodeHuffmanBlock");
  await expect(page.getByRole("dialog")).toHaveCount(0);
});
