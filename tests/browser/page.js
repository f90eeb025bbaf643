// Ways to drive and read the page, by the names that a user sees.
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";

export const mir = (path) => readFileSync(new URL(`../cases/${path}.mir`, import.meta.url), "utf8");
export const log = (name) => readFileSync(new URL(`../logs/${name}.log`, import.meta.url), "utf8");
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const cell = (page, reg) => page.locator(`.cell[data-reg="${reg}"]`);
export const sentence = (page) => page.locator(".sentence[aria-live]");
export const verdict = (page) => page.locator(".toolbar .verdict");
export const position = (page) => page.locator(".position");

/** Waits until the engine has answered. */
export const settled = (page) => expect(page.locator(".panes")).toHaveAttribute("aria-busy", "false");

export async function open(page) {
  page.on("pageerror", (error) => {
    throw error;
  });
  await page.goto("/");
  await expect(sentence(page)).not.toBeEmpty();
}

export const input = (page) => page.getByRole("textbox", { name: "MIR input", exact: true });

/** Shows the editor, unless it is on show. */
export async function edit(page) {
  if ((await button(page, "Edit MIR").getAttribute("aria-pressed")) !== "true") await button(page, "Edit MIR").click();
  return input(page);
}

/** Pastes over all that an editor holds. */
export async function pasteInto(box, text) {
  await box.press("Control+a");
  await box.evaluate((node, pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", pasted);
    node.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    // The editor passes a short text on in the next task.
    return new Promise((resolve) => setTimeout(resolve));
  }, text);
}

export async function paste(page, text) {
  await pasteInto(await edit(page), text);
  await settled(page);
}

/** What Ctrl+C would take from an editor. */
export const selected = (box) =>
  box.evaluate((node) => {
    const clipboardData = new DataTransfer();
    node.dispatchEvent(new ClipboardEvent("copy", { clipboardData, bubbles: true, cancelable: true }));
    return clipboardData.getData("text/plain");
  });

/** All of the input, of which the document has only the lines in view. */
export async function wholeText(page) {
  const box = await edit(page);
  await box.press("Control+a");
  return selected(box);
}

export async function share(page) {
  await button(page, "Share").click();
  const link = await page.getByRole("textbox", { name: "Link" }).inputValue();
  await page.keyboard.press("Escape");
  return link;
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
  await settled(page);
}

export async function walk(page, direction) {
  await button(page, direction).click();
  await settled(page);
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
