// Serves the working directory, and steps an embed that uses the script at the given path.
import { chromium, expect } from "@playwright/test";
import { article, element, serve, started } from "../browser/host.js";
import { button, lines } from "../browser/page.js";

const server = await serve(".");
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM || undefined });
try {
  const text = article(element('step="1"'), server.url + process.argv[2]);
  server.files.set("/", { text, headers: { "Content-Type": "text/html" } });
  const page = await browser.newPage();
  await page.goto(server.origin);
  const embed = await started(page);
  await button(embed, "Last step").click();
  await expect(lines(embed, "spill")).toHaveText(["SD killed $x8, $x2, 0"]);
} finally {
  await browser.close();
  server.close();
}
