// Pages that hold embeds, on servers of their own.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { test as base, expect } from "@playwright/test";
import sirv from "sirv";

export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const exampleText = (name) => readFileSync(inRepository(`web/examples/${name}.mir`), "utf8");
export const SPILL = exampleText("riscv-spill");
export const FREE = exampleText("riscv-free");
/** No example has this text, so it needs the engine. */
export const UNRECORDED = `# Mine\n${FREE}`;
export const CSP = "script-src 'self' 'wasm-unsafe-eval'";

/** Every server has its folder under this path, never at its root. */
const SUB_PATH = "/docs/v1";

/** Serves `folder` at `url`. `files` has further texts and their headers, by path from the root. */
export async function serve(folder) {
  const [files, fromFolder] = [new Map(), sirv(folder, { dev: true })];
  // The WebAssembly modules that have been fetched.
  const modules = [];
  const server = createServer((request, response) => {
    const file = files.get(request.url.split("?")[0]);
    response.setHeader("Access-Control-Allow-Origin", "*");
    if (file) return response.writeHead(200, file.headers).end(file.text);
    if (!request.url.startsWith(`${SUB_PATH}/`)) return response.writeHead(404).end();
    if (request.url.endsWith(".wasm")) modules.push(request.url.match(/regscope-(\w+)_bg/)[1]);
    request.url = request.url.slice(SUB_PATH.length);
    fromFolder(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, url: `${origin}${SUB_PATH}/`, files, modules, close: () => server.close().closeAllConnections() };
}

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
export const element = (attributes = "", text = SPILL) => `<reg-scope ${attributes}><pre>${escaped(text)}</pre></reg-scope>`;

/** A text column of 700 px. */
export const article = (body, script, head = "") => `<!doctype html>
  <html lang="en"><meta charset="utf-8"><title>Host</title><link rel="icon" href="data:,">
  ${head}${script ? `<script type="module" src="${script}"></script>` : ""}
  <main style="max-width: 700px; margin: auto"><h1>Host</h1>${body}</main></html>`;

export const test = base.extend({
  /** Uncaught errors. They fail a test that does not remove them. */
  errors: [
    async ({ context }, use) => {
      const errors = [];
      context.on("weberror", (error) => errors.push(error.error().message));
      await use(errors);
      expect(errors).toEqual([]);
    },
    { auto: true },
  ],

  /** Starts a server that lasts as long as the test. */
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  serving: async ({}, use) => {
    const servers = [];
    await use(async (folder = inRepository(process.env.REGSCOPE_SITE ?? "dist")) => servers[servers.push(await serve(folder)) - 1]);
    servers.forEach((server) => server.close());
  },

  /** A server with the build on it. `open` shows a page of it, by default under the strict policy. */
  host: async ({ page, serving }, use) => {
    const server = await serving();
    const open = (body, { script = `${server.url}regscope.js`, head, policy = CSP } = {}) => {
      const headers = { "Content-Type": "text/html", ...(policy && { "Content-Security-Policy": policy }) };
      server.files.set("/notes/page.html", { text: article(body, script, head), headers });
      return page.goto(`${server.origin}/notes/page.html`);
    };
    await use({ ...server, open });
  },
});

/** Scrolls to an embed and waits for its first step. */
export async function started(page, index = 0) {
  const embed = page.locator("reg-scope").nth(index);
  await embed.scrollIntoViewIfNeeded();
  await expect(embed.locator(".position")).toBeVisible({ timeout: 20_000 });
  return embed;
}

/** Sets an attribute, or removes it for null. */
export const set = (embed, name, value) =>
  embed.evaluate((node, [name, value]) => (value === null ? node.removeAttribute(name) : node.setAttribute(name, value)), [name, value]);

export const stepOf = (embed) => embed.evaluate((node) => node.step);

/** Waits until the embed is painted in a theme. */
export async function expectTheme(embed, theme) {
  const painted = () =>
    embed.locator(".regscope").evaluate((view) => (getComputedStyle(view).backgroundColor.match(/\d+/)[0] < 128 ? "dark" : "light"));
  await expect.poll(painted).toBe(theme);
}
