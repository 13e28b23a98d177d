// The timeline as a whole: its view, and zooming.
/* exported TimelineChart */

const SHORTEST_VIEW = 1e4;

/** @param {View} wanted */
function fitView(wanted) {
  const length = Math.min(
    Math.max(wanted.end - wanted.start, SHORTEST_VIEW),
    WHOLE_AXIS.end - WHOLE_AXIS.start,
  );
  const start = clamp(wanted.start, WHOLE_AXIS.start, WHOLE_AXIS.end - length);
  return { start, end: start + length };
}

/** @param {View} wanted */
function placeOfView(wanted) {
  const { start, end } = fitView(wanted);
  const isWhole = end - start >= WHOLE_AXIS.end - WHOLE_AXIS.start - 1;
  return isWhole ? { from: undefined, to: undefined } : { from: momentAt(start), to: momentAt(end) };
}

class TimelineChart {
  #view = WHOLE_AXIS;
  #width = 0;
  /** @type {ProcessRows[]} */
  #rows = [];

  constructor() {
    const { processes } = report.timeline;
    byId("timeline").hidden = processes.length === 0;
    byId("folds").hidden = FOLDS.length === 0;
    const gaps = FOLDS.slice(0, 5).map(({ start, end }) => formatDuration(end - start));
    byId("gaps").textContent = gaps.join(", ") + (FOLDS.length > gaps.length ? " and more" : "");
    /** @type {Chart} */
    const chart = {
      view: () => this.#view,
      width: () => this.#width,
      fractionAt: (event) => this.#fractionAt(event),
      panTo: (moment) => this.#panTo(moment),
    };
    let room = 24; // for lanes that are shown at first
    const options = { batch: 12, noun: "processes" };
    const reveal = appendInBatches(byId("processes"), processes, options, (process, index) => {
      this.#rows.push(new ProcessRows(process, { number: index + 1, isOpen: room > 0 }, chart));
      room -= process.lanes.length + 2;
      return this.#rows[index].element;
    });
    this.#addControls();
    this.#addDragging();
    place.watch(() => {
      processes.forEach((_, index) => place.text(`process-${index + 1}`) && reveal(index));
      const [start, end] = ["from", "to"].map((key) => positionOf(place.number(key)));
      this.#view = start < end ? fitView({ start, end }) : WHOLE_AXIS;
      this.#draw();
    });
    new ResizeObserver(() => this.#draw()).observe(byId("axis"));
    for (const query of ["(prefers-color-scheme: dark)", "print"]) {
      matchMedia(query).addEventListener("change", () => this.#draw(true));
    }
  }

  /** @param {MouseEvent} event */
  #fractionAt(event) {
    const { left, width } = byId("axis").getBoundingClientRect();
    return clamp((event.clientX - left) / width, 0, 1);
  }

  /** @param {number} moment */
  #panTo(moment) {
    const { start, end } = this.#view;
    const [position, half] = [positionOf(moment), (end - start) / 2];
    return position >= start - 1 && position <= end
      ? {}
      : placeOfView({ start: position - half, end: position + half });
  }

  #addControls() {
    const moves = {
      earlier: () => this.#zoom(-0.5, 0.5),
      later: () => this.#zoom(0.5, 1.5),
      in: () => this.#zoomBy(0.5),
      out: () => this.#zoomBy(2),
      reset: () => place.go(placeOfView(WHOLE_AXIS)),
    };
    for (const [name, move] of Object.entries(moves))
      byId(`timeline-${name}`).addEventListener("click", move);
    const chart = byId("timeline-chart");
    chart.addEventListener("keydown", (event) => {
      const canvases = [...chart.querySelectorAll("canvas")].filter((canvas) => canvas.checkVisibility());
      const index = canvases.findIndex((canvas) => canvas === event.target);
      const move = {
        ArrowUp: () => canvases[index - 1]?.focus(),
        ArrowDown: () => canvases[index + 1]?.focus(),
        "+": moves.in,
        "=": moves.in,
        "-": moves.out,
        0: moves.reset,
        Escape: () => place.go(NO_SELECTION),
      }[event.key];
      if (!move || index < 0 || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      move();
    });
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
      const left = axis.getBoundingClientRect().left - chart.getBoundingClientRect().left;
      selection.style.left = `${left + Math.min(from, to) * axis.clientWidth}px`;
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
   * Around what is selected, or else the middle.
   * @param {number} factor
   */
  #zoomBy(factor) {
    const marker = byId("timeline-chart").querySelector(".marker")?.getBoundingClientRect();
    const { left, width } = byId("axis").getBoundingClientRect();
    const middle = marker ? clamp((marker.left + marker.width / 2 - left) / width, 0, 1) : 0.5;
    this.#zoom(middle - factor / 2, middle + factor / 2);
  }

  /**
   * @param {number} from as a fraction of the present view
   * @param {number} to
   */
  #zoom(from, to) {
    const { start, end } = this.#view;
    place.go(placeOfView({ start: start + from * (end - start), end: start + to * (end - start) }));
  }

  /** @param {boolean} afresh */
  #draw(afresh = false) {
    const { start, end } = this.#view;
    const [atStart, atEnd] = [start <= WHOLE_AXIS.start + 1, end >= WHOLE_AXIS.end - 1];
    const useless = { earlier: atStart, later: atEnd, out: atStart && atEnd, reset: atStart && atEnd };
    // A button that is really disabled would drop the keyboard's focus.
    for (const [name, isUseless] of Object.entries(useless)) {
      byId(`timeline-${name}`).classList.toggle("useless", isUseless);
    }
    this.#width = end > start ? Math.round(byId("axis").clientWidth * devicePixelRatio) : 0;
    if (this.#width === 0) return;
    drawAxis(this.#view);
    for (const rows of this.#rows) rows.draw(afresh);
  }
}
