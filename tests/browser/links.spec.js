import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { inflateSync } from "node:zlib";
import { expect, test } from "@playwright/test";
import { button, cell, drop, mir, open, paste, pasteInto, position, sentence, share, snapshot, walk } from "./page.js";

test.beforeEach(({ page }) => open(page));

test("a link brings the whole view to another browser, and never to the server", async ({ page, browser }) => {
  await paste(page, mir("patches/exclude-scavenged"));
  await button(page, "Edit MIR").click();
  await page.getByLabel("Target").selectOption({ label: "gfx908" });
  await walk(page, "forward");
  await button(page, "Next spill").click();
  await cell(page, "$vgpr3").click();
  const link = await share(page);
  expect(new URL(page.url()).hash).toBe(new URL(link).hash);

  const other = await (await browser.newContext()).newPage();
  const requested = [];
  other.on("request", (request) => requested.push(request.url()));
  await other.goto(link);
  await expect(position(other)).toHaveText(await position(page).innerText());
  expect(await snapshot(other)).toBe(await snapshot(page));
  expect(requested.filter((url) => url.includes("v1."))).toEqual([]);
});

test("a truncated link says so", async ({ page }) => {
  const link = await share(page);
  await page.goto("about:blank");
  await page.goto(link.slice(0, -20));
  await expect(page.getByRole("alert")).toContainText("damaged or cut short");
  await expect(sentence(page)).not.toBeEmpty();
});

test("the dialog's snippet shows the same view, with markup as text", async ({ page }) => {
  await paste(page, `# </pre><img src=x>\n${mir("failures/amdgcn-stale-kill")}`);
  await walk(page, "forward");
  await button(page, "Previous step").click();
  const said = await sentence(page).innerText();
  await button(page, "Share").click();
  const [element, iframe] = await Promise.all(["Element", "Iframe"].map((name) => page.getByRole("textbox", { name }).inputValue()));
  await page.route("/host.html", (route) => route.fulfill({ contentType: "text/html", body: element + iframe }));
  await page.goto("/host.html");
  await expect(sentence(page)).toHaveText(said);
  await page.locator("iframe").scrollIntoViewIfNeeded();
  await expect(sentence(page.frameLocator("iframe"))).toHaveText(said);
  await expect(page.locator("img")).toHaveCount(0);
});

const unpacked = (link) => JSON.parse(inflateSync(Buffer.from(link.split("#v1.")[1], "base64url")));
const far = mir("failures/riscv64-spill-across-sp-adjust");

test("a link holds only what the dialog lists", async ({ page }) => {
  const output = mir("patches/recorded/exclude-scavenged.llvm22");
  await paste(page, mir("patches/exclude-scavenged"));
  await button(page, "Compare").click();
  await page.getByLabel("Compare with").selectOption({ label: "Your llc's output" });
  await pasteInto(page.getByLabel("MIR output"), output);
  expect(unpacked(await share(page))).toMatchObject({ compare: "pasted", after: output });
  await button(page, "Share").click();
  await expect(page.getByRole("dialog")).toContainText("the comparison, your llc's output");
  await page.keyboard.press("Escape");

  await button(page, "Back to the steps").click();
  expect(unpacked(await share(page)).after ?? "").toBe("");
  await paste(page, far);
  expect(JSON.stringify(unpacked(await share(page)))).not.toContain("sgpr");
});

test("a view too large for a link is shared as a file", async ({ page, browser }) => {
  await drop(page, { "large.mir": randomBytes(4_500_000).toString("base64").replace(/.{100}/g, "# $&\n") + far });
  await expect(page.locator(".function")).toContainText("@riscv64");
  await button(page, "First step").click();
  await button(page, "Share").click();
  await expect(page.getByRole("textbox", { name: "Link" })).toHaveCount(0);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Download the view" }).click()]);

  const other = await (await browser.newContext()).newPage();
  await open(other);
  await drop(other, { "view.regscope": readFileSync(await download.path()) });
  await expect(other.locator(".function")).toContainText("@riscv64");
  await expect(position(other)).toHaveText(/^1 \//);
});

test("a link to the second of two namesakes opens the second", async ({ page }) => {
  await paste(page, far.replace("8192", "8") + far);
  await page.getByRole("button", { name: /^Function/ }).click();
  await page.locator(".functions button", { hasText: "spills" }).click();
  const [said, link] = [await sentence(page).innerText(), await share(page)];
  await page.goto("about:blank");
  await page.goto(link);
  await expect(sentence(page)).toHaveText(said);
  await expect(page.locator('.line[data-role="spill"]')).not.toHaveCount(0);
});

for (const [kept, prepare, part] of [
  ["lesson", (page) => page.goto("/?lesson=first-spill").then(() => button(page, "Continue").click()), ".progress"],
  ["comparison", (page) => button(page, "Compare").click(), ".summary p"],
]) {
  test(`the link and both snippets keep the ${kept}`, async ({ page }) => {
    await prepare(page);
    const shown = await page.locator(part).innerText();
    await button(page, "Share").click();
    const [link, element, iframe] = await Promise.all(["Link", "Element", "Iframe"].map((name) => page.getByRole("textbox", { name }).inputValue()));
    await page.route("/host.html", (route) => route.fulfill({ contentType: "text/html", body: element + iframe }));
    await page.goto("/host.html");
    await expect(page.locator(part)).toHaveText(shown, { useInnerText: true });
    await page.locator("iframe").scrollIntoViewIfNeeded();
    await expect(page.frameLocator("iframe").locator(part)).toHaveText(shown, { useInnerText: true });
    await page.goto(link);
    await expect(page.locator(part)).toHaveText(shown, { useInnerText: true });
  });
}
