import { readFileSync, readdirSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { button, cell, open, sentence } from "./page.js";

const folder = new URL("../../web/lessons/", import.meta.url);

/** The registers that the notes say are right, question by question. */
const ANSWERS = {
  "far-slot": ["$x12"],
  "first-spill": ["$x16"],
  "kill-flags": ["$vgpr1", "$vgpr3"],
  "exclude-scavenged": ["$vgpr0", "$vgpr1"],
  "two-slots": ["$r2d", "$r2d"],
  "reserve-super-regs": ["$t0_y", "$t6_x"],
  "backward-walk": ["$vgpr1", "$vgpr3"],
  "backward-scavenger": ["$vgpr0", "$vgpr3"],
  "carry-fallback": ["$sgpr7"],
  "call-sequence": ["$lr"],
  failure: ["$x11"],
};

for (const name of readdirSync(folder).map((file) => file.replace(".yaml", ""))) {
  test(`the lesson ${name} plays to its end`, async ({ page }) => {
    await page.goto(`/?lesson=${name}`);
    const [progress, question] = [page.locator(".progress"), page.locator(".question")];
    const pages = Number((await progress.innerText()).split(" of ")[1]);
    const answers = [...ANSWERS[name]];
    for (let at = 1; at <= pages; at++) {
      await expect(progress).toHaveText(`${at} of ${pages}`);
      await expect(page.getByRole("alert")).toHaveCount(0);
      if (await question.count()) {
        const wrong = page.locator('.cell[data-reg][data-status="reserved"]').last();
        await (await wrong.count() ? wrong : page.locator(".cell[data-reg]").last()).click();
        await expect(question).toContainText("Not that one");
        await cell(page, answers.shift()).click();
        await expect(question).toContainText("Right");
      }
      if (at < pages) await button(page, "Continue").click();
    }
    expect(answers).toEqual([]);
  });
}

test("a wrong pick gets that register's real reason, and terms have tips", async ({ page }) => {
  await open(page);
  await button(page, "Lessons").click();
  await page.getByRole("button", { name: "first emergency spill" }).click();
  await page.locator(".lesson").getByRole("button", { name: "emergency slot" }).click();
  await expect(page.getByRole("note")).toContainText("park a live register");
  await page.keyboard.press("Escape");
  for (let turn = 0; turn < 3; turn++) await button(page, "Continue").click();
  await cell(page, "$x10").click();
  await expect(page.locator(".question")).toContainText("$x10 is an operand of SW (line 17)");
  await cell(page, "$x11").click();
  await expect(page.locator(".question")).toContainText("$x11 is touched by ADD");
  await button(page, "Show me").click();
  await expect(sentence(page)).toContainText("$x16 is the first");
});

test("a teacher's own file loads, stays text, and has its faults located", async ({ page }) => {
  const own = readFileSync(new URL("far-slot.yaml", folder), "utf8").replace(/title: .*/, "title: <img src=x>");
  const load = async (text) => {
    await button(page, "Lessons").click();
    await page.getByLabel("Open a lesson file…").setInputFiles({ name: "own.yaml", mimeType: "text/yaml", buffer: Buffer.from(text) });
  };
  await open(page);
  await load(own);
  await expect(page.locator(".lesson h2")).toHaveText("<img src=x>");
  await expect(page.locator("img")).toHaveCount(0);
  await load(own.replace("version: 1", "version: 7"));
  await expect(page.getByRole("alert")).toContainText("Line 1, column 10");
  await page.goto("/?lesson=./absent.yaml");
  await expect(page.getByRole("alert")).toContainText("answered 404");
});
