// node pictures.js FROM TO: photographs FROM/top.txt, a screen that tmux has captured, and FROM/page.html.
const { execSync } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { chromium } = require("playwright-core");

const [from, to] = process.argv.slice(2);

// Runs in the browser. It knows only the attributes that top uses.
function drawScreen(text) {
  const [paper, ink] = ["#14171c", "#d9dee5"];
  const colours = { 31: "#ff7b72", 32: "#6fd08c", 33: "#e8c35a", 36: "#6cc7e6", 39: ink };
  const screen = document.body.appendChild(document.createElement("pre"));
  screen.style.cssText = `width:max-content;padding:12px;background:${paper};font:13px/1.35 'DejaVu Sans Mono'`;
  let look = {};
  for (const piece of text.split("\x1b")) {
    const [, codes = "", words] = /^(?:\[([\d;]*)m)?(.*)$/s.exec(piece);
    for (const code of codes.split(";"))
      look = code === "0" ? {} : { ...look, [code]: true, colour: colours[code] ?? look.colour };
    const span = screen.appendChild(document.createElement("span"));
    span.textContent = words;
    Object.assign(span.style, {
      color: look[7] ? paper : (look.colour ?? ink),
      background: look[7] ? ink : "",
      fontWeight: look[1] ? "bold" : "",
      opacity: look[2] ? 0.6 : "",
    });
  }
}

async function main() {
  const browser = await chromium.launch({
    executablePath: execSync("command -v chromium", { encoding: "utf8" }).trim(),
  });
  const page = await browser.newPage({ viewport: { width: 1100, height: 800 } });
  await page.evaluate(drawScreen, readFileSync(`${from}/top.txt`, "utf8"));
  await page.locator("pre").screenshot({ path: `${to}/top.png` });
  await page.goto(`file://${from}/page.html#site-1=shut`);
  const { y, height } = await page.locator("#timeline").boundingBox();
  await page.screenshot({
    path: `${to}/page.png`,
    fullPage: true,
    clip: { x: 0, y: 0, width: 1100, height: y + height + 16 },
  });
  await browser.close();
}

main();
