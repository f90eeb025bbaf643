import { defineConfig } from "@playwright/test";

const port = Number(process.env.REGSCOPE_TEST_PORT ?? 8137);

export default defineConfig({
  testDir: "tests/browser",
  reporter: "list",
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  // Shared CI machines can be many times slower than a desk.
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    baseURL: `http://127.0.0.1:${port}/`,
    // Most tests are of someone who has been here before, and so is past the first screen.
    storageState: { cookies: [], origins: [{ origin: `http://127.0.0.1:${port}`, localStorage: [{ name: "regscope.notation", value: "mir" }] }] },
    viewport: { width: 1440, height: 900 },
    launchOptions: { executablePath: process.env.CHROMIUM || undefined },
  },
  webServer: { command: `npx sirv ${process.env.REGSCOPE_SITE ?? "dist"} --host 127.0.0.1 --port ${port} --quiet`, port },
});
