// Playwright drives only its own patched Firefox. Puppeteer drives the one that people have.
import { expect } from "@playwright/test";
import puppeteer from "puppeteer-core";
import { CSP, article, element, test } from "./host.js";

test("the page and an embed step in Firefox", async ({ serving }) => {
  test.setTimeout(180_000);
  const site = await serving();
  const headers = { "Content-Type": "text/html", "Content-Security-Policy": CSP };
  site.files.set("/host.html", { text: article(element(), `${site.url}regscope.js`), headers });

  expect(process.env.FIREFOX, "FIREFOX is the path of Firefox; ./dev test sets it").toBeTruthy();
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: process.env.FIREFOX, timeout: 90_000 });
  try {
    const [page, errors] = [await browser.newPage(), []];
    page.on("pageerror", (error) => errors.push(error.message));
    for (const url of [site.url, `${site.origin}/host.html`]) {
      await page.goto(url);
      const find = (selector) => page.$(`pierce/${selector}`);
      const text = async (selector) => (await find(selector))?.evaluate((node) => node.textContent);
      await expect.poll(() => text('.line[data-role="spill"] .text'), { timeout: 60_000 }).toContain("SD killed $x8, $x2, 0");
      expect(await (await find(".regscope")).evaluate((view) => getComputedStyle(view).backgroundColor)).not.toBe("rgba(0, 0, 0, 0)");
      await (await find('[aria-label="First step"]')).click();
      await page.keyboard.press("ArrowRight");
      await expect.poll(() => text(".position")).toMatch(/^2 \//);
    }
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});
