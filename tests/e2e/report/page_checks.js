// node page_checks.js BROWSER CHECK PAGE [EXPECTED]: uses a report's page as a reader would. page_test.cpp makes the pages.
const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium, firefox } = require("playwright-core");

const [browserName, check, path, expected] = process.argv.slice(2);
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
  assert.equal(
    await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth),
    0,
  );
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
  await lane(page, 1).click();
  assert.equal(await page.locator("#site-2 pre").isVisible(), false);
  await page.getByRole("button", { name: "Open site #2" }).click();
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
}

const holders = (page) => page.locator(".holder pre b").allInnerTexts();

async function clickAt(page, canvas, fraction) {
  await pointAt(page, canvas, fraction);
  await page.mouse.down();
  await page.mouse.up();
}

async function tabTo(page, selector) {
  for (
    let count = 0;
    !(await page.evaluate((wanted) => document.activeElement.matches(wanted), selector));
    count++
  ) {
    assert.ok(count < 60, `Tab never reaches ${selector}`);
    await page.keyboard.press("Tab");
  }
}

async function assertNothingIsCutOff(page) {
  const cut = await page.evaluate(() => {
    const { clientWidth } = document.documentElement;
    return [...document.querySelectorAll("canvas, .frame, pre, .name")]
      .filter(
        (part) =>
          part.checkVisibility() &&
          (part.getBoundingClientRect().right > clientWidth + 1 ||
            (part.matches("pre") && part.scrollWidth > part.clientWidth)),
      )
      .map((part) => part.outerHTML.slice(0, 80));
  });
  assert.deepEqual(cut, []);
}

