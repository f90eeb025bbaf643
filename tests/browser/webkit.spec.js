// WebKitGTK, through its own WebDriver server and a virtual display.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { expect } from "@playwright/test";
import { CSP, UNRECORDED, article, element, test } from "./host.js";

const PORT = Number(process.env.REGSCOPE_TEST_PORT ?? 8137) + 1;

async function command(path, body, method = "POST") {
  const response = await fetch(`http://127.0.0.1:${PORT}${path}`, { method, body: JSON.stringify(body) });
  const { value } = await response.json();
  if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`);
  return value;
}

test("a lesson and an embed work in WebKit", async ({ serving }) => {
  test.skip(!existsSync("/usr/bin/apt-get"), "./dev installs the driver only with apt");
  test.setTimeout(300_000);
  const site = await serving();
  const headers = { "Content-Type": "text/html", "Content-Security-Policy": CSP };
  site.files.set("/host.html", { text: article(element('step="last"', UNRECORDED), `${site.url}regscope.js`), headers });

  const driver = spawn("xvfb-run", ["--auto-servernum", "WebKitWebDriver", `--port=${PORT}`], { detached: true, stdio: "ignore" });
  try {
    await expect(() => command("/status", undefined, "GET")).toPass({ timeout: 60_000 });
    const { sessionId } = await command("/session", { capabilities: {} });
    const send = (name, body) => command(`/session/${sessionId}/${name}`, body);
    const on = (selector, then) => {
      const script = `return (document.querySelector("reg-scope")?.shadowRoot ?? document).querySelector(arguments[0])?.${then}`;
      return send("execute/sync", { script, args: [selector] });
    };
    const shows = (selector) => expect.poll(async () => (await on(selector, "textContent")) ?? "", { timeout: 60_000 });

    await send("url", { url: `${site.url}?lesson=first-spill` });
    await shows(".progress").toMatch(/^1 of/);
    await on('[aria-label="Last step"]', "click()");
    await shows(".code").toContain("spill");
    expect(site.modules).toEqual(["page"]);

    await send("url", { url: `${site.origin}/host.html` });
    await shows(".code").toContain("SW $x13");
    await shows(".verdict").toContain("sound");
    expect(site.modules).toContain("engine");
    await command(`/session/${sessionId}`, undefined, "DELETE");
  } finally {
    process.kill(-driver.pid);
  }
});
