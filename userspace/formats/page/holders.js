// Who held a carrier: in one bar of the timeline, or at one moment.
/* exported describeSpan, spansAt, momentsOfNote, holdersOfBar, holdersAt */

const LEAST_HANG = SECOND; // as in has_hung() of sites.hpp

/** @param {number} rank */
function siteName(rank) {
  return `#${rank + 1} ${report.sites[rank]?.name ?? "(a smaller site)"}`;
}

/**
 * Its first line is a name.
 * @param {Span} span
 */
function describeSpan([start, length, held, count, longest, rank, name, id, allHeld, ongoing, stack]) {
  const shown = report.stacks[stack];
  const end = longest >= LEAST_HANG ? " and never ended" : " and still open when the recording ended";
  const event = `${formatDuration(longest)}${ongoing ? end : ""}, ${report.names[name] || "thread"} #${id}`;
  const from = `from ${formatMoment(start, 3).slice(11)}`;
  const crowd = `${counted(count, "event")} held it for ${formatDuration(held)} of ${formatDuration(length)}, ${from}`;
  return [
    shown?.isVictim ? `A victim of ${siteName(rank)}` : siteName(rank),
    shown ? report.names[shown.reason] : (report.sites[rank]?.reason ?? ""),
    ...(count === 1 ? [`${event}, ${from}`] : [`The longest here: ${event}`, crowd]),
    ...(allHeld ? ["For some or all of that time, no carrier was left."] : []),
  ];
}

/**
 * For each lane, the span that has this moment, if any.
 * @param {Process} process
 * @param {number} moment
 */
function spansAt({ lanes }, moment) {
  const mostNested = 8; // as page faults are in a run
  return lanes.map(({ spans }) => {
    let [low, high] = [0, spans.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = spans[middle][0] <= moment ? [middle + 1, high] : [low, middle];
    }
    return spans.slice(Math.max(0, low - mostNested), low).find(([start, length]) => moment < start + length);
  });
}

/**
 * In order: those at which the last carrier was taken, or if it never was, those at which any was.
 * @param {Process} process
 */
function momentsOfNote(process) {
  const spans = process.lanes.flatMap((lane) => lane.spans);
  const takesLast = (/** @type {Span} */ span) =>
    span[8] === 1 && spansAt(process, span[0]).filter(Boolean).length >= process.carriers;
  const lasts = spans.filter(takesLast);
  const moments = new Set((lasts.length > 0 ? lasts : spans).map(([start]) => start));
  return [...moments].sort((first, second) => first - second);
}

/**
 * @param {Lane} lane
 * @param {Span} span
 */
function holderCard(lane, span) {
  const [name, ...lines] = describeSpan(span);
  const [rank, shown] = [span[5], report.stacks[span[10]]];
  const open = element("button", "", `Open site #${rank + 1}`);
  open.hidden = rank >= report.sites.length;
  open.addEventListener("click", () => visitFold(`site-${rank + 1}`));
  const card = element(
    "div",
    "holder",
    element("p", "code name", name),
    ...paragraphs(lines),
    element("p", "faint", `On ${lane.name}${lane.tid ? ` (tid ${lane.tid})` : ""}`),
    shown
      ? stackBlock(shown.stack)
      : element(
          "p",
          "faint",
          "The page had no room for its stack; narrow the report with --since and --until.",
        ),
    open,
  );
  card.style.setProperty("--colour", siteColour(rank));
  return card;
}

/**
 * @param {Lane} lane
 * @param {Span} span
 */
function holdersOfBar(lane, span) {
  return [
    element("h3", "", span[3] === 1 ? "This event" : "The longest event of this bar"),
    holderCard(lane, span),
  ];
}

/**
 * @param {Process} process
 * @param {number} moment
 */
function holdersAt(process, moment) {
  const holders = spansAt(process, moment).flatMap((span, lane) => (span ? [{ span, lane }] : []));
  // Culprits come before their victims.
  const isVictim = (/** @type {{span: Span}} */ { span }) =>
    Number(report.stacks[span[10]]?.isVictim ?? false);
  holders.sort((first, second) => isVictim(first) - isVictim(second));
  const all = process.carriers > 0 ? ` of ${counted(process.carriers, "carrier")}` : "";
  const title = `At ${formatMoment(moment, 3).slice(11)}, ${holders.length}${all} ${holders.length === 1 ? "was" : "were"} held`;
  const cards = element("div", "");
  appendInBatches(cards, holders, { batch: 8, noun: "carriers" }, ({ span, lane }) =>
    holderCard(process.lanes[lane], span),
  );
  return [element("h3", "", title), cards];
}
