// The flame graph. Only frames that are wide enough to see become elements.
/* exported FlameGraph */

const NARROWEST_FRAME = 3;
const NARROWEST_LABEL = 28;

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
  #allTime = this.#root.total;
  #zoomed = this.#root;
  #graph = byId("flame-graph");
  #search = /** @type {HTMLInputElement} */ (byId("flame-search"));
  #width = 0;
  #shown = "";
  /** @type {Map<Flame, HTMLElement>} */
  #drawn = new Map();

  constructor() {
    byId("flames").hidden = this.#allTime === 0;
    this.#search.addEventListener("input", () => place.adjust({ search: this.#search.value }));
    byId("flame-reset").addEventListener("click", () => place.go({ frame: undefined, only: undefined }));
    this.#graph.addEventListener("click", (event) => this.#zoom(this.#flameOf(event) ?? this.#zoomed));
    this.#graph.addEventListener("keydown", (event) => this.#press(event));
    this.#graph.addEventListener("focusin", (event) => this.#tellOf(this.#flameOf(event) ?? this.#zoomed));
    attachTooltip(this.#graph, (event) => {
      const flame = this.#flameOf(event);
      return flame ? [flame.name, this.#describe(flame)] : [];
    });
    place.watch(() => this.#update());
    addEventListener("resize", () => this.#graph.clientWidth !== this.#width && this.#draw());
  }

  /** @param {number} rank */
  showSite(rank) {
    place.go({ only: rank + 1, frame: undefined, search: undefined });
    byId("flames").scrollIntoView();
    this.#drawn.get(this.#root)?.focus({ preventScroll: true });
  }

  /** @param {Event} event */
  #flameOf({ target }) {
    return target instanceof HTMLElement ? this.#flames[Number(target.dataset.index)] : undefined;
  }

  /** @param {number} time */
  #describeTime(time) {
    return `${formatDuration(time)} (${formatPercent(time / this.#allTime)})`;
  }

  /** @param {Flame} flame */
  #describe({ total, count }) {
    return `${this.#describeTime(total)} in ${count > 0 ? counted(count, "event") : "waits under the threshold"}`;
  }

  /**
   * For those who have no pointer to hover with.
   * @param {Flame} flame
   */
  #tellOf(flame) {
    byId("flame-frame").replaceChildren(
      element("span", "code name", flame.name),
      ` ${this.#describe(flame)}`,
    );
    for (const [other, frame] of this.#drawn) frame.tabIndex = other === flame ? 0 : -1;
  }

  #update() {
    const shown = JSON.stringify(["only", "frame", "search"].map((key) => place.text(key)));
    if (shown === this.#shown) return;
    this.#shown = shown;
    const rank = place.number("only") - 1;
    const site = report.sites[rank];
    weighFlames(this.#flames, site ? rank : NaN);
    const wanted = this.#flames[place.number("frame")];
    this.#zoomed = wanted?.total > 0 ? wanted : this.#root;
    byId("flame-site").hidden = !site;
    if (site) {
      const rest = site.total - this.#root.total;
      const unseen = rest > 0 ? `, of which ${formatDuration(rest)} is in stacks too light to draw` : "";
      byId("flame-site").replaceChildren(
        "Only site ",
        element("span", "code name", `#${rank + 1} ${site.name}`),
        `: ${site.totalText}${unseen}`,
      );
    }
    if (this.#search.value !== place.text("search")) this.#search.value = place.text("search");
    const text = place.text("search").trim().toLowerCase();
    const time = markFlames(this.#flames, (name) =>
      text ? name.toLowerCase().includes(text) : name === site?.function,
    );
    byId("flame-matches").textContent =
      text && (time > 0 ? `${this.#describeTime(time)} matches` : "No match");
    byId("flame-reset").classList.toggle("useless", this.#zoomed === this.#root && !site);
    this.#draw();
  }

  /** @param {Flame} flame */
  #zoom(flame) {
    place.go({ frame: flame === this.#root ? undefined : flame.index });
    this.#drawn.get(flame)?.focus({ preventScroll: true });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const flame = this.#flameOf(event);
    if (event.key === "Escape") this.#zoom(this.#root);
    if (!flame || !event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    const frame = this.#drawn.get(flame);
    const next = {
      ArrowUp: flame.parent && this.#drawn.get(flame.parent),
      ArrowDown: flame.children.map((child) => this.#drawn.get(child)).find(Boolean),
      ArrowLeft: frame?.previousElementSibling,
      ArrowRight: frame?.nextElementSibling,
    }[event.key];
    if (next instanceof HTMLElement) next.focus();
  }

  /** Each depth is a row of its own, so that paper can break between them. */
  #draw() {
    this.#width = this.#graph.clientWidth;
    // If the page got shorter, it would scroll from under the pointer.
    this.#graph.style.minHeight = this.#zoomed === this.#root ? "" : `${this.#graph.clientHeight}px`;
    this.#drawn.clear();
    /** @type {HTMLElement[]} */
    const rows = [];
    const add = (/** @type {Flame} */ flame, left = 0, part = 1) =>
      (rows[flame.depth] ??= element("div", "depth")).appendChild(this.#frame(flame, left, part));
    for (let caller = this.#zoomed.parent; caller; caller = caller.parent)
      add(caller).classList.add("caller");
    const pending = this.#zoomed.total > 0 ? [{ flame: this.#zoomed, left: 0 }] : [];
    for (const { flame, left } of pending) {
      add(flame, left, flame.total / this.#zoomed.total);
      let next = left;
      for (const child of flame.children) {
        const part = child.total / this.#zoomed.total;
        if (part === 0 || part * this.#width < NARROWEST_FRAME) break;
        pending.push({ flame: child, left: next });
        next += part;
      }
    }
    this.#graph.replaceChildren(...rows);
    this.#tellOf(this.#zoomed);
  }

  /**
   * @param {Flame} flame
   * @param {number} left as a fraction of the graph's width
   * @param {number} part
   */
  #frame(flame, left, part) {
    const label = part * this.#width >= NARROWEST_LABEL ? labelOf(flame, part * this.#width) : "";
    const frame = element("button", `frame ${flame.kind}${flame.matches ? " match" : ""}`, label);
    frame.dataset.index = String(flame.index);
    frame.setAttribute("aria-label", flame.name);
    frame.style.cssText = `left:${left * 100}%;width:${part * 100}%`;
    this.#drawn.set(flame, frame);
    return frame;
  }
}
