// The ranked sites, and the changes since a baseline.
/* exported showSites, showComparison */

const ROWS_AT_ONCE = 15;

/**
 * @param {string[]} columns
 * @param {HTMLElement[]} cells
 */
function figureCells(columns, cells) {
  cells.forEach((cell, column) => (cell.dataset.label = columns[column]));
  return element("div", "figures", ...cells);
}

/**
 * @template Item
 * @param {HTMLElement} table
 * @param {{columns: string[], items: Item[], count: number, noun: string}} content
 * @param {(item: Item, index: number) => HTMLElement} makeRow
 */
function fillTable(table, { columns, items, count, noun }, makeRow) {
  const titles = element("div", "figures", ...columns.map((column) => element("span", "", column)));
  table.append(
    element("div", "row head", element("span", ""), element("span", "", "site and reason"), titles),
  );
  const reveal = appendInBatches(table, items, { batch: ROWS_AT_ONCE, noun: `${noun}s` }, makeRow);
  if (count > items.length) {
    const rest = counted(count - items.length, `smaller ${noun} is`, `smaller ${noun}s are`);
    table.append(element("p", "more", `${rest} not on this page; raise --top to include them.`));
  }
  return reveal;
}

/**
 * @param {{name: string, reason: string}} site
 * @param {(Node | string)[]} remarks
 */
function nameAndReason({ name, reason }, ...remarks) {
  return element("div", "", element("p", "code name", name), element("p", "faint", reason, ...remarks));
}

/**
 * The line of the stack that is to blame stands out.
 * @param {string} text
 */
function exampleBlock(text) {
  const lines = text
    .trimEnd()
    .split("\n")
    .map((line) => `${line}\n`);
  return element(
    "pre",
    "",
    ...lines.map((line) => (/^ +(stack +)?> /.test(line) ? element("b", "", line) : line)),
  );
}

/**
 * @param {Site} site
 * @param {number} rank
 * @param {(name: string) => void} findFrame
 */
function siteRow(site, rank, findFrame) {
  const mark = element("span", "rank", String(rank + 1));
  mark.style.setProperty("--colour", siteColour(rank));
  const cells = site.figures.map((figure, column) =>
    element("span", column === 0 && figure !== "-" ? "alarm" : "", figure),
  );
  const remark = site.ongoing > 0 ? element("span", "alarm", ` ${site.ongoing} never ended`) : "";
  const summary = element(
    "summary",
    "row",
    mark,
    nameAndReason(site, remark),
    figureCells(report.siteColumns, cells),
  );

  const facts = element("dl", "facts");
  for (const { label, text } of site.facts) facts.append(element("dt", "", label), element("dd", "", text));
  const find = element("button", "", "Find in the flame graph");
  find.hidden = site.function === "";
  find.addEventListener("click", () => findFrame(site.function));
  facts.append(element("dt", "", "longest"), element("dd", "", exampleBlock(site.example), find));

  const row = element("details", "", summary, facts);
  row.id = `site-${rank + 1}`;
  row.open = rank === 0;
  return row;
}

/**
 * Returns a function that opens the site of a given rank, if it is on the page.
 * @param {(name: string) => void} findFrame
 */
function showSites(findFrame) {
  byId("ranking").hidden = report.sites.length === 0;
  const content = { columns: report.siteColumns, items: report.sites, count: report.siteCount, noun: "site" };
  const reveal = fillTable(byId("sites"), content, (site, rank) => siteRow(site, rank, findFrame));
  return (/** @type {number} */ rank) => {
    if (rank >= report.sites.length) return;
    reveal(rank);
    const row = /** @type {HTMLDetailsElement} */ (byId(`site-${rank + 1}`));
    row.open = true;
    row.scrollIntoView({ block: "center" });
    row.querySelector("summary")?.focus({ preventScroll: true });
  };
}

/** @param {Comparison} comparison */
function showComparison({ sentences, columns, changes, changeCount }) {
  byId("comparison").hidden = false;
  byId("comparison-sentences").append(...paragraphs(sentences));
  byId("changes").hidden = changes.length === 0;
  fillTable(byId("changes"), { columns, items: changes, count: changeCount, noun: "change" }, (change) => {
    const cells = change.figures.map(([before, after]) =>
      element(
        "span",
        "",
        before === "none" && after === "none" ? "" : element("span", "faint", `${before} \u2192 `),
        after,
      ),
    );
    const mark = element("span", "", element("span", `badge ${change.trend}`, change.trend));
    const remark = change.fewEvents ? element("i", "", " (too few events to be sure)") : "";
    return element("div", "row", mark, nameAndReason(change, remark), figureCells(columns, cells));
  });
}
