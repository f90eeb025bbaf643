// What passes between an embed and the page around it, and what must not.
import AxeBuilder from "@axe-core/playwright";
import { deflateSync } from "node:zlib";
import { expect } from "@playwright/test";
import { FREE, element, expectTheme, set, started, stepOf, test } from "./host.js";
import { button, cell, example, lines, paste, position, sentence } from "./page.js";

test.use({ storageState: { cookies: [], origins: [] } });

const THEMES = `<style>
  :root { color-scheme: light dark }
  .night { color: oklch(0.9 0 0); background: black }
</style>`;

test("the theme is the host's unless `theme` is set", async ({ page, host }) => {
  await host.open(element(), { head: THEMES });
  const embed = await started(page);
  await expectTheme(embed, "light");
  for (const around of ["html", "body", "main"]) {
    await set(page.locator(around), "class", "night");
    await expectTheme(embed, "dark");
    await set(page.locator(around), "class", null);
    await expectTheme(embed, "light");
  }
  await page.emulateMedia({ colorScheme: "dark" });
  await expectTheme(embed, "dark");
  await set(embed, "theme", "light");
  await expectTheme(embed, "light");
});

test("a page with no dark theme keeps its embed light on a dark system", async ({ page, host }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await host.open(element());
  await expectTheme(await started(page), "light");
});

test("the host's styles change nothing inside", async ({ page, host }) => {
  await host.open(element('theme="light" panels="code registers request frame"'));
  const embed = await started(page);
  await expect(embed.locator(".toolbar .verdict")).toContainText(/sound/i);
  const looks = () =>
    embed.locator(".regscope").evaluate((view) => {
      const style = getComputedStyle(view);
      const inherited = [...style].filter((name) => !name.startsWith("--")).map((name) => `${name}: ${style.getPropertyValue(name)}`);
      const parts = [...view.querySelectorAll("*")].map((node) => {
        const [{ width, height }, { color, backgroundColor }] = [node.getBoundingClientRect(), getComputedStyle(node)];
        return `${node.tagName} ${width.toFixed()} ${height.toFixed()} ${color} ${backgroundColor}`;
      });
      return [...inherited, ...parts];
    });
  const before = await looks();
  await page.addStyleTag({
    content: `html { font-size: 10px; direction: rtl; --ink: red; --tone: red; --fill: red; --row: 9px }
      * { color: red !important; font: italic 40px/3 cursive !important; letter-spacing: 4px; text-align: right;
          text-transform: uppercase; white-space: pre; text-indent: 2em; cursor: wait; box-sizing: border-box }
      button, pre, .code, .pane, .regscope, #regscope { display: none !important }`,
  });
  expect(await looks()).toEqual(before);
});

test("keys go to whichever has the focus, the host or the embed", async ({ page, host }) => {
  await host.open(`<input aria-label="Search">${element('step="2"')}`);
  const embed = await started(page);
  await page.evaluate(() => document.addEventListener("keydown", (event) => (window.heard ??= []).push(event.key)));
  expect(await page.evaluate(() => document.activeElement.tagName)).toBe("BODY");
  await page.keyboard.press("ArrowRight");
  await page.getByRole("textbox", { name: "Search" }).press("End");
  expect(await stepOf(embed)).toBe(2);

  await sentence(embed).click();
  await page.keyboard.press("ArrowRight");
  expect(await stepOf(embed)).toBe(3);
  await button(embed, "Edit MIR").click();
  await embed.getByLabel("MIR input").pressSequentially("s/?");
  expect(await page.evaluate(() => window.heard)).toEqual(["ArrowRight", "End"]);
});

test("the host's URL, history, storage and styles are left alone", async ({ page, host, context }) => {
  await host.open(element());
  const embed = await started(page);
  await page.evaluate(() => (location.hash = "v1.theirs"));
  const state = () =>
    page.evaluate(() => [location.href, history.length, document.title, sessionStorage.length, document.head.innerHTML, document.adoptedStyleSheets.length]);
  const before = await state();
  await button(embed, "forward").click();
  await button(embed, "Edit MIR").click();
  await paste(embed, FREE);
  await expect(embed.locator(".code")).toContainText("SW $x13");
  await expect(embed.getByRole("alert")).toHaveCount(0);
  expect(await state()).toEqual(before);
  expect(await context.storageState({ indexedDB: true })).toEqual({ cookies: [], origins: [] });
});

test("starting and stepping do not scroll the host", async ({ page, host }) => {
  await host.open(`<div style="height: 850px"></div>${element()}`);
  const embed = page.locator("reg-scope");
  await expect(position(embed)).toBeVisible({ timeout: 20_000 });
  for (const step of ["1", "first-spill", "last"]) await set(embed, "step", step);
  await expect(sentence(embed)).toContainText("Done");
  expect(await page.evaluate(() => scrollY)).toBe(0);
});

for (const width of [716, 360]) {
  test(`an embed fits a window of ${width} px and keeps its height while stepping`, async ({ page, host }) => {
    await page.setViewportSize({ width, height: 900 });
    await host.open(element('step="1"'));
    const embed = await started(page);
    await expect(embed.locator(".toolbar .verdict")).toContainText(/sound/i);
    const sizes = new Set();
    for (let step = await embed.evaluate((node) => node.steps); step; step--) {
      await set(embed, "step", step);
      sizes.add((await embed.boundingBox()).height);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    }
    expect([...sizes]).toHaveLength(1);
  });
}

