// Files as compilers print them.
import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { button, drop, lines, mir, open, paste, position, settled } from "./page.js";

test.beforeEach(({ page }) => open(page));

const captured = (name) => readFileSync(new URL(`../logs/${name}`, import.meta.url), "utf8");

test("a file from clang -O2 -g is dropped and stepped to its end", async ({ page }) => {
  await drop(page, { "input.mir": captured("aarch64-debug.mir") });
  await expect(page.getByRole("button", { name: /^Function/ })).toHaveAccessibleName("Function: @far");
  await settled(page);
  await button(page, "First step").click();
  const steps = Number((await position(page).innerText()).match(/\d+/g).at(-1));
  for (let step = 1; step < steps; step++) await button(page, "Next step").click();
  await expect(button(page, "Next step")).toBeDisabled();
  await expect(lines(page, "original").filter({ hasText: "RET_ReallyLR" })).toHaveCount(1);
  await expect(page.locator(".verdict")).toContainText("sound");
  await expect(page.locator(".provenance")).toHaveText("as in LLVM 22");
});

test("a file from another release says so", async ({ page }) => {
  await paste(page, captured("clang-16.mir"));
  await expect(page.locator(".context")).toContainText(/seems to be from LLVM 16.*the replay is LLVM 22's/);
});

test("a misspelt key is named, and the run is neither LLVM's nor sound", async ({ page }) => {
  await paste(page, mir("failures/riscv64-spill-across-sp-adjust").replace("size: 8192", "sise: 8192"));
  await expect(page.locator(".context")).toContainText(/line \d+: LLVM has no key sise.*the nearest is size/);
  await expect(page.locator(".verdict")).toContainText("unverified");
  await expect(page.locator(".provenance")).not.toContainText("as in");
});
