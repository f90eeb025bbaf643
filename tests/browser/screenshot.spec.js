import { expect, test } from "@playwright/test";
import { button, cell, example, open, sentence } from "./page.js";

test("the README's picture", async ({ page }) => {
  await open(page);
  await example(page, "Already scavenged");
  await button(page, "Next spill").click();
  await button(page, "Next step").click();
  await cell(page, "$vgpr0").click();
  await expect(sentence(page)).toContainText("The restore of $vgpr1");
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT, animations: "disabled" });
});
