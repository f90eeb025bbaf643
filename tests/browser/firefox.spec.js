// Playwright drives only its own patched Firefox. Puppeteer drives the one that people have.
import { expect } from "@playwright/test";
import puppeteer from "puppeteer-core";
import { CSP, FREE, article, element, test } from "./host.js";

test("the main paths work in Firefox", async ({ serving }) => {
  test.setTimeout(300_000);
  const site = await serving();
  const headers = { "Content-Type": "text/html", "Content-Security-Policy": CSP };
  site.files.set("/host.html", { text: article(element(), `${site.url}regscope.js`), headers });

  expect(process.env.FIREFOX, "FIREFOX is the path of Firefox; ./dev test sets it").toBeTruthy();
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: process.env.FIREFOX, timeout: 90_000 });
  try {
    const [page, errors] = [await browser.newPage(), []];
    page.on("pageerror", (error) => errors.push(error.message));
    await page.setViewport({ width: 1440, height: 900 });
    const find = async (selector) => {
      await expect.poll(() => page.$(`pierce/${selector}`), { message: selector, timeout: 60_000 }).toBeTruthy();
      return page.$(`pierce/${selector}`);
    };
    const shows = (selector) => expect.poll(async () => (await find(selector)).evaluate((node) => node.textContent), { timeout: 60_000 });
    const click = async (name) => {
      const buttons = await page.$$("pierce/button");
      const names = await Promise.all(buttons.map((each) => each.evaluate((node) => node.textContent)));
      await buttons[names.indexOf(name)].click();
    };

    for (const url of [`${site.origin}/host.html`, site.url]) {
      await test.step(`step and paste at ${url}`, async () => {
        await page.goto(url);
        if (url === site.url) await (await find('[aria-label="Examples"]')).select("0");
        await shows('.line[data-role="spill"] .text').toContain("SD killed $x8, $x2, 0");
        expect(await (await find(".regscope")).evaluate((view) => getComputedStyle(view).backgroundColor)).not.toBe("rgba(0, 0, 0, 0)");
        await (await find('[aria-label="First step"]')).click();
        await page.keyboard.press("ArrowRight");
        await shows(".position").toMatch(/^2 \//);

        await click("Edit MIR");
        await copy(page, FREE);
        await (await find('[aria-label="MIR input"]')).click();
        await withControl(page, "a", "v");
        await shows(".code").toContain("SW $x13");
      });
    }
    await test.step("reload", async () => {
      await (await find('[aria-label="First step"]')).click();
      await page.reload();
      await shows(".code").toContain("SW $x13");
      await shows(".position").toMatch(/^1 \//);
    });
    await test.step("link", async () => {
      await click("Share");
      const link = await (await find('textarea[aria-label="Link"]')).evaluate((box) => box.value);
      await page.evaluate(() => localStorage.clear());
      await page.goto("about:blank");
      await page.goto(link);
      await shows(".code").toContain("SW $x13");
    });
    await test.step("lesson", async () => {
      await page.goto(`${site.url}?lesson=first-spill`);
      await shows(".progress").toMatch(/^1 of/);
      for (let turn = 0; turn < 3; turn++) await click("Continue");
      await (await find('.cell[data-reg="$x16"]')).click();
      await shows(".question").toContain("Right");
    });
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});

async function withControl(page, ...keys) {
  await page.keyboard.down("Control");
  for (const key of keys) await page.keyboard.press(key);
  await page.keyboard.up("Control");
}

/** Puts a text on the clipboard, from a box of its own. */
async function copy(page, value) {
  const box = await page.evaluateHandle((value) => document.body.appendChild(Object.assign(document.createElement("textarea"), { value })), value);
  await box.focus();
  await withControl(page, "a", "c");
  await box.evaluate((node) => node.remove());
}
