import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { test } from "./host.js";

/** docs/performance.md has the profile. */
const BUDGET_KB = 400;

test("an embedded lesson shows its first step within the budget, and plays to its end with no engine", async ({ page, host }) => {
  const responses = [];
  page.on("response", (response) => response.url().startsWith(host.url) && responses.push(response));
  await host.open('<reg-scope lesson="first-spill"></reg-scope>');
  await expect(page.locator(".verdict")).toContainText("sound");
  const sizes = await Promise.all(responses.map(async (response) => gzipSync(await response.body(), { level: 9 }).length));
  const kilobytes = Math.ceil(sizes.reduce((sum, size) => sum + size) / 1000);
  console.log(`An embedded lesson downloads ${kilobytes} kB in ${sizes.length} files, gzipped.`);
  expect(kilobytes).toBeGreaterThan(100);
  expect(kilobytes).toBeLessThanOrEqual(BUDGET_KB);
  for (let turn = 0; turn < 6; turn++) await page.getByRole("button", { name: "Continue" }).click();
  await expect(page.locator(".sentence")).toContainText("Done");
  expect(responses.length).toBe(sizes.length);
});
