// The element's life in a page: loading, moving, failing.
import { expect } from "@playwright/test";
import { CSP, FREE, SPILL, UNRECORDED, element, started, stepOf, test } from "./host.js";
import { button, lines, paste, position } from "./page.js";

const FAR_BELOW = '<div style="height: 4000px"></div>';
const fallback = (page) => page.locator("reg-scope > pre");

test("three instances under a sub-path and a strict policy share one module and no state", async ({ page, host }) => {
  const logged = [];
  page.on("console", (message) => logged.push(message.text()));
  const response = await host.open(element('step="1"') + element('walk="forward" step="last"') + element('step="2"', FREE));
  expect(response.headers()["content-security-policy"]).toBe(CSP);
  const embeds = [await started(page, 0), await started(page, 1), await started(page, 2)];
  await expect(lines(embeds[1], "spill")).toHaveCount(1);
  await expect(embeds[2].locator(".code")).toContainText("SW $x13");

  const last = await embeds[1].evaluate((node) => node.steps);
  await button(embeds[2], "Next step").click();
  expect(await Promise.all(embeds.map(stepOf))).toEqual([1, last, 3]);
  await expect(fallback(page).first()).toBeHidden();
  expect(host.modules).toEqual(["embed", "engine"]);
  expect(logged).toEqual([]);
});

test("the module loads only when an embed scrolls into view", async ({ page, host }) => {
  await host.open(FAR_BELOW + element() + FAR_BELOW + element());
  await page.waitForLoadState("networkidle");
  expect(host.modules).toEqual([]);
  await started(page);
  expect(host.modules).toHaveLength(1);
  expect(await stepOf(page.locator("reg-scope").last())).toBe(0);
});

test("the script and the MIR may come from a second origin", async ({ page, host, serving }) => {
  const other = await serving();
  other.files.set("/free.mir", { text: UNRECORDED });
  const options = { script: `${other.url}regscope.js`, policy: `${CSP} ${other.origin}` };
  await host.open(element(`src="${other.origin}/free.mir"`, ""), options);
  await expect((await started(page)).locator(".code")).toContainText("SW $x13");
  expect([host.modules, other.modules]).toEqual([[], ["embed", "engine"]]);
});

test("the script may be included twice", async ({ page, host }) => {
  await host.open(`${element()}<script type="module" src="${host.url}regscope.js?again"></script>`);
  await started(page);
  expect(host.modules).toHaveLength(1);
});

