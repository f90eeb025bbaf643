import { readFileSync } from "node:fs";
import { inflateSync } from "node:zlib";
import { expect } from "@playwright/test";
import { FREE, SPILL, element, inRepository, set, started, stepOf, test } from "./host.js";
import { button, cell, lines, mir, position, sentence } from "./page.js";

/** The view that an embed would open in the full page: its link, unpacked. */
async function viewOf(embed) {
  const link = embed.getByRole("link", { name: "Open in the full page" });
  await link.dispatchEvent("pointerdown");
  const packed = (await link.getAttribute("href")).split("#v1.")[1];
  return JSON.parse(inflateSync(Buffer.from(packed, "base64url")));
}

const OPTIONS = [
  ["triple", "riscv32", { triple: "riscv32" }],
  ["cpu", "generic-rv64", { cpu: "generic-rv64" }],
  ["features", "+c,+m", { features: "+c,+m" }],
  ["pass", "scavenger-test", { pass: "scavenger-test" }],
  ["run-line", "1", { runLine: 0 }],
  ["assume", "a=1; b=2", { assume: { a: "1", b: "2" } }],
  ["walk", "forward", { walk: "forward" }],
  ["scavenger", "forward", { scavenger: "forward" }],
  ["exclude-scavenged", "off", { excludeScavenged: false }],
  ["reserve-super-regs", "off", { reserveSuperRegs: false }],
  ["carry-fallback", "off", { carryFallback: false }],
  ["emergency-slots", "2", { emergencySlots: 2 }],
  ["reserve", "x8 x9", { reserve: ["x8", "x9"] }],
];

test("each of the command line's options can be set and removed", async ({ page, host }) => {
  await host.open(element());
  const embed = await started(page);
  const { options } = await viewOf(embed);
  for (const [name, value, expected] of OPTIONS) {
    await set(embed, name, value);
    expect((await viewOf(embed)).options, name).toEqual({ ...options, ...expected });
    await set(embed, name, null);
    expect((await viewOf(embed)).options, name).toEqual(options);
  }
});

test("changing an option runs the pass again", async ({ page, host }) => {
  await host.open(element('step="last" reserve="x8"'));
  const embed = await started(page);
  await expect(lines(embed, "spill")).toHaveText(["SD killed $x9, $x2, 0"]);
  await set(embed, "reserve", null);
  await expect(lines(embed, "spill")).toHaveText(["SD killed $x8, $x2, 0"]);
  await set(embed, "triple", "riscv32");
  await expect(lines(embed, "spill")).toContainText(["SW killed $x8"]);
  await set(embed, "walk", "forward");
  await expect(button(embed, "forward")).toHaveAttribute("aria-pressed", "true");
  await set(embed, "emergency-slots", "0");
  await expect(embed.locator(".request .failure")).toContainText("Cannot scavenge register without an emergency spill slot");
});

test("a switch decides whether a register is scavenged twice", async ({ page, host }) => {
  await host.open(element('walk="forward" exclude-scavenged="off" step="last"', mir("patches/exclude-scavenged")));
  const embed = await started(page);
  const secondSpill = lines(embed, "spill").filter({ hasText: /killed \$vgpr1\b/ });
  await expect(embed.locator(".toolbar .verdict")).toContainText("wrong");
  await expect(secondSpill).toHaveCount(0);
  await set(embed, "exclude-scavenged", "on");
  await expect(secondSpill.first()).toContainText("BUFFER_STORE");
});

test("`lesson` takes a built-in name from the build's origin, or a URL", async ({ page, host, serving }) => {
  const other = await serving();
  const own = readFileSync(inRepository("dist/lessons/far-slot.yaml"), "utf8").replace(/^title: .*/m, "title: A teacher's own");
  host.files.set("/notes/own.yaml", { text: own });
  await host.open(element('lesson="far-slot"', ""), { script: `${other.url}regscope.js`, policy: null });
  const embed = await started(page);
  await expect(embed.getByRole("heading", { name: "Why a far stack slot needs a register" })).toBeVisible();
  await embed.locator(".lesson .primary").click();
  await expect(embed.locator(".progress")).toHaveText(/^2 of/);
  await set(embed, "lesson", "own.yaml");
  await expect(embed.getByRole("heading", { name: "A teacher's own" })).toBeVisible();
  await set(embed, "lesson", "no-such-lesson");
  await expect(embed.getByRole("alert")).toContainText("no built-in lesson");
  await embed.evaluate((node, textContent) => Object.assign(node, { textContent }).removeAttribute("lesson"), SPILL);
  await expect(lines(embed, "spill")).toHaveCount(1);
  await expect(embed.locator(".lesson")).toHaveCount(0);
});

test("a bad value is named, as text, until it is put right", async ({ page, host }) => {
  await host.open(element());
  const embed = await started(page);
  for (const [name, good] of [["walk", "forward"], ["step", "2"], ["panels", "code"], ["function", "far_store"]]) {
    await set(embed, name, "<b>x</b>");
    await expect(embed.getByRole("alert"), name).toContainText("<b>x</b>");
    await set(embed, name, good);
    await expect(embed.getByRole("alert"), name).toHaveCount(0);
    await expect(position(embed)).toBeVisible();
  }
});

