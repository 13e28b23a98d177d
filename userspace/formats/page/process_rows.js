// One process in the timeline: its graph, a lane for each carrier, and what is selected in them.
/* exported ProcessRows, NO_SELECTION */

const NO_SELECTION = { process: undefined, lane: undefined, bar: undefined, at: undefined };

/**
 * @typedef {object} Chart
 * @property {() => View} view
 * @property {() => number} width of a lane, in the screen's pixels
 * @property {(event: MouseEvent) => number} fractionAt
 * @property {(moment: number) => Changes} panTo what would bring it into view
 */

/** @param {Process} process */
function processSummary({ name, hasLoops, held, allHeld }) {
  const total = ` ${hasLoops ? "loops and carriers" : "carriers"} held for ${formatDuration(held)} in total`;
  const harm = allHeld > 0 && !hasLoops ? ` all at once for ${formatDuration(allHeld)}` : "";
  return element(
    "summary",
    "",
    element("b", "", name),
    element("span", "faint", harm ? `${total},` : total),
    element("span", "alarm", harm),
  );
}

/**
 * The index that a key leads to, or NaN.
 * @param {string} key
 * @param {{before: number, after: number, count: number}} around the indices next to the selection
 */
function indexAfterKey(key, { before, after, count }) {
  const index = { ArrowLeft: before, ArrowRight: after, Home: 0, End: count - 1 }[key];
  return index === undefined ? NaN : clamp(index, 0, count - 1);
}

class ProcessRows {
  /** @type {HTMLCanvasElement[]} */
  #canvases = [];
  /** @type {Columns[]} */
  #columns = [];
  /** @type {number[] | undefined} */
  #moments;
  #graph = element("canvas", "");
  #marker = element("div", "marker");
  #holders = element("div", "holders");
  #shown = "";
  #painted = "";
  #process;
  #number;
  #chart;
  #revealLane;

  /**
   * @param {Process} process
   * @param {{number: number, isOpen: boolean}} options
   * @param {Chart} chart
   */
  constructor(process, { number, isOpen }, chart) {
    this.#process = process;
    this.#number = number;
    this.#chart = chart;
    const label = process.carriers ? `all ${counted(process.carriers, "carrier")}` : "all of these";
    const graph = this.#row("pressure", label, this.#graph);
    this.#graph.addEventListener("click", (event) => this.#selectMoment(this.#momentUnder(event), "go"));
    this.#graph.addEventListener("keydown", (event) => this.#pressInGraph(event));
    const lanes = element("div", "");
    this.#revealLane = appendInBatches(lanes, process.lanes, { batch: 32, noun: "carriers" }, (lane, index) =>
      // The kernel cuts a JVM's names for its carriers before the part that differs.
      this.#row("carrier", `${lane.tid || ""} ${lane.name}`, this.#laneCanvas(index)),
    );
    lanes.querySelector(".more")?.addEventListener("click", () => this.draw());
    this.#holders.setAttribute("aria-live", "polite");
    const options = { id: `process-${number}`, isOpen, className: "process" };
    this.element = fold(options, processSummary(process), graph, lanes, this.#holders);
    this.element.addEventListener("toggle", () => this.draw());
  }

