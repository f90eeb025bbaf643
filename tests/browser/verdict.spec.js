import { expect, test } from "@playwright/test";
import { button, cell, example, lines, mir, open, paste, registers, sentence, settled, verdict, walk } from "./page.js";

test.beforeEach(({ page }) => open(page));

test("a wrong verdict links the overwriting instruction to its reader", async ({ page }) => {
  await expect(verdict(page)).toContainText("sound");
  await paste(page, mir("failures/amdgcn-scc-read-by-user"));
  await expect(verdict(page)).toContainText("wrong");
  await expect(page.locator(".findings")).toContainText("overwrites $scc");
  await button(page, "Show the reader").click();
  await expect(page.locator(".line.revealed")).toContainText("S_CSELECT_B32");
  await expect(page.locator(".line.blamed")).toContainText([/cause.*S_LSHR_B32/, /reader.*S_CSELECT_B32/]);
  await expect(page.locator(".blame")).toBeVisible();
});

test("the frame picture shows a failure's cause, and one more slot mends it", async ({ page }) => {
  await example(page, "A slot out of reach");
  await expect(sentence(page)).toContainText("Emergency slot 1 is itself out of reach");
  await expect(page.locator(".box.blamed")).toContainText(["slot 1"]);
  await expect(page.locator(".frame")).toContainText("outgoing arguments");

  await example(page, "No emergency slot");
  await expect(verdict(page)).toContainText("LLVM fails");
  await expect(sentence(page)).toContainText("80 bytes, under the threshold of 1024");
  await button(page, "One emergency slot more").click();
  await expect(verdict(page)).toContainText("sound");
  await expect(page.locator(".provenance")).toContainText("what-if");
  await expect(lines(page, "spill")).toHaveCount(1);
});

test("reserving a register from the grid runs it again", async ({ page }) => {
  await cell(page, "$x8").click();
  await button(page, "What if it were reserved?").click();
  await expect(lines(page, "spill")).toContainText(["$x9"]);
  await expect(cell(page, "$x8")).toHaveAttribute("data-status", "reserved");
  await button(page, "Stop reserving it").click();
  await expect(lines(page, "spill")).toContainText(["$x8"]);
});

async function flip(page, name) {
  await page.locator("summary", { hasText: "Switches" }).click();
  await page.getByRole("checkbox", { name }).click();
  await page.locator(".backdrop").click({ position: { x: 5, y: 5 } });
  await settled(page);
}

test.describe("each switch shows its patch", () => {
  test("exclude-scavenged", async ({ page }) => {
    await example(page, "Already scavenged");
    await flip(page, "Exclude scavenged");
    await button(page, "Next decision").click();
    expect(await registers(page, "verdict", "chosen")).toEqual(["$vgpr0"]);
    await expect(page.locator(".findings")).toContainText("$sgpr10");
  });

  test("reserve-super-regs", async ({ page }) => {
    await example(page, "Reserved tuples");
    await expect(page.locator(".winner")).toContainText("$t4_xy");
    await expect(page.locator('.losers [data-verdict="reserved"]')).toContainText("$t0_xy via $t0_x");
    await flip(page, "Reserve super-registers");
    await expect(page.locator(".winner")).toContainText("$t0_xy");
    await expect(page.locator(".findings")).toContainText("contains $t0_x");
  });

  test("backward-walk", async ({ page }) => {
    const entries = async () => {
      await button(page, "Last step").click();
      return (await lines(page, "address").allInnerTexts()).join().match(/%const\.\d/g);
    };
    await example(page, "Backward walk");
    expect(await entries()).toEqual(["%const.3", "%const.2"]);
    await flip(page, "Backward walk");
    expect(await entries()).toEqual(["%const.2", "%const.3"]);
  });

  test("backward-scavenger", async ({ page }) => {
    const third = async () => {
      await button(page, "Last step").click();
      return page.locator(".line", { hasText: /\$agpr2 = V_ACCVGPR_WRITE/ });
    };
    await example(page, "Backward scavenger");
    await expect(await third()).toContainText("$vgpr1");
    await walk(page, "forward");
    await expect(await third()).toContainText("$vgpr2");
  });

  test("carry-fallback", async ({ page }) => {
    await example(page, "Carry fallback");
    await expect(verdict(page)).toContainText("sound");
    await flip(page, "Carry fallback");
    await expect(page.locator(".request .failure")).toContainText("failed to scavenge unused carry-out SGPR");
  });

  test("a loan that is no longer in use stays a candidate", async ({ page }) => {
    await example(page, "A deferred restore");
    await expect(sentence(page)).toContainText("$r1d stays a candidate");
    await expect(cell(page, "$r1d")).not.toHaveClass(/struck/);
  });
});
