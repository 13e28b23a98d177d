// The flame graph. Only frames that are wide enough to see become elements.
/* exported FlameGraph */

/**
 * @typedef {object} Flame
 * @property {string} name
 * @property {string} kind
 * @property {number} count
 * @property {number} total
 * @property {number} depth
 * @property {Flame | undefined} parent
 * @property {Flame[]} children the widest first
 * @property {boolean} matches the search
 * @property {boolean} withinMatch it or one of its callers does
 */

const FLAME_KINDS = ["group", "application", "library", "reason"]; // as FlameKind in flame_tree.hpp
const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 3;
const NARROWEST_LABEL = 28;

/** Parents come before their children. */
function readFlames() {
  /** @type {Flame[]} */
  const flames = [];
  for (const [parentIndex, kind, name, count, total] of report.flames) {
    const parent = flames.at(parentIndex);
    flames.push({
      name: report.names[name],
      kind: FLAME_KINDS[kind],
      count,
      total,
      depth: parent ? parent.depth + 1 : 0,
      parent,
      children: [],
      matches: false,
      withinMatch: false,
    });
    parent?.children.push(flames[flames.length - 1]);
  }
  for (const flame of flames) flame.children.sort((first, second) => second.total - first.total);
  return flames;
}

/**
 * Leaves out the package or the outer namespaces of a function whose name does not fit.
 * @param {Flame} flame
 * @param {number} width in pixels
 */
function labelOf({ name, kind }, width) {
  const characterWidth = 7;
  if (kind === "reason" || (name.length + 1) * characterWidth <= width) return name;
  return name.replace(/^(?:[a-z]\w*\.)+(?=[A-Z])|^(?:(?:\w+|\(anonymous namespace\))::)+(?=\w+::)/, "");
}

class FlameGraph {
  #flames = readFlames();
  #root = this.#flames[0];
  #zoomed = this.#root;
  #graph = byId("flame-graph");
  #search = /** @type {HTMLInputElement} */ (byId("flame-search"));
  #width = 0;
  /** @type {Map<EventTarget | null, Flame>} */
  #drawn = new Map();

  constructor() {
    byId("flames").hidden = this.#root.total === 0;
    this.#search.addEventListener("input", () => this.#mark());
    byId("flame-reset").addEventListener("click", () => this.#zoom(this.#root));
    this.#graph.addEventListener("click", (event) =>
      this.#zoom(this.#drawn.get(event.target) ?? this.#zoomed),
    );
    this.#graph.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.#zoom(this.#root);
    });
    attachTooltip(this.#graph, (event) => {
      const flame = this.#drawn.get(event.target);
      return flame
        ? [flame.name, `${this.#describeTime(flame.total)} in ${counted(flame.count, "event")}`]
        : [];
    });
    this.#draw();
    addEventListener("resize", () => {
      if (this.#graph.clientWidth !== this.#width) this.#draw();
    });
  }

  /** @param {string} name */
  find(name) {
    this.#search.value = name;
    this.#zoomed = this.#root;
    this.#draw();
    this.#mark();
    byId("flames").scrollIntoView();
  }

  /** @param {number} time */
  #describeTime(time) {
    return `${formatDuration(time)} (${formatPercent(time / this.#root.total)})`;
  }

  /** A frame inside another that matches adds no time. */
  #mark() {
    const wanted = this.#search.value.trim().toLowerCase();
    let time = 0;
    for (const flame of this.#flames) {
      flame.matches = wanted !== "" && flame !== this.#root && flame.name.toLowerCase().includes(wanted);
      flame.withinMatch = flame.matches || Boolean(flame.parent?.withinMatch);
      if (flame.matches && !flame.parent?.withinMatch) time += flame.total;
    }
    byId("flame-matches").textContent =
      wanted && (time > 0 ? `${this.#describeTime(time)} matches` : "No match");
    for (const [frame, flame] of this.#drawn) {
      if (frame instanceof HTMLElement) frame.classList.toggle("match", flame.matches);
    }
  }

  /** @param {Flame} flame */
  #zoom(flame) {
    this.#zoomed = flame;
    // If the page got shorter, it would scroll from under the pointer.
    this.#graph.style.minHeight = flame === this.#root ? "" : this.#graph.style.height;
    this.#draw()?.focus({ preventScroll: true });
  }

  /** Returns the element of the frame that fills the width. */
  #draw() {
    this.#width = this.#graph.clientWidth;
    this.#drawn.clear();
    byId("flame-reset").toggleAttribute("disabled", this.#zoomed === this.#root);
    const frames = document.createDocumentFragment();
    for (let caller = this.#zoomed.parent; caller; caller = caller.parent) {
      const frame = this.#frame(caller, 0, 1);
      frame.classList.add("caller");
      frames.prepend(frame);
    }
    let deepest = 0;
    let widest;
    const pending = this.#zoomed.total > 0 ? [{ flame: this.#zoomed, left: 0 }] : [];
    for (const { flame, left } of pending) {
      const frame = frames.appendChild(this.#frame(flame, left, flame.total / this.#zoomed.total));
      widest ??= frame;
      deepest = flame.depth;
      let next = left;
      for (const child of flame.children) {
        const part = child.total / this.#zoomed.total;
        if (part * this.#width < NARROWEST_FRAME) break;
        pending.push({ flame: child, left: next });
        next += part;
      }
    }
    this.#graph.style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
    this.#graph.replaceChildren(frames);
    return widest;
  }

  /**
   * @param {Flame} flame
   * @param {number} left as a fraction of the graph's width
   * @param {number} part
   */
  #frame(flame, left, part) {
    const labelled = part * this.#width >= NARROWEST_LABEL;
    const className = `frame ${flame.kind}${flame.matches ? " match" : ""}`;
    const frame = element(
      labelled ? "button" : "div",
      className,
      labelled ? labelOf(flame, part * this.#width) : "",
    );
    frame.style.cssText = `top:${flame.depth * FRAME_HEIGHT}px;left:${left * 100}%;width:${part * 100}%`;
    this.#drawn.set(frame, flame);
    return frame;
  }
}
