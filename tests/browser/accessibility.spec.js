import AxeBuilder from "@axe-core/playwright";
import { expect, test } from "@playwright/test";
import { button, cell, example, open, paste, sentence } from "./page.js";

const VIEWS = {
  "a nested request": (page) => example(page, "Already scavenged"),
  "a failure": (page) => example(page, "No emergency slot"),
  "a fragment": (page) => paste(page, "SW $x10, %stack.0, 4000\nPseudoRET"),
  "a comparison": (page) => button(page, "Compare").click(),
  "the Share dialog": (page) => button(page, "Share").click(),
  "the help": (page) => button(page, "Help").click(),
  "a lesson's question": async (page) => {
    await page.goto("/?lesson=reserve-super-regs");
    await button(page, "Continue").click();
    await cell(page, "$t2_y").click();
  },
};

for (const colorScheme of ["light", "dark"]) {
  for (const [name, show] of Object.entries(VIEWS)) {
    test(`axe finds nothing in ${name}, ${colorScheme}`, async ({ page }) => {
      await page.emulateMedia({ colorScheme });
      await open(page);
      await show(page);
      const { violations } = await new AxeBuilder({ page }).analyze();
      expect(violations.map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary])).toEqual([]);
    });
  }
}

async function tabTo(page, target) {
  for (let presses = 0; !(await target.evaluate((node) => node === document.activeElement)); presses++) {
    expect(presses).toBeLessThan(150);
    await page.keyboard.press("Tab");
  }
}

test("a lesson is opened and answered by keyboard alone", async ({ page }) => {
  const press = async (target) => {
    await tabTo(page, target);
    await page.keyboard.press("Enter");
  };
  await open(page);
  await press(button(page, "Lessons"));
  await press(page.getByRole("button", { name: "Reading a real failure" }));
  for (let turn = 0; turn < 3; turn++) await press(button(page, "Continue"));
  await tabTo(page, cell(page, "$x0"));
  for (let number = 0; number < 11; number++) await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.locator(".question")).toContainText("Right");
  await page.keyboard.press("End");
  await expect(sentence(page)).toContainText("no emergency slot was reserved");
  await press(page.locator("summary", { hasText: "Switches" }));
  await expect(page.locator(".popover")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.locator(".popover")).toBeHidden();
});
