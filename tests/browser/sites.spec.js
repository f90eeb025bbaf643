// The fenced block, in sites that the real Sphinx and the real mdBook build from tests/sites.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { ATTRIBUTES } from "../../web/js/element.js";
import { expectTheme, inRepository, started, stepOf, test } from "./host.js";
import { button, lines, position, sentence } from "./page.js";

const MARKUP = "</pre></reg-scope><img src=x> &amp;";

/** A site's sources, with the build and the shared page where a user would put them. */
function sources(generator, content) {
  const folder = test.info().outputPath(generator);
  cpSync(inRepository(`tests/sites/${generator}`), folder, { recursive: true });
  cpSync(inRepository("dist"), `${folder}/${content}/regscope`, { recursive: true });
  for (const shared of ["blocks.md", "files.md"]) cpSync(inRepository(`tests/sites/${shared}`), `${folder}/${content}/guide/${shared}`);
  cpSync(inRepository("web/lessons/far-slot.yaml"), `${folder}/${content}/guide/own.yaml`);
  cpSync(inRepository("web/examples/riscv-spill.mir"), `${folder}/${content}/spill.mir`);
  return folder;
}

const sphinxArguments = (folder, builder) => ["-qW", "-d", `${folder}-trees`, "-b", builder, folder, `${folder}-${builder}`];

function sphinx(builder, ...options) {
  const folder = sources("sphinx", ".");
  execFileSync("sphinx-build", [...sphinxArguments(folder, builder), ...options], { stdio: "pipe" });
  return `${folder}-${builder}`;
}

function mdbook() {
  const folder = sources("mdbook", "src");
  execFileSync("mdbook", ["build", folder], { stdio: "pipe" });
  return `${folder}/book`;
}

function mkdocs() {
  const folder = sources("mkdocs", "docs");
  execFileSync("mkdocs", ["build", "--strict"], { cwd: folder, stdio: "pipe" });
  return `${folder}/site`;
}

