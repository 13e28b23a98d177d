// node page_checks.js CHECK PAGE [EXPECTED]: uses a report's page as a reader would. page_test.cpp makes the pages.
const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [check, path, expected] = process.argv.slice(2);
const url = pathToFileURL(path).href;

const textOf = (page, selector) => page.locator(selector).first().innerText();
const frame = (page, name) => page.locator("#flame-graph").getByRole("button", { name, exact: true });
const lane = (page, index) => page.locator(".carrier canvas").nth(index);

async function partOfGraph(page, name) {
  const [inner, outer] = [
    await frame(page, name).boundingBox(),
    await page.locator("#flame-graph").boundingBox(),
  ];
  return (inner.width / outer.width).toFixed(2);
}

// The stretches of a canvas's top or bottom row that are painted, in percent of its width.
function painted(canvas, row = -1) {
  return canvas.evaluate((element, y) => {
    const { width, height } = element;
    const { data } = element.getContext("2d").getImageData(0, (height + y) % height, width, 1);
    const filled = (x) => data[x * 4 + 3] > 0;
    const edges = Array.from({ length: width + 1 }, (_, x) => x).filter((x) => filled(x) !== filled(x - 1));
    return edges.map((x) => Math.round((100 * x) / width));
  }, row);
}

async function pointAt(page, canvas, fraction) {
  await canvas.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await canvas.boundingBox();
  await page.mouse.move(x + fraction * width, y + height / 2, { steps: 3 });
}

async function drag(page, canvas, from, to) {
  await pointAt(page, canvas, from);
  await page.mouse.down();
  await pointAt(page, canvas, to);
  await page.mouse.up();
}

async function assertFitsAPhone(page) {
  await page.setViewportSize({ width: 360, height: 740 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
}

async function checkTimeline(page) {
  assert.deepEqual(await page.locator(".carrier .lane-name").allInnerTexts(), [
    "100 carrier-0",
    "101 carrier-1",
  ]);
  assert.deepEqual(await painted(lane(page, 0)), [40, 90, 95, 95]);
  assert.deepEqual(await painted(lane(page, 1)), [10, 20, 50, 70]);
  assert.deepEqual(await painted(page.locator(".pressure canvas"), 0), [50, 70]);

  await drag(page, lane(page, 0), 0.4, 0.8);
  assert.deepEqual(await painted(lane(page, 1)), [25, 75]);
  assert.match(await textOf(page, "#axis"), /10:00:05/);
  await pointAt(page, lane(page, 1), 0.5);
  assert.match(
    await textOf(page, "#tooltip"),
    /#2 load_config.*2\.00s, worker-\d+ #\d+, from 10:00:05\.000/s,
  );
  assert.equal(await page.locator("#site-2 pre").isVisible(), false);
  await lane(page, 1).click();
  assert.match(await textOf(page, "#site-2 pre b"), /> load_config +app\.cpp:31/);

  await page.getByRole("button", { name: "Earlier" }).click();
  assert.deepEqual(await painted(lane(page, 0)), [50, 100]);
  await page.click("#timeline-reset");
  assert.deepEqual(await painted(lane(page, 1)), [10, 20, 50, 70]);
}

async function checkFlames(page) {
  assert.equal(await partOfGraph(page, "load_config"), "0.25");
  await frame(page, "load_config").click();
  assert.equal(await partOfGraph(page, "load_config"), "1.00");
  assert.equal(await frame(page, "query").count(), 0);
  await page.keyboard.press("Escape");
  assert.equal(await partOfGraph(page, "load_config"), "0.25");

  await page.fill("#flame-search", "LOAD");
  assert.deepEqual(await page.locator(".match").allInnerTexts(), ["load_config", "upload"]);
  assert.equal(await textOf(page, "#flame-matches"), "3.00s (37.5%) matches");
  await page.fill("#flame-search", "green");
  assert.equal(await textOf(page, "#flame-matches"), "8.00s (100.0%) matches", "nested matches count once");
  await page.fill("#flame-search", "([");
  assert.equal(await textOf(page, "#flame-matches"), "No match");
  await page.locator("#site-1 button").click();
  assert.deepEqual(await page.locator(".match").allInnerTexts(), ["query"]);
}

const checks = {
  async incident(page) {
    assert.equal(await textOf(page, "#outcome"), "STARVED");
    assert.match(await textOf(page, "h1"), /held for at least 2\.00s of 10\.00s \(20%\)/);
    const names = await page.locator("#sites .name").allInnerTexts();
    assert.deepEqual(
      names.map((name) => name.split(" ")[0]),
      ["query", "load_config", "upload", "blink"],
    );
    assert.match(await textOf(page, "#changes .row:has(.gone)"), /fixed/);
    await checkTimeline(page);
    await checkFlames(page);
    await assertFitsAPhone(page);
  },

  async empty(page) {
    assert.equal(await textOf(page, "#outcome"), "HEALTHY");
    assert.deepEqual(await page.locator("h2:visible").allInnerTexts(), ["Recordings"]);
  },

  async hostile(page) {
    await pointAt(page, lane(page, 0), 0.5);
    const places = [
      "h1",
      "#subject",
      "#sites .name",
      "#sites dd",
      "#sites pre",
      "#changes",
      "#processes summary",
    ];
    for (const place of [...places, ".carrier .lane-name", "#tooltip", ".frame.application", "#recordings"]) {
      assert.ok((await page.locator(place).first().textContent()).includes(expected), place);
    }
    assert.match(await textOf(page, "#warnings"), /1 event was LOST/);
    assert.equal(await page.locator("img").count(), 0);
    await assertFitsAPhone(page);

    const withoutScripts = await page.context().browser().newPage({ javaScriptEnabled: false });
    await withoutScripts.goto(url);
    assert.ok((await withoutScripts.locator("noscript > pre").textContent()).includes(`#1  ${expected}`));
    assert.equal(await withoutScripts.locator("img").count(), 0);
  },

  async flood(page) {
    assert.match(await textOf(page, "h1"), /1000000 times/);
    assert.equal(await page.locator(".carrier").count(), 16);
    assert.deepEqual(await painted(lane(page, 15)), [0, 95]);
    await drag(page, lane(page, 0), 0.5, 0.51);
    await pointAt(page, lane(page, 0), 0.5);
    assert.match(await textOf(page, "#tooltip"), /\d+ events held it for/);
    await page.getByRole("button", { name: "Show more sites" }).click();
    assert.equal(await page.locator("#sites details").count(), 30);
    await page.fill("#flame-search", "route_");
    assert.equal(await textOf(page, "#flame-matches"), "1m40s (100.0%) matches");
  },
};

async function main() {
  const executablePath = execSync("command -v chromium", { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
    const trouble = [];
    page.on(
      "console",
      (message) => /willReadFrequently/.test(message.text()) || trouble.push(message.text()),
    );
    page.on("pageerror", (error) => trouble.push(error.stack));
    page.on("request", (request) => request.url() === url || trouble.push(`request for ${request.url()}`));
    await page.goto(url);
    await page.evaluate(
      () => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))),
    );
    assert.deepEqual(trouble, []);
    await checks[check](page);
    assert.deepEqual(trouble, []);
  } finally {
    await browser.close();
  }
}

main();
