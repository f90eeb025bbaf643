import { expect, test } from "@playwright/test";
import { button, cell, example, mir, open, paste, position, sentence, snapshot } from "./page.js";

test.beforeEach(({ page }) => open(page));

const input = (page) => page.getByLabel("MIR input");

async function share(page) {
  await button(page, "Share").click();
  const link = await page.getByRole("textbox", { name: "Link" }).inputValue();
  await page.keyboard.press("Escape");
  return link;
}

test("a link brings the whole view to another browser, and never to the server", async ({ page, browser }) => {
  await paste(page, mir("patches/exclude-scavenged"));
  await button(page, "Edit MIR").click();
  await page.getByLabel("Target").selectOption({ label: "gfx908" });
  await button(page, "forward").click();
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

test("the draft outlives a reload, an example and a link", async ({ page }) => {
  const [link, draft] = [await share(page), mir("failures/amdgcn-stale-kill")];
  await paste(page, draft);
  await button(page, "forward").click();
  await page.reload();
  await expect(button(page, "forward")).toHaveAttribute("aria-pressed", "true");
  await example(page, "A free register");
  await page.goto(link);
  await expect(page.locator(".function")).toHaveText("@far_store");
  await page.goto("/");
  await button(page, "Edit MIR").click();
  await expect(input(page)).toHaveValue(draft);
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
  await button(page, "forward").click();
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
