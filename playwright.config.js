import { defineConfig } from "@playwright/test";

const port = Number(process.env.REGSCOPE_TEST_PORT ?? 8137);

export default defineConfig({
  testDir: "tests/browser",
  reporter: "list",
  forbidOnly: Boolean(process.env.CI),
  // Shared CI machines can be many times slower than a desk.
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    baseURL: `http://127.0.0.1:${port}/`,
    viewport: { width: 1440, height: 900 },
    launchOptions: { executablePath: process.env.CHROMIUM || undefined },
  },
  webServer: { command: `npx sirv dist --host 127.0.0.1 --port ${port} --quiet`, port },
});
