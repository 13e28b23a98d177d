// speedscope.js CHROMIUM FILE...
// Opens each file in speedscope, saves it in speedscope's own format, and prints what that holds: for each file, a
// list of {track, frames, weight}, with the outermost frame first.
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

function stacksOf(saved) {
  const stacks = [];
  for (const profile of saved.profiles) {
    const open = [];
    let since = 0;
    for (const event of profile.events) {
      if (open.length > 0 && event.at > since)
        stacks.push({ track: profile.name, frames: [...open], weight: event.at - since });
      since = event.at;
      if (event.type === "O") open.push(saved.shared.frames[event.frame].name);
      else open.pop();
    }
  }
  return stacks;
}

async function read(browser, file) {
  // Small, since it is drawn without a GPU.
  const page = await browser.newPage({ viewport: { width: 800, height: 100 } });
  page.setDefaultTimeout(120_000);
  const complaint = new Promise((_, reject) => {
    const fail = (text) => reject(new Error(`${file}: ${text}`));
    page.on("dialog", (dialog) => fail(dialog.message()));
    page.on("pageerror", (error) => fail(error.message));
    page.on("console", (message) => {
      if (/Failed to load format|discarding|Tried to end|Frame .* was still open/i.test(message.text()))
        fail(message.text());
    });
  });
  complaint.catch(() => {});
  await page.goto(pathToFileURL(require.resolve("speedscope/dist/release/index.html")).href);
  await page.setInputFiles("#file", file);
  const saving = Promise.all([page.waitForEvent("download"), page.getByText("Export").first().click()]);
  const [download] = await Promise.race([saving, complaint]);
  const saved = JSON.parse(fs.readFileSync(await download.path(), "utf8"));
  await page.close();
  return stacksOf(saved);
}

async function main(executablePath, ...files) {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    const results = [];
    for (const file of files) results.push(await read(browser, file));
    console.log(JSON.stringify(results));
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
