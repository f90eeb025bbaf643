// Where the engine runs, and what the page does when it cannot.
import { expect } from "@playwright/test";
import { SPILL, element, started, test } from "./host.js";
import { button, cell, drop, example, open, paste, position, sentence, settled, verdict, wholeText } from "./page.js";

const isEngine = (request) => /regscope-engine|machines\//.test(request.url());
const LONG = SPILL.replace("    $x11 = ADDI", `${"    SD $x10, %stack.0, 0\n".repeat(20_000)}$&`.replaceAll("$x", "$$x"));

test("every example opens with no engine, which comes at the first switch and keeps the selection", async ({ page, context }) => {
  const requests = [];
  context.on("request", (request) => isEngine(request) && requests.push(request.url()));
  await open(page);
  for (const label of (await page.getByLabel("Examples").locator("optgroup option").allTextContents()).reverse()) {
    await example(page, label);
    await expect(sentence(page)).not.toBeEmpty();
  }
  expect(requests).toEqual([]);
  await cell(page, "$x12").click();
  await button(page, "forward").click();
  await expect(page.locator(".provenance")).not.toContainText("as in LLVM 22");
  await expect(cell(page, "$x12")).toHaveAttribute("aria-pressed", "true");
  expect(page.workers()).toHaveLength(1);
});

test("long work shows progress, and new input cancels it", async ({ page }) => {
  await open(page);
  const [worker] = await Promise.all([page.waitForEvent("worker"), drop(page, { "long.mir": LONG })]);
  await expect(page.getByRole("status").filter({ hasText: /Reading|Running/ })).toBeVisible();
  const stopped = worker.waitForEvent("close");
  await drop(page, { "short.mir": SPILL.replaceAll("far_store", "short") });
  await stopped;
  await expect(page.locator(".function")).toHaveText("@short");
  await expect(verdict(page)).toContainText("sound");
});

test("a crash of the engine leaves the page and the text, and the next edit runs", async ({ page, context }) => {
  const crashing = "export default () => {}; export const onPanic = () => {}; export const answer = () => { throw new Error('boom'); };";
  await context.route("**/regscope-engine.js", (route) => route.fulfill({ contentType: "text/javascript", body: crashing }), { times: 1 });
  await open(page);
  const mine = SPILL.replaceAll("far_store", "mine");
  await paste(page, mine);
  await expect(page.getByRole("alert")).toContainText(/engine has crashed.*boom/);
  expect(await wholeText(page)).toBe(mine);
  await paste(page, `${mine}\n`);
  await expect(verdict(page)).toContainText("sound");
});

test("where workers are forbidden the engine runs in the page", async ({ page, host }) => {
  await host.open(element('walk="forward"'), { policy: "worker-src 'none'" });
  await expect((await started(page)).locator(".verdict")).toContainText("sound");
  expect(page.workers()).toHaveLength(0);
});

test("an embed from another origin has a worker too", async ({ page, host, serving }) => {
  await host.open(element('walk="forward"'), { script: `${(await serving()).url}regscope.js`, policy: null });
  await started(page);
  expect(page.workers()).toHaveLength(1);
});

test("a failure is reduced to a test, a bug report and a view", async ({ page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await open(page);
  await example(page, "No emergency slot");
  await button(page, "Reduce").click();
  await expect(page.getByRole("textbox", { name: "Test" })).toHaveValue(/^# RUN: llc .*\n# LLVM ERROR: /);
  await button(page, "Copy bug report").click();
  await expect(button(page, "Copied")).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/^LLVM ERROR[^]*```yaml\n# RUN[^]*\[Step through it in regscope\]\(http.*#v1\./);
  await button(page, "Step through the test").click();
  await settled(page);
  await expect(verdict(page)).toContainText("LLVM fails");
});

test("Share takes one function out of its file, unless asked for all", async ({ page }) => {
  await open(page);
  await drop(page, { "two.mir": `${SPILL}---\nname: secret\nbody: |\n  bb.0:\n    PseudoRET\n...\n`.replace("  define", "  define void @secret() { ret void }\n  define") });
  await expect(page.locator(".function")).toContainText("of 2");
  const steps = await position(page).innerText();
  await button(page, "Share").click();
  const [link, snippet] = ["Link", "Element"].map((name) => page.getByRole("textbox", { name }));
  await expect(snippet).not.toHaveValue(/secret/);
  const url = await link.inputValue();
  await page.getByLabel("Share the whole file").check();
  await expect(snippet).toHaveValue(/secret/);
  await page.goto("about:blank");
  await page.goto(url);
  await expect(position(page)).toHaveText(steps);
  await expect(page.locator(".function")).toHaveText("@far_store");
});

test("the Frame pane adds the frame up", async ({ page }) => {
  await open(page);
  await expect(page.locator(".totals")).toHaveText("3024 bytes = 3008 variables + 8 emergency slots + 8 padding");
});

test("the manual is part of the site, with a live lesson", async ({ page }) => {
  await page.goto("/manual/index.html");
  await expect((await started(page)).locator(".lesson h2")).toContainText("far stack slot");
});