async function expectTheBlocks(page) {
  const embed = await started(page);
  await expect(position(embed)).toHaveText(/^2 \//);
  await expect(embed).toHaveAttribute("features", "+c,+m");
  await expect(button(embed, "Edit MIR")).toHaveCount(0);
  await button(embed, "Last step").click();
  await expect(lines(embed, "address").first()).toContainText("LUI");
  await expect(embed.locator(".code")).toContainText(MARKUP);

  await expect((await started(page, 1)).locator(".code")).toContainText("PseudoRET");
  await page.locator("reg-scope").last().scrollIntoViewIfNeeded();
  await expect(page.locator("reg-scope").getByRole("alert")).toContainText(`walk cannot be "><img src=x> # 'a'`);
  await expect(page.locator('img[src="x"]')).toHaveCount(0);
}

const scriptsOf = async (page, url) => {
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(url, { waitUntil: "networkidle" });
  return requests.filter((request) => /regscope\.js|\.wasm/.test(request));
};

test.describe.configure({ timeout: 120_000 });

test("Sphinx shows MyST fences and directives, in its theme", async ({ page, serving }) => {
  const { url } = await serving(sphinx("html"));
  expect(await scriptsOf(page, url)).toEqual([]);
  await page.goto(`${url}guide/blocks.html`);
  await expectTheBlocks(page);

  await page.goto(`${url}guide/directive.html`);
  const embed = await started(page);
  await expect(sentence(embed)).toContainText("emergency slot");
  await expect(page.locator("#from-a-file reg-scope")).toHaveCount(1);
  await expectTheme(embed, "light");
  await page.locator(".theme-toggle:visible").click();
  await expectTheme(embed, "dark");
});

test("Sphinx can load regscope from another site", async ({ page, serving }) => {
  const other = await serving();
  const built = sphinx("singlehtml", "-D", `regscope_site=${other.url}`, "-D", "html_theme=alabaster");
  await page.goto((await serving(built)).url);
  await started(page);
  expect(existsSync(`${built}/_static/regscope`)).toBe(false);
});

for (const [builder, file, text] of [
  ["text", "guide/blocks.txt", MARKUP],
  ["latex", "scavenging.tex", "tracksRegLiveness: true"],
  ["epub", "guide/directive.xhtml", "name: far_store"],
]) {
  test(`Sphinx's ${builder} builder gives plain text`, () => {
    const output = readFileSync(`${sphinx(builder, "-D", "version=1", "-D", "copyright=none")}/${file}`, "utf8");
    expect(output).toContain(text);
    expect(output).not.toMatch(/<reg-scope|regscope\.js|:step:/);
  });
}

test("with the command line at hand, Sphinx records each block, and a reader needs no engine", async ({ page, context, serving }) => {
  const site = await serving(sphinx("html", "-D", `regscope_command=${inRepository("target/debug/regscope")}`));
  const requests = [];
  context.on("request", (request) => requests.push(request.url()));
  await page.goto(`${site.url}guide/blocks.html`);
  await expect((await started(page)).locator(".verdict")).toBeVisible();
  expect(requests.filter((url) => url.includes("regscope-engine"))).toEqual([]);
});

test("Sphinx reports a bad block at its line", () => {
  const folder = sources("sphinx", ".");
  const blocks = [":onclick: x", ":src: missing.mir", ":step: 1"].map((option) => `.. regscope::\n   ${option}\n`);
  writeFileSync(`${folder}/guide/directive.rst`, ["Title\n=====\n", ...blocks].join("\n"));
  const { status, stderr } = spawnSync("sphinx-build", sphinxArguments(folder, "text"), { encoding: "utf8" });
  expect(stderr).toContain(`directive.rst:4: ERROR: \`onclick\` is not an option; these are: ${ATTRIBUTES.join(", ")} [`);
  expect(stderr).toContain("directive.rst:7: ERROR: `missing.mir` cannot be read");
  expect(stderr).toContain("directive.rst:10: ERROR: a regscope block needs MIR");
  expect(status).toBe(1);
});

test("Sphinx warns if it cannot find the site", () => {
  expect(() => sphinx("html", "-D", "regscope_site=elsewhere")).toThrow("elsewhere has no regscope.js");
});

test("mdBook shows fences in its theme, and turns no page while an embed has the keys", async ({ page, serving }) => {
  const { url } = await serving(mdbook());
  expect(await scriptsOf(page, url)).toEqual([]);
  await page.goto(`${url}guide/blocks.html`);
  await expectTheBlocks(page);

  const embed = await started(page);
  await expectTheme(embed, "light");
  await page.getByLabel("Change theme").click();
  await page.getByRole("menuitem", { name: "Navy" }).click();
  await page.keyboard.press("Escape");
  await expectTheme(embed, "dark");

  await button(embed, "First step").click();
  await page.keyboard.press("ArrowRight");
  expect(await stepOf(embed)).toBe(2);
  await page.getByText("The second store").click();
  await page.keyboard.press("ArrowRight");
  await expect(page).toHaveURL(`${url}guide/mistake.html`);
  await expect(page.getByRole("alert")).toContainText("regscope has no option “onclick”");
  await expect(page.locator("reg-scope")).toHaveCount(0);
});

for (const [place, build, path] of [
  ["Sphinx", () => sphinx("dirhtml"), "guide/files/"],
  ["mdBook", mdbook, "guide/files.html"],
  ["mdBook's print page", mdbook, "print.html"],
  ["a nested MkDocs page", mkdocs, "guide/files/"],
]) {
  test(`a relative src and lesson are found from ${place}`, async ({ page, serving }) => {
    await page.addInitScript(() => (window.print = () => {}));
    await page.goto(`${(await serving(build())).url}${path}`);
    await expect(page.locator("reg-scope[lesson]")).toHaveCount(1);
    await expect((await started(page, -2)).locator(".code")).toContainText("INLINEASM");
    await expect((await started(page, -1)).locator(".progress")).toHaveText(/^1 of/);
  });
}

test("in mdBook the keys stay with an embed after its control has vanished", async ({ page, serving }) => {
  const { url } = await serving(mdbook());
  await page.goto(`${url}guide/files.html`);
  await expect(page.locator("reg-scope")).toHaveCount(2);
  const embed = await started(page, 1);
  await button(embed, "Next step").click();
  await button(embed, "Go back to it").click();
  const step = await stepOf(embed);
  await page.keyboard.press("ArrowRight");
  expect(await stepOf(embed)).toBe(step + 1);
  await expect(page).toHaveURL(`${url}guide/files.html`);
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  for (const [name, build] of [["Sphinx", () => sphinx("html")], ["mdBook", mdbook]]) {
    test(`${name} shows the MIR`, async ({ page, serving }) => {
      await page.goto(`${(await serving(build())).url}guide/blocks.html`);
      await expect(page.locator("pre", { hasText: MARKUP })).toBeVisible();
    });
  }
});
