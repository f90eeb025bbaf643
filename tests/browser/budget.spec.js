import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { element, test } from "./host.js";

/** docs/performance.md has the profile. */
const BUDGET_KB = 1050;

test("an embed's download stays within its budget", async ({ page, host }) => {
  const bodies = [];
  page.on("response", (response) => response.url().startsWith(host.url) && bodies.push(response.body()));
  await host.open(element());
  await expect(page.locator(".verdict")).toContainText("sound");
  const sizes = (await Promise.all(bodies)).map((body) => gzipSync(body, { level: 9 }).length);
  const kilobytes = Math.ceil(sizes.reduce((sum, size) => sum + size) / 1000);
  console.log(`An embed downloads ${kilobytes} kB in ${sizes.length} files, gzipped.`);
  expect(kilobytes).toBeGreaterThan(100);
  expect(kilobytes).toBeLessThanOrEqual(BUDGET_KB);
});
