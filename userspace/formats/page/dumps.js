// What the dumps in the recordings found: the chain to the cause, and the groups of threads.
/* exported showDumps */

/**
 * @param {Step} step
 * @param {string} id
 */
function stepItem({ text, place: where, stack }, id) {
  const words = [element("p", "", text), element("p", "code name", where)];
  return element(
    "li",
    "",
    ...(stack ? [fold({ id, isOpen: true }, element("summary", "", ...words), stackBlock(stack))] : words),
  );
}

/**
 * @param {Group} group
 * @param {string} id
 */
function groupRow({ count, doing, place: where, state, threads, stack }, id) {
  const summary = element(
    "summary",
    "row",
    element("span", "rank", count.toLocaleString("en")),
    element("div", "", element("p", "", doing), element("p", "code name", where)),
    element("span", state === "not moving" ? "alarm" : "faint", state),
  );
  const content = element("div", "inside", element("p", "faint", threads), stackBlock(stack));
  return fold({ id, isOpen: false }, summary, content);
}

/**
 * @param {Dump} dump
 * @param {string} id
 */
function groupTable({ groups, groupCount }, id) {
  const table = element("div", "table groups", element("h3", "row", "Threads, by what they wait for"));
  const batch = clamp(groups.filter((group) => group.state !== "idle").length, 1, 6);
  const idOf = (/** @type {number} */ index) => `${id}-group-${index + 1}`;
  const reveal = appendInBatches(table, groups, { batch, noun: "groups" }, (group, index) =>
    groupRow(group, idOf(index)),
  );
  place.watch(() => groups.forEach((_, index) => place.text(idOf(index)) && reveal(index)));
  if (groupCount > groups.length) {
    const rest = counted(groupCount - groups.length, "further group is", "further groups are");
    table.append(element("p", "more", `${rest} only in pintrace export -f json.`));
  }
  return table;
}

/**
 * @param {Dump} dump
 * @param {number} index
 */
function dumpCard(dump, index) {
  const id = `dump-${index + 1}`;
  const { verdict, title, sentence, blame, advice, chain, groups } = dump;
  const summary = element("summary", "", element("span", `badge ${verdict}`, verdict), ` ${title}`);
  const parts = [];
  // The verdict above has the sentence of the first, and a deadlock's is its chain.
  if (index > 0 && !(verdict === "deadlocked" && chain.length > 0)) parts.push(element("p", "", sentence));
  if (blame) parts.push(element("p", "blame", "The line to change: ", element("span", "code name", blame)));
  if (advice) parts.push(element("p", "", advice));
  if (chain.length > 0) {
    const steps = chain.map((step, number) => stepItem(step, `${id}-step-${number + 1}`));
    parts.push(element("ol", `chain ${verdict}`, ...steps));
    if (verdict === "deadlocked") parts.push(element("p", "alarm", "\u21ba So none of them can ever go on."));
  }
  if (groups.length > 0) parts.push(groupTable(dump, id));
  return fold({ id, isOpen: index === 0, className: "card dump" }, summary, ...parts);
}

function showDumps() {
  byId("dumps").hidden = report.dumps.length === 0;
  byId("dumps").append(...report.dumps.map(dumpCard));
}
