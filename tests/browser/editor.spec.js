import { expect } from "@playwright/test";
import { CSP, FREE, element, started, test } from "./host.js";
import { button, drop, edit, input, mir, open, paste, selected, wholeText } from "./page.js";

const far = mir("failures/riscv64-spill-across-sp-adjust");
const remarks = (word) => Array.from({ length: 6000 }, (_, at) => `# ${word} ${at + 1}\n`).join("");
const long = remarks("remark") + far;

test("the editor loads only when someone edits, and highlights MIR", async ({ page }) => {
  const requests = [];
  page.on("request", (request) => requests.push(request.url().split("/").at(-1)));
  await open(page);
  expect(requests).not.toContain("editor.js");
  await expect((await edit(page)).locator(".mir-register").first()).toHaveText(/^\$x/);
  expect(requests).toContain("editor.js");
});

test("undo brings back a long text that another was pasted over", async ({ page }) => {
  await open(page);
  await drop(page, { "long.mir": long });
  await expect(page.locator(".function")).toContainText("@riscv64");
  await paste(page, remarks("other") + FREE);
  await expect(page.locator(".function")).not.toContainText("@riscv64");
  await input(page).press("Control+z");
  await expect(page.locator(".function")).toContainText("@riscv64");
  await page.reload();
  expect(await wholeText(page)).toBe(long);
});

test("a long text opens at its function, can be searched, and leads to an error", async ({ page }) => {
  await open(page);
  await drop(page, { "long.mir": long.replace("SD $x10", "SD $x99") });
  await expect(page.getByRole("alert")).toContainText("Line 6012");
  await expect((await edit(page)).getByText("riscv64_spill_across_sp_adjust")).toBeInViewport();
  await input(page).press("Control+f");
  await page.keyboard.type("remark 1234");
  await page.keyboard.press("Enter");
  await expect(input(page).locator(".cm-searchMatch").first()).toBeInViewport();
  await button(page, "Go to line 6012").click();
  expect(await selected(input(page))).toBe("$x99, %stack.0, 0");
  await expect(page.locator(".cm-lint-marker-error")).toBeInViewport();
});

test("a finding is marked in the gutter", async ({ page }) => {
  await open(page);
  await paste(page, mir("failures/amdgcn-scc-read-by-user"));
  await page.locator(".cm-lint-marker-error").first().hover();
  await expect(page.locator(".cm-tooltip-lint")).toContainText("overwrites $scc");
});

test("the editor works in an embed, under the documented policy", async ({ page, host }) => {
  const refused = [];
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && refused.push(message.text()));
  await host.open(element(), { policy: `default-src 'self' data:; ${CSP}; style-src 'self'; style-src-attr 'unsafe-inline'` });
  const embed = await started(page);
  await paste(embed, FREE);
  await expect(embed.locator(".code")).toContainText("SW $x13");
  await expect(embed.locator(".cm-scroller")).toHaveCSS("display", "flex");
  expect(refused).toEqual([]);
});

for (const [name, text] of [["short", far], ["long", long]]) {
  test(`a crash says so and keeps a ${name} text whole`, async ({ page, errors }) => {
    await page.goto("/");
    await paste(page, text);
    await expect(page.locator(".function")).toContainText("@riscv64");
    // Yew panics when the document refuses to make an element.
    await page.evaluate(() => {
      const create = document.createElement.bind(document);
      document.createElement = (tag) => create(tag === "dialog" ? "not a tag" : tag);
    });
    await button(page, "Help").click();
    await expect(page.getByRole("alert")).toContainText("regscope has crashed");
    await expect(page.getByLabel("Your text")).toHaveValue(text);
    expect(errors.splice(0)).not.toEqual([]);
  });
}
