import { readFileSync, readdirSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { button, cell, lines, open, registers, sentence, settled, walk } from "./page.js";

const folder = new URL("../../web/lessons/", import.meta.url);

/** What the notes say is right, question by question: a register, or the buttons to press. */
const ANSWERS = {
  "far-slot": [["It does not"], "$x12"],
  "first-spill": ["$x16", [/^Pick sw a0/]],
  "kill-flags": ["$vgpr1", "$vgpr3"],
  "exclude-scavenged": ["$vgpr0", "$vgpr1"],
  "two-slots": ["$r2d", "$r2d"],
  "reserve-super-regs": ["$t0_y", "$t6_x"],
  "backward-walk": ["$vgpr1", "$vgpr3"],
  "backward-scavenger": ["$vgpr0", "$vgpr3"],
  "carry-fallback": ["$sgpr7"],
  "call-sequence": ["$lr"],
  failure: ["$x11"],
  "own-output": [[/^%rbx:/, "Check"]],
  miscompile: [["Pick sub t1, sp, a0"]],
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
      await settled(page);
      if (Array.isArray(answers[0]) && (await question.count())) {
        for (const name of answers.shift()) await button(page, name).click();
        await expect(question).toContainText("Right");
      } else if (await question.count()) {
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
  await expect(page.locator(".question")).toContainText("a0 is an operand of sw (line 17)");
  await cell(page, "$x11").click();
  await expect(page.locator(".question")).toContainText("a1 is touched by add");
  await button(page, "Show me").click();
  await expect(sentence(page)).toContainText("a6 is the first");
});

const taught = readFileSync(new URL("far-slot.yaml", folder), "utf8");

async function load(page, text) {
  await button(page, "Lessons").click();
  await page.getByLabel("Open a lesson file…").setInputFiles({ name: "own.yaml", mimeType: "text/yaml", buffer: Buffer.from(text) });
}

async function turnTo(page, lesson, number) {
  await page.goto(`/?lesson=${lesson}`);
  for (let at = 1; at < number; at++) await button(page, "Continue").click();
  await expect(page.locator(".progress")).toHaveText(new RegExp(`^${number} of`));
  await settled(page);
}

test("a teacher's own file loads, and stays text", async ({ page }) => {
  await open(page);
  await load(page, taught.replace(/title: .*/, "title: <img src=x>"));
  await expect(page.locator(".lesson h2")).toHaveText("<img src=x>");
  await expect(page.locator("img")).toHaveCount(0);
});

const withPage = (...keys) => taught.replace("pages:\n", `pages:\n  - at: start\n${keys.map((key) => `    ${key}\n`).join("")}`);

/** Each has the file, a text on the line at fault, and what the message says. */
const MISTAKES = {
  "a later version": [taught.replace("version: 2", "version: 7"), "version: 7", "must say version: 1"],
  "options as a list": [withPage("say: Hello.", "options: [walk, forward]"), "options: [", "because it is a list"],
  "an unknown select": [withPage("say: Hello.", "select: $x99"), "$x99", "$x99 is not a register"],
  "then with no question": [withPage("say: Hello.", "then: Orphan."), "Orphan", "has no question"],
  "a repeated key": [withPage("say: Hello.", "say: Again."), "Again.", "say is given twice"],
  "a say that starts with a backtick": [withPage("say: `SW` is far."), "`SW` is far.", "cannot start with a backtick"],
  "an error inside mir": [taught.replace(/SW \$x\d+/, () => "SW $x99"), "$x99", "$x99 is not a register"],
};

for (const [mistake, [file, culprit, message]] of Object.entries(MISTAKES)) {
  test(`${mistake} gets its line and a plain message`, async ({ page }) => {
    await open(page);
    await load(page, file);
    const line = file.split("\n").findIndex((each) => each.includes(culprit)) + 1;
    await expect(page.getByRole("alert")).toContainText(new RegExp(`ine ${line}\\b`));
    await expect(page.getByRole("alert")).toContainText(message);
  });
}

test("a lesson that is not there is named", async ({ page }) => {
  await page.goto("/?lesson=./absent.yaml");
  await expect(page.getByRole("alert")).toContainText("answered 404");
  await page.goto("/?lesson=first-spil");
  await expect(page.getByRole("alert")).toContainText(/first-spil\b.*first-spill/);
});

test("a page can name its function, and tips match whole words", async ({ page }) => {
  const second = "  ---\n  name: second\n  body: |\n    bb.0:\n      PseudoRET\n  ...\n";
  await open(page);
  await load(page, withPage("say: A respilled, unreserved register is no live-in.", "options: { function: second }").replace("pages:\n", `${second}pages:\n`));
  await expect(page.locator(".function")).toContainText("@second");
  await expect(page.locator(".lesson .scroller").getByRole("button")).toHaveText(["live-in"]);
});

test("a question waits while the walk is turned", async ({ page }) => {
  await turnTo(page, "first-spill", 4);
  await walk(page, "forward");
  await cell(page, "$x16").click();
  await expect(page.locator(".question")).not.toContainText(/Right|Not that one/);
  await button(page, "Go back to it").click();
  await cell(page, "$x16").click();
  await expect(page.locator(".question")).toContainText("Right");
});

for (const viewport of [{ width: 360, height: 740 }, { width: 1280, height: 800 }]) {
  test(`at ${viewport.width} px the answer to a click is on screen`, async ({ page }) => {
    await page.setViewportSize(viewport);
    await turnTo(page, "first-spill", 4);
    await cell(page, "$x10").click();
    await expect(page.locator(".why")).toContainText("Not that one");
    await expect(page.locator(".why")).toBeInViewport({ ratio: 1 });
  });
}

test.describe("the screen shows what the note says", () => {
  test("registers that are all live or pristine", async ({ page }) => {
    await turnTo(page, "two-slots", 2);
    await expect(page.locator(".lesson")).toContainText("live or pristine");
    expect(await registers(page, "status", "free")).toEqual(["$r0d", "$cc"]);
  });

  test("a loan's mark", async ({ page }) => {
    await turnTo(page, "first-spill", 6);
    await expect(page.locator(".lesson")).toContainText("◆");
    await expect(cell(page, "$x16").locator("i")).toHaveText("◆");
  });

  test("the registers that the return reads", async ({ page }) => {
    await turnTo(page, "first-spill", 2);
    await expect(page.locator(".lesson")).toContainText("+13 implicit");
    await button(page, "+13 implicit").click();
    await expect(lines(page, "original").last()).toContainText("t6");
  });

  test("a register that was only read", async ({ page }) => {
    await turnTo(page, "exclude-scavenged", 3);
    await cell(page, "$sgpr8").click();
    await expect(page.locator(".why")).not.toContainText(/wrote|written/);
  });

  for (const [lesson, number] of [["reserve-super-regs", 2], ["carry-fallback", 3]]) {
    test(`the what-if of ${lesson}`, async ({ page }) => {
      await turnTo(page, lesson, number);
      await expect(page.locator(".provenance")).toContainText("what-if");
      await expect(page.locator(".lesson")).toContainText("what-if");
    });
  }
});
