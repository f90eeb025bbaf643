// The element among its host's boxes.
import { expect } from "@playwright/test";
import { element, started, test } from "./host.js";

for (const [place, around] of [
  ["a flex box", (inside) => `<div style="display: flex">${inside}</div>`],
  ["a table cell", (inside) => `<table><tr><td>${inside}</td></tr></table>`],
  ["a centred column", (inside) => `<div style="display: flex; flex-direction: column; align-items: center">${inside}</div>`],
]) {
  test(`it fills ${place}`, async ({ page, host }) => {
    await host.open(around(element()));
    const { width } = await (await started(page)).boundingBox();
    expect(width).toBeGreaterThan(600);
    expect(width).toBeLessThanOrEqual(700);
  });
}

test("it stays under a sticky header", async ({ page, host }) => {
  const header = '<header style="position: sticky; top: 0; z-index: 1; height: 600px; background: white"></header>';
  await host.open(`${header}${element()}<div style="height: 3000px"></div>`);
  await started(page);
  const onTop = await page.evaluate(() => {
    const names = new Set();
    for (const top of [650, 1000]) {
      scrollTo(0, top);
      for (let y = 2; y < 600; y += 10) for (let x = 380; x < 1060; x += 20) names.add(document.elementFromPoint(x, y).localName);
    }
    return [...names];
  });
  expect(onTop).toEqual(["header"]);
});