test("a moved embed keeps its step; a removed one stops, and starts afresh when put back", async ({ page, host }) => {
  await host.open(element('step="2"'));
  const embed = await started(page);
  const node = await embed.elementHandle();
  await button(embed, "Next step").click();
  await node.evaluate((node) => node.parentElement.prepend(node));
  await button(embed, "Next step").click();
  expect(await stepOf(embed)).toBe(4);

  await page.clock.install();
  await button(embed, "Play").click();
  await node.evaluate((node) => node.remove());
  await page.clock.runFor(5000);
  expect(await stepOf(node)).toBe(0);

  await node.evaluate((node) => document.querySelector("main").append(node));
  await expect(position(embed)).toHaveText(/^2 \//);
  await button(embed, "Next step").click();
  expect(await stepOf(embed)).toBe(3);
});

test("an embed may be removed while the module loads, and by its own listener", async ({ page, host }) => {
  await page.route("**/*.wasm", async (route) => {
    await page.evaluate(() => document.querySelector("reg-scope").remove());
    await route.continue();
  });
  await host.open(element() + element('step="1"', FREE));
  await expect(page.locator("reg-scope")).toHaveCount(1);
  const embed = await started(page);
  await embed.evaluate((node) => node.addEventListener("stepchange", () => node.remove()));
  await button(embed, "Next step").click();
  await expect(embed).toHaveCount(0);
});

test("a script can build an embed before the element is defined, and change its text later", async ({ page, host }) => {
  await host.open("", { script: null });
  await page.evaluate(
    async ([textContent, script]) => {
      document.querySelector("main").append(Object.assign(document.createElement("reg-scope"), { textContent, step: 2 }));
      await import(script);
    },
    [SPILL, `${host.url}regscope.js`],
  );
  const embed = await started(page);
  await expect(position(embed)).toHaveText(/^2 \//);
  await embed.evaluate((node, textContent) => Object.assign(node, { textContent, step: 3 }), FREE);
  await expect(embed.locator(".code")).toContainText("SW $x13");
  await expect(position(embed)).toHaveText(/^3 \//);
});

test("MIR that is indented with the HTML around it runs", async ({ page, host }) => {
  await host.open(element("", `\n${SPILL}`.replaceAll("\n", "\n      ")));
  await expect(lines(await started(page), "spill")).toHaveCount(1);
});

test("`hidden` hides an embed", async ({ page, host }) => {
  await host.open(element());
  const embed = await started(page);
  await embed.evaluate((node) => (node.hidden = true));
  await expect(embed).toBeHidden();
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  test("readers get the MIR", async ({ page, host }) => {
    await host.open(element());
    expect(await fallback(page).innerText()).toBe(SPILL);
    await expect(fallback(page)).toBeVisible();
  });
});

test("a module that cannot load leaves the MIR, and the next embed tries again", async ({ page, host }) => {
  await page.route("**/*.wasm", (route) => route.abort(), { times: 1 });
  await host.open(element() + FAR_BELOW + element());
  await expect(page.getByRole("alert")).toContainText("regscope could not load.");
  await expect(fallback(page).first()).toBeVisible();
  await started(page, 1);
});

const CRASHES = {
  // Yew panics if it cannot create an element.
  "a panic": {
    detail: "panicked",
    cause: () => {
      document.createElement = () => {
        delete document.createElement;
        throw new Error("out of order");
      };
    },
  },
  // The browser refuses a text here, and the exception passes straight through the module.
  "an exception": { detail: "TypeError", cause: () => void (document.createTextNode = document.appendChild) },
};

for (const [crash, { detail, cause }] of Object.entries(CRASHES)) {
  test(`${crash} brings back every embed's MIR, and keeps what the reader typed`, async ({ page, host, errors }) => {
    await host.open(element() + element() + FAR_BELOW + element());
    await started(page, 1);
    const embed = await started(page, 0);
    await button(embed, "Edit MIR").click();
    await paste(embed, FREE);
    await expect(embed.locator(".code")).toContainText("SW $x13");
    await page.evaluate(cause);
    await button(embed, "Help").click();

    await expect(embed.getByRole("alert")).toContainText(detail);
    await expect(embed.getByRole("textbox")).toHaveValue(FREE);
    for (const each of await page.locator("reg-scope").all()) {
      await each.scrollIntoViewIfNeeded();
      await expect(each.getByRole("alert")).toContainText("regscope has crashed.");
      await expect(each.locator("> pre")).toBeVisible();
    }
    expect(errors.splice(0)).not.toEqual([]);
  });
}

test("an error in the host's own code is no crash", async ({ page, host, errors }) => {
  host.files.set("/docs/v1/theirs.js", {
    text: 'addEventListener("stepchange", () => { throw new WebAssembly.RuntimeError("theirs"); });',
    headers: { "Content-Type": "text/javascript" },
  });
  await host.open(element('step="1"'), { head: `<script src="${host.url}theirs.js"></script>` });
  const embed = await started(page);
  await button(embed, "Next step").click();
  await expect(position(embed)).toHaveText(/^2 \//);
  expect(errors.splice(0)).toEqual(["theirs", "theirs"]);
});

test("the policy in docs/embedding.md is enough", async ({ page, host }) => {
  const logged = [];
  page.on("console", (message) => logged.push(message.text()));
  const policy = `default-src 'none'; img-src data:; ${CSP}; connect-src 'self'; style-src-attr 'unsafe-inline'`;
  await host.open(element('panels="code registers request frame"'), { policy });
  await expect(lines(await started(page), "spill")).toHaveCount(1);
  expect(logged).toEqual([]);
});