test("`function` and `select` choose what is shown", async ({ page, host }) => {
  const second = SPILL.slice(SPILL.indexOf("---\nname")).replace("far_store", "second").replace("$x11, 1", "$x11, 77");
  const text = SPILL.replace("...", "  define void @second() nounwind { ret void }\n...") + second;
  await host.open(element('function="second" select="x10"', text));
  const embed = await started(page);
  await expect(embed.locator(".code")).toContainText("$x11, 77");
  await expect(cell(embed, "$x10")).toHaveAttribute("aria-pressed", "true");
  await set(embed, "function", "far_store");
  await set(embed, "select", "$x11");
  await expect(embed.locator(".code")).not.toContainText("$x11, 77");
  await expect(cell(embed, "$x11")).toHaveAttribute("aria-pressed", "true");
});

test("`step` takes a number, last or first-spill, and `stepchange` reports every move", async ({ page, host }) => {
  await host.open(element('step="2"'));
  const embed = await started(page);
  const steps = await embed.evaluate((node) => node.steps);
  await expect(position(embed)).toHaveText(`2 / ${steps}`);
  await page.evaluate(() => document.addEventListener("stepchange", ({ detail }) => (window.seen ??= []).push(detail)));
  const assign = (step) => embed.evaluate((node, step) => Object.assign(node, { step }).step, step);

  expect(await assign("last")).toBe(steps);
  await expect(sentence(embed)).toContainText("Done");
  const spill = await assign("first-spill");
  await expect(sentence(embed)).toContainText("emergency slot");
  await assign(1);
  await button(embed, "Next step").click();
  await assign(1);
  await assign(1);
  await assign(9999);
  expect(await page.evaluate(() => window.seen)).toEqual([steps, spill, 1, 2, 1, steps].map((step) => ({ step, steps })));
});

test("two embeds can follow each other", async ({ page, host }) => {
  await host.open(element('step="1"') + element('step="1"'));
  const [second, first] = [await started(page, 1), await started(page, 0)];
  await page.evaluate(() =>
    document.addEventListener("stepchange", ({ detail }) => document.querySelectorAll("reg-scope").forEach((node) => (node.step = detail.step))),
  );
  await button(first, "Next step").click();
  await expect(position(second)).toHaveText(/^2 \//);
});

test("`src` is relative to the page, wins over the text, and says when it is missing", async ({ page, host }) => {
  host.files.set("/notes/free.mir", { text: FREE });
  await host.open(element('src="free.mir"'));
  const embed = await started(page);
  await expect(embed.locator(".code")).toContainText("SW $x13");
  await set(embed, "src", "missing.mir");
  await expect(embed.getByRole("alert")).toContainText("missing.mir could not be loaded: its server answered 404");
  await set(embed, "src", null);
  await expect(embed.locator(".code")).toContainText("SD $x12");
});

test("a slow `src` undoes neither a later step nor a later `src`", async ({ page, host }) => {
  host.files.set("/notes/free.mir", { text: FREE }).set("/notes/spill.mir", { text: SPILL });
  await host.open(element());
  const embed = await started(page);
  await embed.evaluate((node) => (node.setAttribute("src", "free.mir"), (node.step = 2)));
  await expect(embed.locator(".code")).toContainText("SW $x13");
  await expect(position(embed)).toHaveText(/^2 \//);

  const held = new Promise((resolve) => page.route("**/slow.mir", resolve));
  await set(embed, "src", "slow.mir");
  await set(embed, "src", "spill.mir");
  await expect(embed.locator(".code")).toContainText("SD $x12");
  await Promise.all([page.waitForEvent("requestfinished"), (await held).fulfill({ body: FREE })]);
  await button(embed, "Last step").click();
  await expect(embed.locator(".code")).toContainText("SD $x12");
});

test("`link` shows a shared view, at its own step unless `step` is given", async ({ page, host }) => {
  await host.open(element('walk="forward" step="3"'));
  const link = (await started(page)).getByRole("link", { name: "Open in the full page" });
  await link.dispatchEvent("pointerdown");
  const href = await link.getAttribute("href");
  await host.open(element(`link="${href}"`, "") + element(`link="${href}" step="2"`, ""));
  const embed = await started(page);
  await expect(button(embed, "forward")).toHaveAttribute("aria-pressed", "true");
  expect([await stepOf(embed), await stepOf(await started(page, 1))]).toEqual([3, 2]);
  await set(embed, "link", href.slice(0, -9));
  await expect(embed.getByRole("alert")).toContainText("damaged or cut short");
});

test("`panels` and `readonly` change the view and keep the step", async ({ page, host }) => {
  await host.open(element('step="2"'));
  const embed = await started(page);
  const shown = async (...names) => {
    for (const name of ["code", "registers", "request", "frame"]) {
      await expect(embed.locator(`.pane.${name}`), name).toHaveCount(Number(names.includes(name)));
    }
  };
  await button(embed, "Next step").click();
  await shown("code", "registers", "request");
  await set(embed, "panels", "frame code");
  await shown("code", "frame");

  await button(embed, "Edit MIR").click();
  await set(embed, "readonly", "");
  await expect(embed.getByRole("textbox")).toHaveCount(0);
  for (const name of ["Edit MIR", "forward", "One emergency slot more"]) await expect(button(embed, name)).toHaveCount(0);
  await button(embed, "Next step").click();
  expect(await stepOf(embed)).toBe(4);
  await set(embed, "readonly", null);
  await expect(button(embed, "Edit MIR")).toBeVisible();
});
