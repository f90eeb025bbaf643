// The step keys work after each control, even one that vanishes when it is used.
import { expect, test } from "@playwright/test";
import { button, cell, example, log, mir, open, paste, position } from "./page.js";

test.beforeEach(({ page }) => open(page));

const click = (name) => (page) => button(page, name).first().click();
const press = (key) => (page) => page.keyboard.press(key);
const show = (label) => (page) => example(page, label);
const first = (selector) => (page) => page.locator(selector).first().click();
const switches = first(".menu summary");
const lesson = [click("Lessons"), (page) => page.getByRole("button", { name: "first emergency spill" }).click(), click("Continue")];
const question = [...lesson, click("Continue"), click("Continue")];
const pick = (page) => cell(page, "$x8").click();

const USES = {
  "the Examples menu": [(page) => page.getByLabel("Examples").focus(), show("A free register")],
  "the Target menu": [(page) => page.getByLabel("Target").focus(), (page) => page.getByLabel("Target").selectOption({ label: "riscv64" })],
  "the walk": [click("forward")],
  "a switch": [switches, first(".switch input"), press("Escape")],
  "Reset all": [switches, click("Reset all"), press("Escape")],
  "a register": [pick],
  "Show the instruction": [pick, click("Show the instruction")],
  "a what-if": [pick, click("What if it were reserved?")],
  "Run it as it is": [click("One emergency slot more"), click("Run it as it is")],
  "a folded group": [show("Reserved tuples"), first(".cell.folded")],
  "a request's link": [show("Already scavenged"), first(".request .link")],
  "a chip": [first(".request .losers button")],
  "the verdict": [first(".toolbar .verdict")],
  "a finding": [show("An overwritten flag"), click("Show the reader")],
  "Last step": [click("Last step")],
  "First step": [click("First step")],
  Compare: [click("Compare"), click("Back to the steps")],
  "a step from Compare": [show("A missing kill flag"), click("Compare"), click("Step to the left one")],
  Share: [click("Share"), press("Escape")],
  Help: [click("Help"), press("Escape")],
  "the theme": [click("Theme: system")],
  "the function list": [first(".function"), first(".functions button")],
  "the editor": [(page) => paste(page, mir("failures/amdgcn-stale-kill")), click("Edit MIR")],
  "an assumption": [(page) => paste(page, log("riscv64")), click("It is right")],
  "a lesson's Continue": lesson,
  "a lesson's Back": [...lesson, click("Back")],
  "Show me": [...question, click("Show me")],
  "Go back to it": [...lesson, click("Next step"), click("Go back to it")],
  "Leave the lesson": [...lesson, click("Leave the lesson")],
};

for (const [control, actions] of Object.entries(USES)) {
  test(`the keys step after ${control}`, async ({ page }) => {
    for (const act of actions) await act(page);
    const shown = await page.locator(".function").innerText();
    await page.keyboard.press("Home");
    await expect(position(page)).toHaveText(/^1 \//);
    await page.keyboard.press("ArrowRight");
    await expect(position(page)).toHaveText(/^2 \//);
    await expect(page.locator(".function")).toHaveText(shown, { useInnerText: true });
  });
}

test("Escape closes every menu", async ({ page }) => {
  for (const [opener, opened] of [
    [switches, ".popover"],
    [click("Lessons"), "dialog"],
    [click("Share"), "dialog"],
    [click("Help"), "dialog"],
    [first(".function"), "dialog"],
  ]) {
    await opener(page);
    await expect(page.locator(opened).first()).toBeVisible();
    await page.keyboard.press("Escape");
    await expect(page.locator(opened).first()).toBeHidden();
  }
});