const checks = {
  // One site has two callers, and its function has a second site.
  async selection(page) {
    await clickAt(page, lane(page, 0), 0.15);
    assert.match(await textOf(page, ".holder pre"), /query.*nightly/s);
    await clickAt(page, lane(page, 0), 0.6);
    assert.match(await textOf(page, ".holder pre"), /query.*serve/s);
    await clickAt(page, page.locator(".pressure canvas"), 0.6);
    assert.match(await textOf(page, ".holders h3"), /2 of 2 carriers were held/);
    assert.deepEqual(
      (await holders(page)).map((line) => line.trim().split(/ +/)[1]),
      ["query", "load_config"],
    );

    await page.locator("#site-1 button").click();
    assert.match(await textOf(page, "#site-1 summary"), /6\.00s/);
    assert.match(await textOf(page, "#flame-site"), /#1 query +app\.cpp:7: 6\.00s$/);
    assert.match(await textOf(page, "#flame-frame"), /all 6\.00s/);
    assert.equal(await frame(page, "load_config").count(), 0);
    assert.equal(await partOfGraph(page, "nightly"), "0.17");

    assert.match(await textOf(page, "#site-4 summary"), /1 still open when the recording ended/);
    assert.equal(await page.locator("#site-4 .alarm").count(), 0);
    assert.doesNotMatch(await textOf(page, "main"), /never ended/);
  },

  async link(page) {
    const state = async (tab) => [
      await painted(lane(tab, 1)),
      await holders(tab),
      await partOfGraph(tab, "load_config"),
      await tab.inputValue("#flame-search"),
      await tab.locator("#site-2 pre").isVisible(),
    ];
    await page.click("#site-2 summary");
    await page.fill("#flame-search", "load");
    await drag(page, lane(page, 0), 0.4, 0.8);
    await lane(page, 1).click();
    const selected = await state(page);
    await frame(page, "load_config").click();
    const zoomed = await state(page);
    assert.deepEqual([zoomed[0], zoomed[1].length, ...zoomed.slice(2)], [[25, 75], 1, "1.00", "load", true]);

    const link = await page.evaluate(() => location.href);
    await page.evaluate(
      () =>
        new Promise((changed) => {
          addEventListener("hashchange", changed);
          history.back();
        }),
    );
    assert.deepEqual(await state(page), selected);
    await page.reload();
    await drawn(page);
    assert.deepEqual(await state(page), selected);
    for (const [target, expectedState] of [
      [link, zoomed],
      [`${url}#from=x&to=1e99&process=1&lane=9&frame=-4&only=77`, undefined],
    ]) {
      const other = await openPage(page.context().browser(), target);
      if (expectedState) assert.deepEqual(await state(other), expectedState);
      else assert.deepEqual(await painted(lane(other, 1)), [50, 70]);
    }
  },

  async keyboard(page) {
    await tabTo(page, ".pressure canvas");
    await page.keyboard.press("ArrowRight");
    assert.equal((await holders(page)).length, 2);
    for (const key of ["ArrowDown", "ArrowDown", "ArrowRight", "+"]) await page.keyboard.press(key);
    assert.match((await holders(page)).join(), /^ *> load_config[^,]*$/);
    assert.deepEqual(await painted(lane(page, 1)), [30, 70]);
    await tabTo(page, ".frame");
    while (!(await textOf(page, "#flame-frame")).startsWith("serve")) await page.keyboard.press("ArrowDown");
    for (const key of ["ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    assert.equal(await partOfGraph(page, "load_config"), "1.00");
  },

  async phoneAndPaper(page) {
    await assertFitsAPhone(page);
    await drawn(page);
    assert.ok((await lane(page, 1).boundingBox()).width > 300);
    await clickAt(page, lane(page, 1), 0.6);
    assert.match((await holders(page)).join(), /load_config/);
    await assertNothingIsCutOff(page);
    // Firefox's driver can emulate neither touch nor paper.
    if (browserName !== "chromium") return;
    const phone = await openPage(page.context().browser(), url, {
      viewport: { width: 360, height: 740 },
      hasTouch: true,
      isMobile: true,
    });
    await phone.locator("#timeline-in").tap();
    await lane(phone, 1).tap({ position: { x: 200, y: 10 } });
    assert.match((await holders(phone)).join(), /load_config/);
    await frame(phone, "load_config").tap();
    assert.equal(await partOfGraph(phone, "load_config"), "1.00");

    await page.setViewportSize({ width: 700, height: 990 });
    await page.emulateMedia({ media: "print" });
    await drawn(page);
    await assertNothingIsCutOff(page);
    assert.deepEqual(await painted(lane(page, 1)), [50, 70]);
  },

  async gap(page) {
    const [first, firstEnd, second, secondEnd] = await painted(lane(page, 0));
    assert.ok(firstEnd - first > 20 && secondEnd - second > 20, "each is a quarter of the width");
    assert.match(await textOf(page, "#folds"), /Nothing was recorded for 4h59m/);
    assert.match(await textOf(page, "#axis"), /10:00:0.*15:00:0/s);
  },

  async deadlock(page) {
    assert.equal(await textOf(page, "#trend"), "Still deadlocked.");
    assert.equal(await page.locator("#changes .gone, #changes .better").count(), 0);
    const stacks = await page.locator("#dump-1 .chain li pre").allInnerTexts();
    assert.equal(stacks.length, 2);
    for (const stack of stacks) assert.match(stack, /> Incidents\.transfer/);
    assert.match(await textOf(page, "#dump-1 .blame"), /Incidents\.transfer/);
    assert.ok((await textOf(page, "h1")).length < 200, "the chain is not also one long sentence");
    assert.ok((await page.locator("#dump-1 .groups details").count()) > 0);
    await assertFitsAPhone(page);
  },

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
    for (const place of [
      ...places,
      ".carrier .lane-name",
      "#tooltip",
      ".frame.application",
      "#recordings",
      "#dumps .chain",
      "#dumps .groups pre",
    ]) {
      assert.ok((await page.locator(place).first().textContent()).includes(expected), place);
    }
    assert.match(await textOf(page, "#warnings"), /1 event was LOST/);
    assert.equal(await page.locator("img").count(), 0);
    await assertFitsAPhone(page);

    // Firefox's driver cannot turn scripts off.
    if (browserName !== "chromium") return;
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

const trouble = [];

function drawn(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

async function openPage(browser, target, options = { viewport: { width: 1280, height: 900 } }) {
  const page = await browser.newPage(options);
  page.on("console", (message) => /willReadFrequently/.test(message.text()) || trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.stack));
  page.on(
    "request",
    (request) => request.url().startsWith(url) || trouble.push(`request for ${request.url()}`),
  );
  await page.goto(target);
  await drawn(page);
  assert.deepEqual(trouble, []);
  return page;
}

async function main() {
  const executablePath = execSync(`command -v ${browserName}`, { encoding: "utf8" }).trim();
  const browser = await (browserName === "chromium"
    ? chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] })
    : firefox.launch({ executablePath, channel: "moz-firefox" }));
  try {
    for (const name of check.split(",")) await checks[name](await openPage(browser, url));
    assert.deepEqual(trouble, []);
  } finally {
    await browser.close();
  }
}

main();
