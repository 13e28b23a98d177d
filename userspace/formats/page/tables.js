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
 * @param {Site} site
 * @param {number} rank
 * @param {(rank: number) => void} findInFlames
 */
function siteRow(site, rank, findInFlames) {
  const mark = element("span", "rank", String(rank + 1));
  mark.style.setProperty("--colour", siteColour(rank));
  const cells = site.figures.map((figure, column) =>
    element("span", column === 0 && figure !== "-" ? "alarm" : "", figure),
  );
  const remark = site.open ? element("span", site.hasHung ? "alarm" : "", ` \u00b7 ${site.open}`) : "";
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
  find.hidden = site.total === 0;
  find.addEventListener("click", () => findInFlames(rank));
  const example = codeBlock(site.example.trimEnd().split("\n"));
  facts.append(element("dt", "", "example"), element("dd", "", example, find));
  return fold({ id: `site-${rank + 1}`, isOpen: rank === 0 }, summary, facts);
}

/** @param {(rank: number) => void} findInFlames */
function showSites(findInFlames) {
  byId("ranking").hidden = report.sites.length === 0;
  const content = { columns: report.siteColumns, items: report.sites, count: report.siteCount, noun: "site" };
  const reveal = fillTable(byId("sites"), content, (site, rank) => siteRow(site, rank, findInFlames));
  place.watch(() => report.sites.forEach((_, rank) => place.text(`site-${rank + 1}`) && reveal(rank)));
}

/** @param {Comparison} comparison */
function showComparison({ headline, tone, sentences, columns, changes, changeCount }) {
  byId("comparison").hidden = false;
  byId("trend").className = tone;
  byId("trend").textContent = headline;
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
    const { trend, state } = change;
    const mark = element("span", "", element("span", `badge ${state || trend}`, trend));
    const remark = change.remark ? element("span", state ? "alarm" : "", ` \u00b7 ${change.remark}`) : "";
    return element("div", "row", mark, nameAndReason(change, remark), figureCells(columns, cells));
  });
}