test("the full page opens on the same view", async ({ page, host, context }) => {
  await host.open(element('walk="forward" step="2"', FREE));
  const embed = await started(page);
  await button(embed, "Next step").click();
  await cell(embed, "$x11").click();
  const [full] = await Promise.all([context.waitForEvent("page"), embed.getByRole("link", { name: "Open in the full page" }).press("Enter")]);
  await expect(sentence(full)).toHaveText(await sentence(embed).innerText(), { timeout: 20_000 });
  await expect(position(full)).toHaveText(/^3 \//);
  await expect(button(full, "forward")).toHaveAttribute("aria-pressed", "true");
  await expect(cell(full, "$x11")).toHaveAttribute("aria-pressed", "true");
  expect(full.url()).toContain(`${host.url}index.html#`);
});

test("on paper an embed is light and has no controls", async ({ page, host }) => {
  await host.open(element('theme="dark"'));
  const embed = await started(page);
  await page.emulateMedia({ media: "print" });
  await expectTheme(embed, "light");
  for (const shown of [lines(embed, "spill"), sentence(embed), position(embed)]) await expect(shown).toBeVisible();
  for (const name of ["Edit MIR", "Next step"]) await expect(button(embed, name)).toBeHidden();
});

for (const colorScheme of ["light", "dark"]) {
  test(`axe finds nothing in a ${colorScheme} page with embeds`, async ({ page, host }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    await host.open(element('panels="code registers request frame" select="x8"') + element("readonly") + element("", "nonsense"), { head: THEMES });
    await started(page, 1);
    await page.locator("reg-scope").last().scrollIntoViewIfNeeded();
    await expect(page.locator(".regscope")).toHaveCount(3);
    const embed = await started(page);
    await button(embed, "Edit MIR").click();
    await expectTheme(embed, colorScheme);
    const { violations } = await new AxeBuilder({ page }).analyze();
    expect(violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`))).toEqual([]);
  });
}

test("the keyboard alone gets into an embed, works it, and gets out", async ({ page, host }) => {
  test.slow();
  await host.open(`${element('step="1"')}<a href="#after">After</a>`);
  const embed = await started(page);
  const tabTo = async (target) => {
    for (let presses = 0; presses < 80 && !(await target.evaluate((node) => node.matches(":focus"))); presses++) await page.keyboard.press("Tab");
    await expect(target).toBeFocused();
  };
  await tabTo(button(embed, "forward"));
  await page.keyboard.press("Enter");
  await expect(button(embed, "forward")).toHaveAttribute("aria-pressed", "true");
  await page.keyboard.press("?");
  await expect(embed.getByRole("dialog")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(button(embed, "forward")).toBeFocused();
  await page.keyboard.press("End");
  await expect(sentence(embed)).toContainText("Done");

  await tabTo(embed.locator('.cell[data-reg][tabindex="0"]'));
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(embed.locator(".cell[data-reg]:focus")).toHaveAttribute("aria-pressed", "true");
  await tabTo(button(embed, "First step"));
  await page.keyboard.press(" ");
  expect(await stepOf(embed)).toBe(1);
  await tabTo(page.getByRole("link", { name: "After" }));
});

test("the share dialog's element and iframe show the same view on another site", async ({ page, host, serving }) => {
  test.slow();
  const site = await serving();
  await page.goto(site.url);
  await example(page, "An emergency spill");
  await button(page, "Previous step").click();
  const said = await sentence(page).innerText();
  await button(page, "Share").click();
  const snippets = await page.getByRole("dialog").getByRole("textbox").evaluateAll((boxes) => boxes.map((box) => box.value));
  const [script, frame] = ["<script", "<iframe"].map((start) => snippets.find((snippet) => snippet.startsWith(start)));

  await host.open(script, { script: null, policy: null });
  await expect(sentence(await started(page))).toHaveText(said);

  await host.open(frame, { script: null });
  const inside = page.frameLocator("iframe");
  await expect(sentence(await started(inside))).toHaveText(said);
  await expect(button(inside, "Share")).toHaveCount(0);
  const overflow = await inside.locator("html").evaluate((root) => [root.scrollWidth - root.clientWidth, root.scrollHeight - root.clientHeight]);
  expect(overflow).toEqual([0, 0]);
});

test("the iframe form takes attributes from its query, and stores nothing", async ({ page, host, context }) => {
  host.files.set("/free.mir", { text: FREE });
  await host.open(`<iframe width="700" height="760" src="${host.url}?embed&src=/free.mir&step=2&theme=dark&readonly&onclick=x"></iframe>`, { script: null });
  const embed = await started(page.frameLocator("iframe"));
  await expect(position(embed)).toHaveText(/^2 \//);
  await expectTheme(embed, "dark");
  expect(await embed.evaluate((node) => node.getAttributeNames())).toEqual(["src", "step", "theme", "readonly"]);
  expect((await context.storageState()).origins).toEqual([]);
});

test("the iframe's query applies to its fragment", async ({ page, host }) => {
  const fragment = `v1.${deflateSync(JSON.stringify({ text: FREE })).toString("base64url")}`;
  await host.open(`<iframe width="700" height="760" src="${host.url}?embed&walk=forward&step=2#${fragment}"></iframe>`, { script: null });
  const embed = await started(page.frameLocator("iframe"));
  await expect(embed.locator(".code")).toContainText("SW $x13");
  await expect(button(embed, "forward")).toHaveAttribute("aria-pressed", "true");
  await expect(position(embed)).toHaveText(/^2 \//);
});

test("the step reads back at once", async ({ page, host }) => {
  await host.open(element());
  const read = (view) => [3, "last", 3].map((step) => ((view.step = step), view.step === view.steps ? "last" : view.step));
  expect(await (await started(page)).evaluate(read)).toEqual([3, "last", 3]);
});
