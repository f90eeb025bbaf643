// Every pane shows the same moment. web/src/model/agreement.rs tries that at every step.
import { expect, test } from "@playwright/test";
import { button, cell, example, open, position, registers, sentence, verdict, walk } from "./page.js";

test.beforeEach(({ page }) => open(page));

async function goTo(page, step) {
  await page.locator(".track input").fill(String(step - 1));
  await expect(position(page)).toHaveText(new RegExp(`^${step} /`));
}

test("a run that regscope declines half way is not blamed on LLVM", async ({ page }) => {
  await page.locator(".menu summary").click();
  await page.getByLabel("Pass").selectOption({ label: "postrapseudos" });
  await expect(verdict(page)).toContainText("not modelled");
  await expect(page.locator(".provenance")).not.toContainText("as in");
});

test("a register that the target marked as used says so", async ({ page }) => {
  await example(page, "Already scavenged");
  await walk(page, "backward");
  await goTo(page, 49);
  await cell(page, "$sgpr10").click();
  await expect(page.locator(".why")).toContainText(/target mark/);
});

test("an assigned temporary is not drawn free", async ({ page }) => {
  await example(page, "A free register");
  const taken = await page.locator(".cell.taken").getAttribute("data-reg");
  // Steps 33 and 37 are above the instructions that write it.
  for (const step of [32, 36]) {
    await goTo(page, step);
    await expect(cell(page, taken)).not.toHaveAttribute("data-status", "free");
  }
});

test("where none is free, the grid shows none free", async ({ page }) => {
  await example(page, "A slot out of reach");
  await expect(sentence(page)).toContainText("out of reach");
  expect((await registers(page, "status", "free")).filter((name) => name.startsWith("$x"))).toEqual([]);
});

test("the flag that is in the way is in view", async ({ page }) => {
  await example(page, "A live flag in the way");
  await expect(cell(page, "$scc")).toHaveAttribute("data-status", "live");
  await expect(cell(page, "$scc")).toBeInViewport({ ratio: 1 });
});

test("the caller's stack is not called unused", async ({ page }) => {
  await example(page, "No emergency slot");
  await expect(page.locator(".frame")).toContainText("caller's stack");
});

test("Reset all leaves the walk alone", async ({ page }) => {
  await example(page, "Already scavenged");
  await page.locator(".menu summary").click();
  await page.getByRole("checkbox", { name: "Exclude scavenged" }).click();
  await button(page, "Reset all").click();
  await expect(page.getByRole("checkbox", { name: "Exclude scavenged" })).toBeChecked();
  await expect(button(page, "forward")).toHaveAttribute("aria-pressed", "true");
});
