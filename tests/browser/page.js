// Ways to drive and read the page, by the names that a user sees.
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";

export const mir = (path) => readFileSync(new URL(`../cases/${path}.mir`, import.meta.url), "utf8");
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const cell = (page, reg) => page.locator(`.cell[data-reg="${reg}"]`);
export const sentence = (page) => page.locator("[aria-live]");
export const position = (page) => page.locator(".position");

export async function open(page) {
  page.on("pageerror", (error) => {
    throw error;
  });
  await page.goto("/");
  await expect(sentence(page)).not.toBeEmpty();
}

export async function paste(page, text) {
  const input = page.getByRole("textbox", { name: "MIR input", exact: true });
  if (!(await input.isVisible())) await button(page, "Edit MIR").click();
  await input.fill(text);
}

/** Drops files, given as their contents by name, on an element. */
export async function drop(page, files, target = page.locator(".regscope")) {
  const named = Object.entries(files).map(([name, content]) => [name, Buffer.from(content).toString("base64")]);
  const dataTransfer = await page.evaluateHandle((all) => {
    const transfer = new DataTransfer();
    for (const [name, content] of all) transfer.items.add(new File([Uint8Array.fromBase64(content)], name));
    return transfer;
  }, named);
  await target.dispatchEvent("drop", { dataTransfer });
}

export async function example(page, label) {
  await page.getByLabel("Examples").selectOption({ label });
}

/** The registers whose cells have an attribute value, in the grid's order. */
export const registers = (page, attribute, value) =>
  page.locator(`.cell[data-reg][data-${attribute}="${value}"]`).evaluateAll((cells) => cells.map((each) => each.dataset.reg));

/** The instructions in a role, as the code pane shows them. */
export const lines = (page, role) => page.locator(`.code .line[data-role="${role}"] .text`);

/** Steps forward from the start until the sentence matches. */
export async function stepTo(page, pattern) {
  await button(page, "First step").click({ force: true });
  while (!pattern.test(await sentence(page).innerText())) {
    await expect(button(page, "Next step"), `no step says ${pattern}`).toBeEnabled();
    await button(page, "Next step").click();
  }
}

/** All that the panes show, without regard to the order of attributes or to empty text nodes. */
export const snapshot = (page) =>
  page.locator(".panes, .sentence").evaluateAll((roots) => {
    const describe = (node) => [
      node.tagName,
      [...node.attributes].map(({ name, value }) => `${name}=${value}`).sort(),
      node.children.length ? [...node.children].map(describe) : node.textContent,
    ];
    return JSON.stringify(roots.map((root) => [describe(root), root.textContent]));
  });
