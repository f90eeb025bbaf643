// The first screen, the tour, the two notations and practice.
import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { element, set, started, test } from "./host.js";
import { button, cell, lines, open, position, sentence, settled, share, stepTo } from "./page.js";

async function expectAccessible(page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  expect(violations.map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary])).toEqual([]);
}

test.describe("someone who has never been here", () => {
  test.use({ storageState: { cookies: [], origins: [] } });

  for (const colorScheme of ["light", "dark"]) {
    test(`takes the tour by keyboard, and is not welcomed twice, ${colorScheme}`, async ({ page, context }) => {
      await page.emulateMedia({ colorScheme });
      await page.goto("/");
      await page.getByRole("button", { name: "Explore an example" }).focus();
      await expectAccessible(page);
      await page.keyboard.press("Enter");
      await expect(position(page)).toHaveText(/^1 /);
      await expectAccessible(page);
      for (const pane of ["code", "frame", "registers", "request", "timeline"]) {
        await expect(page.locator(`[data-tour=${pane}] .${pane}`)).toHaveCSS("outline-style", "solid");
        await page.keyboard.press("Enter");
      }
      await expect(page.locator(".tour")).toHaveCount(0);
      await expect(lines(page, "original").nth(3)).toHaveText("sd a0, 0(%stack.0)");
      const again = await context.newPage();
      await again.goto("/");
      await expect(sentence(again)).toContainText("s0");
    });
  }

  test("can start the course, or paste, or skip the tour", async ({ page }) => {
    await page.goto("/");
    await page.reload();
    await page.getByRole("button", { name: "Paste your own" }).click();
    await expect(page.getByRole("textbox", { name: "MIR input" })).toBeVisible();
    await page.goto("/");
    await page.getByRole("button", { name: "Take the course" }).click();
    await expect(page.locator(".lesson .progress")).toHaveText(/^1 of/);
    await button(page, "Help").click();
    await button(page, "Take the tour").click();
    await button(page, "Skip the tour").click();
    await expect(page.locator(".tour")).toHaveCount(0);
  });
});

test("assembly reaches the code, the grid, the frame, the sentence and the link", async ({ page }) => {
  await open(page);
  await expect(lines(page, "restore")).toHaveText("$x8 = LD $x2, 0");
  await button(page, "Assembly").click();
  await expect(lines(page, "restore")).toHaveText("ld s0, 0(sp)");
  await expect(cell(page, "$x10").locator(".label")).toHaveText("a0");
  await expect(page.locator(".box.occupied")).toContainText("s0");
  await expect(sentence(page)).not.toContainText("$x");
  await expect(page.locator(".line", { hasText: "sd a0" }).locator(".was")).toHaveText("was sd a0, 0(%stack.0)");
  await expect(lines(page, "original").first()).toContainText("INLINEASM");
  const link = await share(page);
  await button(page, "Assembly").click();
  await page.goto("about:blank");
  await page.goto(link);
  await expect(lines(page, "restore")).toHaveText("ld s0, 0(sp)");
});

test("assembly is an attribute", async ({ page, host }) => {
  await host.open(element("assembly", "# RUN: llc -mtriple=riscv32\nname: f\nbody: |\n  bb.0:\n    PseudoRET"));
  const embed = await started(page);
  await expect(lines(embed, "original")).toHaveText("ret");
  await set(embed, "assembly", null);
  await expect(lines(embed, "original")).toHaveText("PseudoRET");
});

test("each word explains itself, and lights what it stands for", async ({ page }) => {
  await open(page);
  const [meaning, token] = [page.locator(".meaning"), (text) => page.locator(".token").getByText(text, { exact: true }).first()];
  await token("LUI").hover();
  await expect(meaning).toContainText("Load upper immediate");
  await token("killed").hover();
  await expect(meaning).toContainText("nothing reads this value again");
  await token("$x10").hover();
  await expect(meaning).toContainText("a0 in assembly): an argument");
  await expect(cell(page, "$x10")).toHaveClass(/lit/);
  await expect(page.locator(".token.lit.write")).toHaveCount(1);
  await expect(page.locator(".lane.lit").first()).toBeVisible();
  await page.locator(".box", { hasText: "%stack.1" }).hover();
  await expect(page.locator(".line.lit")).toContainText("$x12");
  await page.locator(".code .scroller").focus();
  await page.keyboard.press("ArrowDown");
  await expect(meaning).toContainText("Register $x8");
});

