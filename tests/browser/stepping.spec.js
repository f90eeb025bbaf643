import { expect, test } from "@playwright/test";
import { button, cell, example, lines, mir, open, paste, position, registers, sentence, snapshot, stepTo, walk } from "./page.js";

test.beforeEach(({ page }) => open(page));

test("opens on an emergency spill, with its store and reload", async ({ page }) => {
  await expect(lines(page, "spill")).toHaveText(["SD killed $x8, $x2, 0"]);
  await expect(lines(page, "restore")).toHaveText(["$x8 = LD $x2, 0"]);
  await expect(page.locator(".box.emergency")).toContainText("$x8");
  await expect(page.locator(".sum")).toContainText("$x2 + 3016 ✕ does not fit");
});

test("the bitset follows each walk through pasted MIR", async ({ page }) => {
  await paste(page, mir("failures/amdgcn-stale-kill"));
  const liveVgprs = async () => (await registers(page, "status", "live")).filter((reg) => reg.startsWith("$vgpr"));

  await stepTo(page, /^Request 1/);
  expect(await liveVgprs()).toEqual(["$vgpr0", "$vgpr1", "$vgpr2"]);
  await button(page, "Next step").click();
  expect(await registers(page, "verdict", "chosen")).toEqual(["$vgpr3"]);

  await walk(page, "forward");
  await stepTo(page, /^At S_NOP .*\$vgpr0 is killed/);
  expect(await liveVgprs()).toEqual(["$vgpr1", "$vgpr2"]);
  await expect(cell(page, "$vgpr0")).toHaveAccessibleName("$vgpr0: free, just died");
  await expect(page.locator(".cursor")).toHaveAttribute("data-direction", "forward");
  await button(page, "Next decision").click();
  expect(await registers(page, "verdict", "chosen")).toEqual(["$vgpr0"]);
  expect(await registers(page, "verdict", "an operand")).toEqual(["$vgpr2"]);
});

test("a nested request strikes out the register that is already scavenged", async ({ page }) => {
  await paste(page, mir("patches/exclude-scavenged"));
  await walk(page, "forward");
  await expect(sentence(page)).toHaveText("$vgpr0 is skipped: request 1 already scavenged it and is still using it.");
  await expect(page.locator(".request h2")).toContainText("inside request 1");
  expect(await registers(page, "verdict", "already scavenged")).toEqual(["$vgpr0"]);
  await expect(cell(page, "$vgpr0")).toHaveClass(/struck/);

  await cell(page, "$vgpr0").click();
  await expect(page.locator(".why")).toContainText("its own value waits in emergency slot 1");
  await button(page, "Show the instruction").click();
  await expect(page.locator(".line.revealed")).toContainText("SI_SPILL_S32_SAVE");

  await button(page, "Next decision").click();
  await expect(page.locator(".funnel b")).toHaveText(["256", "8", "8", "7", "0", "★ $vgpr1"]);
  await button(page, "Next spill").click();
  await expect(lines(page, "spill").last()).toContainText("BUFFER_STORE_DWORD_OFFSET killed $vgpr1, $sgpr0…sgpr3, $sgpr32, 4");
  await button(page, "Next step").click();
  await expect(lines(page, "restore")).toContainText(["$vgpr1 = BUFFER_LOAD_DWORD_OFFSET $sgpr0…sgpr3, $sgpr32, 4"]);
  await expect(page.locator(".box.emergency")).toHaveText(["slot 1◆ $vgpr0", "slot 2◆ $vgpr1"]);
});

for (const direction of ["backward", "forward"]) {
  test(`stepping back restores exactly the earlier view, walking ${direction}`, async ({ page }) => {
    await paste(page, mir("patches/exclude-scavenged"));
    await walk(page, direction);
    await page.keyboard.press("Home");
    const steps = Number((await position(page).innerText()).split("/")[1]);
    const seen = [];
    for (let step = 1; step <= steps; step++) {
      await expect(position(page)).toHaveText(`${step} / ${steps}`);
      seen.push(await snapshot(page));
      await page.keyboard.press("ArrowRight");
    }
    expect(new Set(seen).size).toBe(steps);
    for (let step = steps; step >= 1; step--) {
      await expect(position(page)).toHaveText(`${step} / ${steps}`);
      expect(await snapshot(page)).toBe(seen[step - 1]);
      await (step % 2 ? page.keyboard.press("ArrowLeft") : button(page, "Previous step").click());
    }
  });
}

test("keys step, jump and play, and do not bubble", async ({ page }) => {
  await page.evaluate(() => document.addEventListener("keydown", (event) => (window.leaked ??= []).push(event.key)));
  await page.keyboard.press("End");
  await expect(sentence(page)).toContainText("Done");
  await page.keyboard.press("Shift+ArrowLeft");
  await expect(sentence(page)).toContainText("free candidate");
  await page.keyboard.press("Home");
  await page.keyboard.press("Shift+ArrowRight");
  await expect(sentence(page)).toContainText("Nothing is free");
  await page.keyboard.press(" ");
  await expect(sentence(page)).toContainText("its value goes to emergency slot 1");
  await page.keyboard.press(" ");
  await expect(button(page, "Play")).toBeVisible();
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "How to read this page" })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
  expect(new Set(await page.evaluate(() => window.leaked))).toEqual(new Set(["Shift"]));
});

test("a failing run opens at the failure and keeps its trace", async ({ page }) => {
  await example(page, "No emergency slot");
  await expect(page.locator(".request .failure")).toContainText("Cannot scavenge register without an emergency spill slot");
  await expect(page.locator(".line.current")).toContainText("SD $x10");
  await button(page, "Previous step").click();
  await expect(sentence(page)).toContainText("Nothing is free");
});

test("a long function draws only the rows near the cursor", async ({ page }) => {
  const body = "    $x10 = ADDI $x10, 1\n".repeat(5000);
  const buffer = Buffer.from(mir("failures/riscv64-spill-across-sp-adjust").replace("    SD $x10", `${body}    SD $x10`));
  await button(page, "Edit MIR").click();
  await page.getByLabel("Open a file…").setInputFiles({ name: "long.mir", mimeType: "text/plain", buffer });
  await expect(page.locator(".function")).toContainText("@riscv64");
  await expect(page.locator(".line.current")).toBeInViewport();
  expect(await page.locator(".line").count()).toBeLessThan(200);
});

test("the register grid is one Tab stop, and the up and down keys move through it", async ({ page }) => {
  const stop = page.locator('.cell[data-reg][tabindex="0"]');
  await expect(stop).toHaveAttribute("data-reg", "$x8");
  await stop.press("ArrowDown");
  await expect(cell(page, "$x9")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(stop).toHaveAttribute("data-reg", "$x9");
});
