// The timeline: its axis, its rows, and zooming.
/* exported TimelineChart */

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

/** @param {Span} span */
function describeSpan([start, length, held, count, longest, rank, threadName, threadId, allHeld, ongoing]) {
  const site = report.sites[rank] ?? { name: "(a smaller site)", reason: "" };
  const thread = `${report.names[threadName] || "thread"} #${threadId}`;
  const event = `${formatDuration(longest)}${ongoing ? " and never ended" : ""}, ${thread}`;
  const from = `from ${formatMoment(start, 3).slice(11)}`;
  const crowd = `${counted(count, "event")} held it for ${formatDuration(held)} of ${formatDuration(length)}, ${from}`;
  return [
    `#${rank + 1} ${site.name}`,
    site.reason,
    ...(count === 1 ? [`${event}, ${from}`] : [`The longest here: ${event}`, crowd]),
    ...(allHeld ? ["For some or all of that time, no carrier was left."] : []),
  ];
}

class TimelineChart {
  /** @type {View} */
  #view = { start: report.timeline.start, end: report.timeline.end };
  /** @type {(() => void)[]} */
  #painters = [];
  #width = 0; // of a lane, in the screen's pixels
  #openSite;

  /** @param {(rank: number) => void} openSite */
  constructor(openSite) {
    this.#openSite = openSite;
    const { processes } = report.timeline;
    byId("timeline").hidden = processes.length === 0;
    let room = 24; // for lanes that are shown at first
    appendInBatches(byId("processes"), processes, { batch: 12, noun: "processes" }, (process) => {
      const open = room > 0;
      room -= process.lanes.length + 2;
      return this.#processRows(process, open);
    });
    this.#addControls();
    this.#addDragging();
    new ResizeObserver(() => this.#draw()).observe(byId("axis"));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
  }

  /**
   * @param {Process} process
   * @param {boolean} open
   */
  #processRows({ name, carriers, held, allHeld, lanes }, open) {
    const total = ` carriers held for ${formatDuration(held)} in total`;
    const harm = allHeld > 0 ? element("span", "alarm", ` all at once for ${formatDuration(allHeld)}`) : "";
    const summary = element(
      "summary",
      "",
      element("b", "", name),
      element("span", "faint", harm ? `${total},` : total),
      harm,
    );
    const pressure = element("canvas", "");
    const label = element(
      "span",
      "lane-name",
      carriers ? `all ${counted(carriers, "carrier")}` : "all of these",
    );
    const rows = element("details", "process", summary, element("div", "lane pressure", label, pressure));
    rows.open = open;

    /** @type {HTMLCanvasElement[]} */
    const canvases = [];
    /** @type {Columns[]} */
    let columns = [];
    appendInBatches(rows, lanes, { batch: 32, noun: "carriers" }, (lane, index) => {
      canvases.push(this.#laneCanvas(() => columns[index]));
      // The kernel cuts a JVM's names for its carriers before the part that differs.
      const title = element("span", "lane-name", `${lane.tid || ""} ${lane.name}`);
      return element("div", "lane carrier", title, canvases[index]);
    });
    const paint = () => {
      if (!rows.open || this.#width === 0) return;
      columns = lanes.map((lane) => columnsOf(lane, this.#view, this.#width));
      paintPressure(pressure, columns, carriers);
      canvases.forEach((canvas, index) => paintLane(canvas, columns[index], this.#view));
    };
    rows.addEventListener("toggle", paint);
    rows.querySelector(".more")?.addEventListener("click", paint);
    this.#painters.push(paint);
    return rows;
  }

  /** @param {() => Columns | undefined} currentColumns */
  #laneCanvas(currentColumns) {
    const canvas = element("canvas", "");
    const spanUnder = (/** @type {MouseEvent} */ event) => {
      const columns = currentColumns();
      return columns && spanAt(columns, this.#fractionAt(event) * this.#width);
    };
    attachTooltip(canvas, (event) => {
      const span = event.buttons === 0 && spanUnder(event);
      return span ? describeSpan(span) : [];
    });
    canvas.addEventListener("click", (event) => {
      const span = spanUnder(event);
      if (span) this.#openSite(span[5]);
    });
    return canvas;
  }

  /** @param {MouseEvent} event */
  #fractionAt(event) {
    const { left, width } = byId("axis").getBoundingClientRect();
    return Math.max(0, Math.min(1, (event.clientX - left) / width));
  }

  #addControls() {
    const moves = { earlier: [-0.5, 0.5], later: [0.5, 1.5], in: [0.25, 0.75], out: [-0.5, 1.5] };
    for (const [name, [from, to]] of Object.entries(moves)) {
      byId(`timeline-${name}`).addEventListener("click", () => this.#zoom(from, to));
    }
    byId("timeline-reset").addEventListener("click", () => this.#show(report.timeline));
  }

  #addDragging() {
    const [chart, axis, selection] = ["timeline-chart", "axis", "selection"].map(byId);
    const shortestDrag = 4; // in pixels; anything less is a click
    let from = NaN;
    chart.addEventListener("pointerdown", (event) => {
      from = event.button === 0 && event.target instanceof HTMLCanvasElement ? this.#fractionAt(event) : NaN;
    });
    chart.addEventListener("pointermove", (event) => {
      const to = this.#fractionAt(event);
      const width = Math.abs(to - from) * axis.clientWidth;
      if (event.buttons !== 1 || !(width >= shortestDrag)) return;
      chart.setPointerCapture(event.pointerId); // which also keeps the release from clicking a bar
      selection.hidden = false;
      selection.style.left = `${axis.offsetLeft + Math.min(from, to) * axis.clientWidth}px`;
      selection.style.width = `${width}px`;
    });
    chart.addEventListener("pointerup", (event) => {
      const to = this.#fractionAt(event);
      if (!selection.hidden) this.#zoom(Math.min(from, to), Math.max(from, to));
      from = NaN;
    });
    chart.addEventListener("lostpointercapture", (event) => {
      if (event.target === chart) selection.hidden = true;
    });
  }

  /**
   * @param {number} from as a fraction of the present view
   * @param {number} to
   */
  #zoom(from, to) {
    const { start, end } = this.#view;
    this.#show({ start: start + from * (end - start), end: start + to * (end - start) });
  }

  /** @param {View} wanted */
  #show(wanted) {
    const all = report.timeline;
    const length = Math.min(Math.max(wanted.end - wanted.start, 10 * TICK_STEPS[0]), all.end - all.start);
    const start = Math.max(all.start, Math.min(wanted.start, all.end - length));
    this.#view = { start, end: start + length };
    this.#draw();
  }

  #draw() {
    const { start, end } = this.#view;
    const [atStart, atEnd] = [start <= report.timeline.start, end >= report.timeline.end - 1];
    const useless = { earlier: atStart, later: atEnd, out: atStart && atEnd, reset: atStart && atEnd };
    for (const [name, disabled] of Object.entries(useless)) {
      byId(`timeline-${name}`).toggleAttribute("disabled", disabled);
    }
    this.#width = end > start ? Math.round(byId("axis").clientWidth * devicePixelRatio) : 0;
    if (this.#width === 0) return;
    this.#drawAxis();
    for (const paint of this.#painters) paint();
  }

  #drawAxis() {
    const { start, end } = this.#view;
    const axis = byId("axis");
    const pixel = (end - start) / axis.clientWidth;
    const labelWidth = end - start < SECOND / 10 ? 125 : end - start < 15 * SECOND ? 95 : 70;
    const step =
      TICK_STEPS.find((size) => size >= labelWidth * pixel) ?? Math.ceil((labelWidth * pixel) / DAY) * DAY;
    const digits = Math.max(0, 9 - Math.floor(Math.log10(step)));
    const zone = report.timeline.zoneSeconds * SECOND;
    const first = Math.ceil((start + zone) / step) * step - zone;
    const ticks = Array.from({ length: Math.max(1, Math.ceil((end - first) / step - 0.7)) }, (_, index) => {
      const moment = first + index * step;
      const text = formatMoment(moment, digits);
      const tick = element(
        "span",
        "",
        step >= DAY || text.endsWith(" 00:00:00") ? text.slice(0, 10) : text.slice(11),
      );
      tick.style.left = `${(moment - start) / pixel}px`;
      return tick;
    });
    axis.replaceChildren(...ticks);
    byId("timeline-date").textContent = `${formatMoment(start, 0).slice(0, 10)} ${report.timeline.zone}`;
  }
}
