import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { button, drop, log, mir, open, paste, pasteInto, selected, sentence, settled } from "./page.js";

test.beforeEach(({ page }) => open(page));

const output = (page) => page.getByLabel("MIR output");
const theirs = (page) => page.locator(".titles > div").last();

async function compareWithOwn(page, text) {
  await paste(page, text);
  await button(page, "Compare").click();
  await page.getByLabel("Compare with").selectOption({ label: "Your llc's output" });
}

test("the two walks are compared, down to the first decision that differs", async ({ page }) => {
  await paste(page, mir("failures/amdgcn-missing-kill"));
  await button(page, "Compare").click();
  await expect(page.locator(".titles > div")).toContainText([/Backward walk.*0 spills/, /Forward walk.*1 spill,/]);
  await expect(page.locator(".summary")).toContainText(/left run takes the free \$vgpr\d+, and the right run spills/);
  await expect(page.locator(".pair.differs").first()).toContainText("BUFFER_STORE");
  await expect(page.locator(".sheet .pair").last()).not.toHaveClass(/differs/);
  await button(page, "Step to the right one").click();
  await expect(button(page, "forward")).toHaveAttribute("aria-pressed", "true");
  await expect(sentence(page)).toContainText("Nothing is free");
});

test("another llc's output is checked, and a finding leads to its line", async ({ page }) => {
  await compareWithOwn(page, mir("patches/exclude-scavenged"));
  await pasteInto(output(page), mir("patches/recorded/exclude-scavenged.llvm14"));
  await expect(theirs(page)).toContainText(/wrong.*overwrites \$scc/);
  await theirs(page).getByRole("button", { name: /^Show the cause, line \d+/ }).first().click();
  expect(await selected(output(page))).toContain("$scc");
  await expect(page.locator(".pair.current")).toContainText("$scc");

  const right = mir("patches/recorded/exclude-scavenged.llvm22");
  await pasteInto(output(page), right);
  await expect(page.locator(".summary")).toContainText("The two results are the same");
  await pasteInto(output(page), right.replace("S_CMP_EQ_U32 $sgpr11", "S_CMP_EQ_U32 $nonsense"));
  await expect(page.getByRole("alert")).toContainText("$nonsense is not a register");
});

test("a dropped file is the output, and its comments and block numbers are no difference", async ({ page }) => {
  const [before, after] = ["llc-19", "llc-19-after"].map((name) => readFileSync(new URL(`../logs/${name}.mir`, import.meta.url), "utf8"));
  await compareWithOwn(page, before);
  await drop(page, { "after.mir": after.replace(/bb\.(\d+)/g, "bb.1$1") });
  await expect(page.locator(".summary")).toContainText("are the same");
  await expect(page.locator(".pair.differs")).toHaveCount(0);
});

for (const target of ["aarch64", "gfx900", "riscv64", "s390x", "thumbv6m"]) {
  test(`Compare agrees with the banner on each function of a ${target} log`, async ({ page }) => {
    await compareWithOwn(page, log(target));
    await pasteInto(output(page), log(target));
    for (const name of ["@near", "@far"]) {
      await page.getByRole("button", { name: /^Function/ }).click();
      await page.locator(".functions button", { hasText: name }).click();
      await settled(page);
      await expect(theirs(page)).toContainText("sound");
      const differences = await page.locator(".summary").innerText();
      await button(page, "Compare").click();
      const isSame = (await page.locator(".context").innerText()).includes("the same machine code as here");
      expect(differences).toMatch(isSame ? /the same/ : /results differ/);
      await button(page, "Compare the two").click();
      await expect(page.locator(".summary")).toHaveText(differences, { useInnerText: true });
      await page.getByLabel("Compare with").selectOption({ label: "Your llc's output" });
    }
  });
}
