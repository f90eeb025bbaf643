// The benchmark's half in Chromium. It takes lists of files as JSON, and prints milliseconds as JSON.
import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { chromium } from "@playwright/test";
import sirv from "sirv";

const REPEATS = 3;
const MOVES = 200;

/** @type {{ open: string[], step: string[] }} */
const files = JSON.parse(process.argv[2]);
const server = createServer(sirv("dist")).listen(0, "127.0.0.1");
await once(server, "listening");
const site = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}/`;
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM || undefined });

/**
 * Drops a file on a new page, and times it until the frame that shows its first step.
 * @param {string} file
 * @returns {Promise<{ page: import("@playwright/test").Page, ms: number }>}
 */
async function open(file) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(() => localStorage.setItem("regscope.notation", "mir"));
  await page.goto(site);
  await page.locator(".sentence").waitFor();
  const input = await page.evaluateHandle(() => Object.assign(document.createElement("input"), { type: "file" }));
  await input.setInputFiles(file);
  // A drag passes over the page first, which starts the engine.
  await input.evaluate(({ files }) => {
    const dataTransfer = new DataTransfer();
    [...(files ?? [])].forEach((each) => dataTransfer.items.add(each));
    document.querySelector(".regscope")?.dispatchEvent(new DragEvent("dragover", { dataTransfer, bubbles: true }));
  });
  await page.waitForTimeout(300);
  await page.evaluate(() => performance.mark("drop"));
  const ms = await input.evaluate(async ({ files }) => {
    const frame = () => new Promise(requestAnimationFrame);
    const dataTransfer = new DataTransfer();
    [...(files ?? [])].forEach((each) => dataTransfer.items.add(each));
    const start = performance.now();
    document.querySelector(".regscope")?.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    while (document.querySelector(".function")?.textContent === "@far_store" || !document.querySelector(".sentence")) await frame();
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - start;
  });
  await page.locator(".panes[aria-busy=false]").waitFor({ timeout: 120_000 });
  // The draft is saved a moment later, which counts too.
  await page.waitForTimeout(2500);
  return { page, ms };
}

/**
 * The median cost of moving the slider: the engine, the view, style and layout.
 * @param {{ moves: number, jump: boolean }} how
 * @returns {Promise<number>}
 */
async function timeMoves({ moves, jump }) {
  const slider = /** @type {HTMLInputElement} */ (document.querySelector(".track input"));
  const last = Number(slider.max);
  /** @type {number[]} */
  const costs = [];
  for (let move = 0; move < moves; move++) {
    await new Promise(requestAnimationFrame);
    // The golden ratio spreads the jumps evenly.
    slider.value = String(jump ? Math.floor(((move * 0.618) % 1) * last) : Math.floor(last / 2 - moves / 2) + move);
    const position = `${Number(slider.value) + 1} `;
    const start = performance.now();
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    // Yew draws in microtasks.
    for (let turn = 0; turn < 20; turn++) await null;
    // After 16 ms it leaves the rest to a later task. That wait is part of the cost.
    while (!document.querySelector(".position")?.textContent?.startsWith(position)) {
      if (performance.now() - start > 1000) throw new Error("not drawn");
      await new Promise((resolve) => setTimeout(resolve));
    }
    document.body.getBoundingClientRect();
    costs.push(performance.now() - start);
  }
  return costs.sort((a, b) => a - b)[moves / 2];
}

/**
 * The longest that the page has been unable to answer, if that was over 50 ms.
 * @returns {number}
 */
function longestTask() {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type: "longtask", buffered: true });
  return Math.max(0, ...observer.takeRecords().filter((task) => task.startTime + task.duration > performance.getEntriesByName("drop")[0].startTime).map((task) => task.duration));
}

/**
 * The median time from a key in the MIR input to the frame that shows it.
 * @param {import("@playwright/test").Page} page
 * @returns {Promise<number>}
 */
async function timeKeys(page) {
  await page.getByRole("button", { name: "Edit MIR" }).click();
  return page.getByRole("textbox", { name: "MIR input" }).evaluate(async (box, keys) => {
    /** @type {number[]} */
    const costs = [];
    box.focus();
    box.dispatchEvent(new KeyboardEvent("keydown", { key: "Home", ctrlKey: true }));
    for (const key of keys) {
      await new Promise(requestAnimationFrame);
      const start = performance.now();
      document.execCommand("insertText", false, key);
      await new Promise((resolve) => setTimeout(resolve));
      costs.push(performance.now() - start);
    }
    return costs.sort((a, b) => a - b)[costs.length >> 1];
  }, "# a remark, typed into the input");
}

/**
 * What an embedded lesson has fetched by its first step, gzipped.
 * @returns {Promise<number>}
 */
async function lessonBytes() {
  const page = await browser.newPage();
  /** @type {Promise<Buffer>[]} */
  const bodies = [];
  page.on("response", (response) => bodies.push(response.body()));
  await page.goto(`${site}?embed&lesson=first-spill`);
  await page.locator(".sentence").waitFor();
  return (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body, { level: 9 }).length, 0);
}

/** @type {{ bytes: number, stall: number[], open: number[], key: number[], step: { step: number, jump: number, stall: number }[] }} */
const found = { bytes: await lessonBytes(), stall: [], open: [], key: [], step: [] };
for (const file of files.open) {
  let best = Infinity;
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const { page, ms } = await open(file);
    best = Math.min(best, ms);
    if (repeat === 0) found.stall.push(await page.evaluate(longestTask));
    if (repeat === 0) found.key.push(await timeKeys(page));
    await page.close();
  }
  found.open.push(best);
}
for (const file of files.step) {
  const { page } = await open(file);
  const time = (/** @type {boolean} */ jump) => page.evaluate(timeMoves, { moves: MOVES, jump });
  const stall = await page.evaluate(longestTask);
  // The first round warms the compiler up.
  await time(true);
  found.step.push({ step: await time(false), jump: await time(true), stall });
  await page.close();
}
await browser.close();
server.close();
console.log(JSON.stringify(found));