  /** @param {boolean} afresh the colours have changed */
  draw(afresh = false) {
    const [view, width] = [this.#chart.view(), this.#chart.width()];
    if (!this.element.open || width === 0) return;
    this.#showSelection();
    const painted = [view.start, view.end, width, this.#canvases.length].join();
    if (painted === this.#painted && !afresh) return;
    this.#painted = painted;
    this.#columns = this.#process.lanes.map((lane) => columnsOf(lane, view, width));
    paintPressure(this.#graph, this.#columns, this.#process.carriers);
    this.#canvases.forEach((canvas, index) => paintLane(canvas, this.#columns[index], view));
  }

  /**
   * @param {string} kind
   * @param {string} label
   * @param {HTMLCanvasElement} canvas
   */
  #row(kind, label, canvas) {
    canvas.tabIndex = 0;
    canvas.setAttribute("role", "application");
    canvas.setAttribute("aria-label", `${label}: the left and right arrows select`);
    return element(
      "div",
      `lane ${kind}`,
      element("span", "lane-name", label),
      element("div", "track", canvas),
    );
  }

  /** @param {number} index */
  #laneCanvas(index) {
    const canvas = element("canvas", "");
    this.#canvases.push(canvas);
    attachTooltip(canvas, (event) => {
      const span = event.buttons === 0 && this.#spanUnder(index, event);
      return span ? describeSpan(span) : [];
    });
    canvas.addEventListener("click", (event) => {
      const span = this.#spanUnder(index, event);
      if (span) this.#selectBar(index, this.#process.lanes[index].spans.indexOf(span), "go");
    });
    canvas.addEventListener("keydown", (event) => this.#pressInLane(index, event));
    return canvas;
  }

  /**
   * @param {number} lane
   * @param {MouseEvent} event
   */
  #spanUnder(lane, event, reach = matchMedia("(pointer: coarse)").matches ? 14 : 3) {
    const x = this.#chart.fractionAt(event) * this.#chart.width();
    return this.#columns[lane] && spanAt(this.#columns[lane], x, reach * devicePixelRatio);
  }

  /**
   * A pixel may be longer than a stall, so this is the nearest moment that its spans have in common.
   * @param {MouseEvent} event
   */
  #momentUnder(event) {
    const { start, end } = this.#chart.view();
    const moment = momentAt(start + this.#chart.fractionAt(event) * (end - start));
    const near = this.#process.lanes.map((_, lane) => this.#spanUnder(lane, event));
    const spans = near.filter((span) => span !== undefined).sort((first, second) => second[8] - first[8]);
    let [from, to] = [-Infinity, Infinity];
    for (const [begin, length] of spans) {
      if (begin < to && begin + length > from)
        [from, to] = [Math.max(from, begin), Math.min(to, begin + length)];
    }
    return clamp(moment, from, to - 1);
  }

  /**
   * @param {Changes} selection
   * @param {"go" | "adjust"} how
   */
  #select(selection, how) {
    place[how]({ ...NO_SELECTION, process: this.#number, ...selection });
    if (how === "go") this.#holders.querySelector("h3")?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {number} at
   * @param {"go" | "adjust"} how
   */
  #selectMoment(at, how) {
    this.#select({ at, ...this.#chart.panTo(at) }, how);
  }

  /**
   * @param {number} lane
   * @param {number} bar
   * @param {"go" | "adjust"} how
   */
  #selectBar(lane, bar, how) {
    const [start, length] = this.#process.lanes[lane].spans[bar];
    const nearest = clamp(momentAt(this.#chart.view().start), start, start + length);
    this.#select({ lane, bar, ...this.#chart.panTo(nearest) }, how);
  }

  /** @param {KeyboardEvent} event */
  #pressInGraph(event) {
    const moments = (this.#moments ??= momentsOfNote(this.#process));
    const now =
      this.#isSelected() && place.text("at") ? place.number("at") : momentAt(this.#chart.view().start) - 1;
    const [before, after] = [
      (/** @type {number} */ at) => at < now,
      (/** @type {number} */ at) => at <= now,
    ].map((isPast) => moments.filter(isPast).length);
    const index = indexAfterKey(event.key === "Enter" ? "ArrowRight" : event.key, {
      before: before - 1,
      after,
      count: moments.length,
    });
    if (Number.isNaN(index) || event.altKey) return;
    event.preventDefault();
    this.#selectMoment(moments[index], this.#isSelected() ? "adjust" : "go");
  }

  /**
   * @param {number} lane
   * @param {KeyboardEvent} event
   */
  #pressInLane(lane, event) {
    const { spans } = this.#process.lanes[lane];
    const from = momentAt(this.#chart.view().start);
    const bar = this.#isSelected() && place.number("lane") === lane ? place.number("bar") : NaN;
    const after = spans[bar] ? bar + 1 : spans.filter(([start, length]) => start + length < from).length;
    const before = (spans[bar] ? bar : after) - 1;
    const index = indexAfterKey(event.key === "Enter" ? "ArrowRight" : event.key, {
      before,
      after,
      count: spans.length,
    });
    if (Number.isNaN(index) || event.altKey) return;
    event.preventDefault();
    this.#selectBar(lane, index, this.#isSelected() ? "adjust" : "go");
  }

  #isSelected() {
    return place.number("process") === this.#number;
  }

  #showSelection() {
    const [laneIndex, bar, at] = ["lane", "bar", "at"].map((key) =>
      this.#isSelected() ? place.number(key) : NaN,
    );
    const lane = this.#process.lanes[laneIndex];
    const span = lane?.spans[bar];
    const { periods } = report.timeline;
    const isMoment = !span && at <= periods[periods.length - 1][1] && at >= periods[0][0] - 365 * DAY;
    if (span) this.#revealLane(laneIndex);
    const shown = [laneIndex, bar, at].join();
    if (shown !== this.#shown) {
      this.#shown = shown;
      this.#holders.replaceChildren(
        ...(span ? holdersOfBar(lane, span) : isMoment ? holdersAt(this.#process, at) : []),
      );
    }
    if (!span && !isMoment) return this.#marker.remove();
    const { start, end } = this.#chart.view();
    const [left, right] = (span ? [span[0], span[0] + span[1]] : [at, at]).map((moment) =>
      clamp((100 * (positionOf(moment) - start)) / (end - start), -1, 101),
    );
    this.#marker.style.cssText = `left:${left}%;width:${right - left}%`;
    (span ? this.#canvases[laneIndex] : this.#graph).after(this.#marker);
  }
}
