// The timeline's axis. A position on it is a moment, less the long gaps between recordings, which are folded.
/* exported SECOND, DAY, formatMoment, positionOf, momentAt, WHOLE_AXIS, FOLDS, drawAxis */

/** @typedef {{start: number, end: number}} View in positions */
/** @typedef {{start: number, end: number, at: number, length: number, isFold: boolean}} Stretch */

const SECOND = 1e9;
const DAY = 86_400 * SECOND;
const TICK_STEPS = [
  ...[1e3, 1e4, 1e5, 1e6, 1e7, 1e8].flatMap((power) => [power, 2 * power, 5 * power]),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200].map(
    (count) => count * SECOND,
  ),
];

/**
 * "2026-01-05 11:00:00.123", in the zone where the report was made.
 * @param {number} moment
 * @param {number} digits after the seconds
 */
function formatMoment(moment, digits) {
  const { originMs, zoneSeconds } = report.timeline;
  const seconds = Math.floor(moment / SECOND);
  const whole = new Date(originMs + (seconds + zoneSeconds) * 1000)
    .toISOString()
    .slice(0, 19)
    .replace("T", " ");
  const fraction = String(Math.floor(moment - seconds * SECOND)).padStart(9, "0");
  return digits > 0 ? `${whole}.${fraction.slice(0, digits)}` : whole;
}

function makeStretches() {
  const { periods } = report.timeline;
  const recorded = periods.reduce((sum, [start, end]) => sum + end - start, 0);
  const foldLength = recorded * Math.min(0.03, 0.3 / periods.length);
  /** @type {Stretch[]} */
  const stretches = [];
  for (const [start, end] of periods) {
    const last = stretches.at(-1);
    if (last && start - last.end <= Math.max(3 * foldLength, SECOND)) {
      last.end = end;
      last.length = end - last.start;
      continue;
    }
    const at = last ? last.at + last.length + foldLength : start;
    if (last)
      stretches.push({ start: last.end, end: start, at: at - foldLength, length: foldLength, isFold: true });
    stretches.push({ start, end, at, length: end - start, isFold: false });
  }
  return stretches;
}

const STRETCHES = makeStretches();
const FOLDS = STRETCHES.filter((stretch) => stretch.isFold);

/** @param {number} moment */
function positionOf(moment) {
  const { start, end, at, length, isFold } =
    STRETCHES.find((stretch) => moment <= stretch.end) ?? STRETCHES[STRETCHES.length - 1];
  return at + (moment - start) * (isFold ? length / (end - start) : 1);
}

/** @param {number} position */
function momentAt(position) {
  const { start, end, at, length, isFold } =
    STRETCHES.find((stretch) => position <= stretch.at + stretch.length) ?? STRETCHES[STRETCHES.length - 1];
  return Math.round(start + (position - at) * (isFold ? (end - start) / length : 1));
}

/** @type {View} */
const WHOLE_AXIS = { start: STRETCHES[0].at, end: positionOf(STRETCHES[STRETCHES.length - 1].end) };

/**
 * A stretch after a fold has a tick at its very start.
 * @param {View} view
 * @param {number} step
 */
function tickMoments(view, step) {
  const zone = report.timeline.zoneSeconds * SECOND;
  const [from, to] = [momentAt(view.start), momentAt(view.end)];
  return STRETCHES.filter((stretch) => !stretch.isFold).flatMap(({ start, end }) => {
    const first = Math.ceil((Math.max(start, from) + zone) / step) * step - zone;
    const length = Math.max(0, Math.ceil((Math.min(end, to) - first) / step));
    const round = Array.from({ length }, (_, index) => first + index * step);
    return FOLDS.length > 0 && from <= start && start < to ? [start, ...round] : round;
  });
}

/**
 * Positions are in percent, so that paper of another width has them right.
 * @param {View} view
 */
function drawAxis(view) {
  const axis = byId("axis");
  const span = view.end - view.start;
  const percentOf = (/** @type {number} */ position) => (100 * (position - view.start)) / span;
  const room = ((span < SECOND / 10 ? 135 : span < 15 * SECOND ? 105 : 80) * span) / axis.clientWidth;
  const step = TICK_STEPS.find((size) => size >= room) ?? Math.ceil(room / DAY) * DAY;
  const digits = Math.max(0, 9 - Math.floor(Math.log10(step)));
  let day = formatMoment(momentAt(view.start), 0).slice(0, 10);
  byId("timeline-date").textContent = `${day} ${report.timeline.zone}`;
  axis.replaceChildren();
  let free = -Infinity;
  for (const moment of tickMoments(view, step)) {
    const position = positionOf(moment);
    const isBeforeFold = FOLDS.some(
      ({ at, length }) => position < at + length && at + length < position + 0.9 * room,
    );
    if (position < free || (free > -Infinity && (isBeforeFold || position + 0.8 * room > view.end))) continue;
    const [date, time] = formatMoment(moment, digits).split(" ");
    const text = step >= DAY ? date : date === day ? time : `${date.slice(5)} ${time.slice(0, 5)}`;
    axis.appendChild(element("span", "", text)).style.left = `${percentOf(position)}%`;
    [day, free] = [date, position + 0.9 * room];
  }
  const stops = FOLDS.flatMap(({ at, length }) => {
    const [left, right] = [percentOf(at), percentOf(at + length)];
    return [`var(--well) ${left}%`, `#0000 ${left}% ${right}%`, `var(--well) ${right}%`];
  });
  const colours = ["var(--well) 0", ...stops, "var(--well)"].join();
  byId("timeline-chart").style.setProperty("--recorded", `linear-gradient(to right, ${colours})`);
}
