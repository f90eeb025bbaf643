import { expect, test } from "@playwright/test";
import { button, cell, open, sentence } from "./page.js";

test("the README's picture", async ({ page }) => {
  await open(page);
  await button(page, "Assembly").click();
  await cell(page, "$x10").click();
  await page.locator(".token", { hasText: "lui" }).hover();
  await expect(sentence(page)).toContainText("s0 gets its value back");
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT, animations: "disabled" });
});