test("the timeline's phases can be clicked, and a spilled value travels unless motion is unwanted", async ({ page }) => {
  await open(page);
  await expect(page.locator(".phase small")).toHaveText(["saves", "layout", "prologue", "walk", "virtual registers"]);
  await page.locator(".phase", { hasText: "prologue" }).click();
  await expect(sentence(page)).toContainText("The prologue and epilogue go in");
  const journeys = () => page.locator(".traveller").evaluate((chip) => chip.getAnimations().length);
  await button(page, "Next spill").click();
  await expect.poll(journeys).toBe(1);
  await expect.poll(journeys).toBe(0);
  await page.emulateMedia({ reducedMotion: "reduce" });
  await stepTo(page, /gets its value back/);
  expect(await journeys()).toBe(0);
});

/** Answers an exercise wrongly, and then rightly by trying each answer. */
async function tryEach(page, answers) {
  const question = page.locator(".question");
  for (const answer of await answers.elementHandles()) {
    await answer.press("Enter");
    await expect(question).not.toHaveAttribute("data-answer", "open");
    if ((await question.getAttribute("data-answer")) === "right") break;
    await expect(question).toContainText(/Not (quite|that one)\. \S+/);
  }
  await expect(question).toContainText("Right");
}

for (const name of ["riscv-1-4711", "gpu-3-7"]) {
  test(`each kind of exercise is played by keyboard, in ${name}`, async ({ page }) => {
    const next = async (title) => {
      await button(page, "Next exercise").press("Enter");
      await expect(page.locator(".lesson h2")).toContainText(title);
      await settled(page);
      await expectAccessible(page);
    };
    await page.goto(`/?practice=${name}`);
    await expect(page.locator('.cell[data-status="live"], .lane.above')).toHaveCount(0);
    await button(page, "Check").press("Enter");
    // Each objection names a register that is marked wrongly.
    while ((await page.locator(".question").getAttribute("data-answer")) !== "right") {
      const register = await page.locator(".question code").first().innerText();
      await page.getByRole("button", { name: new RegExp(`^${register}:`) }).press("Enter");
      await button(page, "Check").press("Enter");
    }
    await next("does it fit");
    await tryEach(page, page.getByRole("button", { name: /^It / }));
    await next("which register");
    await tryEach(page, page.locator('.cell[data-reg]:not([data-status="reserved"])'));
    await next("restore");
    await tryEach(page, page.locator(".pick"));
    await next("fault");
    await expect(page.locator(".verdict, .blamed")).toHaveCount(0);
    await tryEach(page, page.locator(".pick"));
    await page.reload();
    await expect(page.locator(".lesson h2")).toContainText("Exercise 5");
    await button(page, "Lessons").click();
    await page.getByRole("button", { name: /Go on with .* of 5 right/ }).click();
    await expect(page.locator(".lesson h2")).toContainText("Exercise 6");
  });
}

test("progress in the course is kept", async ({ page }) => {
  await page.goto("/?lesson=first-spill");
  await button(page, "Continue").click();
  await open(page);
  await button(page, "Lessons").click();
  await expect(page.getByRole("button", { name: "first emergency spill" })).toContainText("2 of 7");
  await expectAccessible(page);
  await page.getByRole("group", { name: "AMD GPU" }).getByRole("button", { name: "Level 2" }).click();
  await expect(page.locator(".lesson")).toContainText("Level 2");
});

test("a phone has two rows of toolbar, and the code and the sentence in view together", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  for (const url of ["/", "/?lesson=failure", "/?lesson=far-slot"]) {
    await page.goto(url);
    await expect(sentence(page)).toBeInViewport({ ratio: 1 });
    expect((await page.locator(".toolbar").boundingBox()).height).toBeLessThan(90);
    const [code, timeline] = await Promise.all([".code", ".timeline"].map((part) => page.locator(part).boundingBox()));
    expect(timeline.y - code.y).toBeGreaterThan(190);
  }
  await button(page, "More").click();
  await expect(button(page, "Share")).toBeVisible();
});

for (const width of [360, 800, 1280]) {
  test(`an embedded lesson fits 600 px on each page, at ${width} px`, async ({ page, host }) => {
    await page.setViewportSize({ width, height: 800 });
    await host.open('<reg-scope lesson="first-spill"></reg-scope>');
    const embed = await started(page);
    for (let turn = 0; turn < 7; turn++) {
      expect((await embed.boundingBox()).height).toBeLessThanOrEqual(600);
      await embed.locator(".lesson .primary").click();
    }
  });
}

test("the Switches menu leaves the grid in view", async ({ page }) => {
  await open(page);
  await page.locator("summary", { hasText: "Switches" }).click();
  const [menu, grid] = await Promise.all([".popover", ".registers"].map((part) => page.locator(part).boundingBox()));
  expect(menu.x + menu.width).toBeLessThanOrEqual(grid.x);
});
