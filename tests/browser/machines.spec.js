// Machine descriptions: those of the site, and one's own.
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { SPILL, element, inRepository, started, test } from "./host.js";
import { drop, example, lines, open, paste, share, verdict, walk } from "./page.js";

const FORK = readFileSync(inRepository("engine/machines/riscv.json"), "utf8").replace("PseudoRET", "ForkRET");
const FORKS_MIR = SPILL.replace("PseudoRET", "ForkRET");

/** An example itself is recorded, so this turns its walk. */
async function compute(page, label) {
  await example(page, label);
  await walk(page, "forward");
}

test("the page fetches only the description that it needs, once", async ({ page, context }) => {
  const fetched = [];
  context.on("request", (request) => fetched.push(...(request.url().match(/(?<=machines\/).*/) ?? [])));
  await open(page);
  await compute(page, "A free register");
  await compute(page, "An emergency spill");
  expect(fetched).toEqual(["riscv.json"]);
  await compute(page, "AArch64");
  await expect(lines(page, "spill").first()).toContainText("STRXui");
  expect(fetched).toEqual(["riscv.json", "aarch64.json"]);
});

test("one that cannot be fetched is reported, and tried again", async ({ page, context }) => {
  await open(page);
  await context.route("**/arm.json", (route) => route.abort(), { times: 1 });
  await compute(page, "ARM");
  await expect(page.getByRole("alert")).toContainText("could not be loaded");
  await expect(page.locator(".code")).toHaveCount(0);
  await compute(page, "Thumb2");
  await expect(verdict(page)).toContainText("sound");
});

test("a misspelt opcode is named, and the run is neither LLVM's nor sound", async ({ page }) => {
  await open(page);
  await paste(page, SPILL.replace("PseudoRET", "PseudoRet"));
  await expect(page.locator(".context")).toContainText(/line \d+: .*no opcode PseudoRet; the nearest is PseudoRET/);
  await expect(verdict(page)).toContainText("unverified");
  await expect(page.locator(".provenance")).not.toContainText("as in");
});

test("a dropped description is used, shown, kept and shared", async ({ page }) => {
  const expectInForce = async () => {
    await expect(page.locator(".overrides")).toContainText("machine riscv64");
    await expect(lines(page, "original").last()).toContainText("ForkRET");
    await expect(verdict(page)).toContainText("sound");
  };
  await open(page);
  await drop(page, { "fork.mir": FORKS_MIR, "fork.json": FORK });
  await expectInForce();
  await page.reload();
  await expectInForce();
  await share(page);
  const link = page.url();
  await page.evaluate(() => localStorage.clear());
  await page.goto("about:blank");
  await page.goto(link);
  await expectInForce();

  await drop(page, { "bad.json": FORK.replace('"name":"x8"', '"name":8') });
  await expect(page.getByRole("alert")).toContainText(/Line \d+, column \d+: this machine description cannot be read/);
});

test("the element takes a description's URL", async ({ page, host }) => {
  host.files.set("/notes/fork.json", { text: FORK });
  await host.open(element('machine="fork.json"', FORKS_MIR));
  await expect(verdict(await started(page))).toContainText("sound");
});

test("the API takes a description's text", async () => {
  const { check } = await import(inRepository("dist/regscope.js"));
  const verdictWith = async (options) => (await check(FORKS_MIR, null, options)).functions[0].verdict;
  expect([await verdictWith({}), await verdictWith({ machine: FORK })]).toEqual(["unverified", "sound"]);
  await expect(check(SPILL, null, { machine: "{" })).rejects.toMatchObject({ kind: "bad-input", location: { line: 1 } });
});

test("semantics that are dropped with a description give its own opcode a meaning", async ({ page }) => {
  const read = (path) => readFileSync(inRepository(path), "utf8").replace(/\bSTDUX\b/g, "GROW");
  const files = { "a.mir": read("web/examples/powerpc.mir"), "b.mir": read("web/examples/powerpc.after.mir") };
  await open(page);
  await drop(page, { ...files, "fork.json": read("engine/machines/powerpc.json") });
  await expect(verdict(page)).toContainText("unverified");
  await drop(page, { "fork.semantics": "GROW: [$2 + $3]:8 = $1; $0 = $2 +" });
  await expect(page.getByRole("alert")).toContainText(/Line 1.*expected a value/);
  await drop(page, { "fork.semantics": "GROW: [$2 + $3]:8 = $1; $0 = $2 + $3" });
  await expect(verdict(page)).toContainText("sound");
  await page.reload();
  await expect(verdict(page)).toContainText("sound");
});
