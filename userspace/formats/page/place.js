// All that the reader has opened, zoomed or selected is in the URL, so a reload, Back and a link keep it.
/* exported place, fold, visitFold */

/** @typedef {Record<string, string | number | undefined>} Changes what is undefined is removed */

class Place {
  /** @type {(() => void)[]} */
  #watchers = [];
  #values = new URLSearchParams(location.hash.slice(1));

  constructor() {
    addEventListener("hashchange", () => {
      this.#values = new URLSearchParams(location.hash.slice(1));
      this.#tell();
    });
  }

  /** @param {string} key */
  text(key) {
    return this.#values.get(key) ?? "";
  }

  /**
   * NaN if there is none.
   * @param {string} key
   */
  number(key) {
    const value = this.#values.get(key) ? Number(this.#values.get(key)) : NaN;
    return Number.isFinite(value) ? value : NaN;
  }

  /**
   * A step that Back undoes.
   * @param {Changes} changes
   */
  go(changes) {
    this.#change(changes, "pushState");
  }

  /**
   * For one of many small steps, such as a key of a search.
   * @param {Changes} changes
   */
  adjust(changes) {
    this.#change(changes, "replaceState");
  }

  /**
   * Calls it now, and after each change.
   * @param {() => void} watcher
   */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher();
  }

  /**
   * @param {Changes} changes
   * @param {"pushState" | "replaceState"} method
   */
  #change(changes, method) {
    const before = String(this.#values);
    for (const [key, value] of Object.entries(changes)) {
      if (value === undefined || value === "") this.#values.delete(key);
      else this.#values.set(key, String(value));
    }
    if (String(this.#values) === before) return;
    this.#tell();
    history[method](null, "", `#${this.#values}`);
  }

  #tell() {
    for (const watcher of this.#watchers) watcher();
  }
}

const place = new Place();

/**
 * A `details` element whose state is in the URL, if it is not the one that it has at first.
 * @param {{id: string, isOpen: boolean, className?: string}} options
 * @param {HTMLElement} summary
 * @param {HTMLElement[]} content
 */
function fold({ id, isOpen, className = "" }, summary, ...content) {
  const details = element("details", className, summary, ...content);
  details.id = id;
  summary.addEventListener("click", (event) => {
    event.preventDefault();
    place.adjust({ [id]: details.open === isOpen ? (isOpen ? "shut" : "open") : undefined });
  });
  place.watch(() => (details.open = place.text(id) ? place.text(id) === "open" : isOpen));
  return details;
}

/**
 * Opens a fold, and goes there.
 * @param {string} id
 */
function visitFold(id) {
  place.go({ [id]: "open" });
  byId(id).scrollIntoView({ block: "center" });
  byId(id).querySelector("summary")?.focus({ preventScroll: true });
}
