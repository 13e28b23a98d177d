// Small things that every part of the page uses.
/* exported byId, element, paragraphs, codeBlock, stackBlock, clamp, appendInBatches, attachTooltip, siteColour */
/* exported counted, formatDuration, formatPercent */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string[]} sentences */
function paragraphs(sentences) {
  return sentences.map((sentence) => element("p", "", sentence));
}

/**
 * The line of a stack that is to blame stands out.
 * @param {string[]} lines
 */
function codeBlock(lines) {
  const isBlamed = (/** @type {string} */ line) => /^ *((stack|holder) +)?> /.test(line);
  return element("pre", "", ...lines.map((line) => element(isBlamed(line) ? "b" : "span", "", `${line}\n`)));
}

/** @param {Stack} stack */
function stackBlock(stack) {
  return codeBlock(stack.length > 0 ? stack.map((line) => report.names[line]) : ["(no stack)"]);
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}

/**
 * Appends the first batch, and a button for the next. Returns a function that appends up to a given index.
 * @template Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {{batch: number, noun: string}} options
 * @param {(item: Item, index: number) => HTMLElement} make
 */
function appendInBatches(parent, items, { batch, noun }, make) {
  const button = element("button", "");
  const more = parent.appendChild(element("div", "more", button));
  let shown = 0;
  /** @param {number} last */
  const reveal = (last) => {
    for (; shown <= last && shown < items.length; shown++) more.before(make(items[shown], shown));
    more.hidden = shown === items.length;
    button.textContent = `Show more ${noun} (${counted(items.length - shown, "is", "are")} left)`;
  };
  button.addEventListener("click", () => reveal(shown + batch - 1));
  reveal(batch - 1);
  return reveal;
}

/**
 * @param {HTMLElement} target
 * @param {(event: PointerEvent) => string[]} describe its first line is a name; with no lines there is no tip
 */
function attachTooltip(target, describe) {
  const tooltip = byId("tooltip");
  const gap = 14;
  target.addEventListener("pointermove", (event) => {
    const [name, ...lines] = event.pointerType === "touch" ? [] : describe(event);
    tooltip.hidden = name === undefined;
    if (tooltip.hidden) return;
    tooltip.replaceChildren(element("p", "code name", name), ...paragraphs(lines));
    tooltip.style.left = "0";
    const { width, height } = tooltip.getBoundingClientRect();
    const room = document.documentElement.clientWidth - width - gap;
    const below = event.clientY + gap + height < innerHeight;
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + gap, room))}px`;
    tooltip.style.top = `${below ? event.clientY + gap : event.clientY - gap - height}px`;
  });
  for (const type of ["pointerleave", "click"]) target.addEventListener(type, () => (tooltip.hidden = true));
}

/**
 * None is red, which means that every carrier is held.
 * @param {number} rank from 0
 */
function siteColour(rank) {
  return (
    ["#3b7ddd", "#e58a1f", "#22a07c", "#9a6bdb", "#d36ba6", "#33a9c9", "#94a52a", "#a9774f"][rank] ??
    "#8b95a1"
  );
}

/**
 * @param {number} count
 * @param {string} singular
 */
function counted(count, singular, plural = `${singular}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;
}

/**
 * As pintrace writes durations elsewhere.
 * @param {number} nanoseconds
 */
function formatDuration(nanoseconds) {
  if (nanoseconds < 1e3) return `${Math.round(nanoseconds)}ns`;
  if (nanoseconds < 999_500) return `${Math.round(nanoseconds / 1e3)}us`;
  if (nanoseconds < 999_950e3) return `${(nanoseconds / 1e6).toFixed(1)}ms`;
  if (nanoseconds < 59_995e6) return `${(nanoseconds / 1e9).toFixed(2)}s`;
  const seconds = Math.round(nanoseconds / 1e9);
  const [amount, large, small] = seconds < 3600 ? [seconds, "m", "s"] : [Math.floor(seconds / 60), "h", "m"];
  return `${Math.floor(amount / 60)}${large}${String(amount % 60).padStart(2, "0")}${small}`;
}

/** @param {number} fraction */
function formatPercent(fraction) {
  return fraction > 0 && fraction < 0.001 ? "<0.1%" : `${(fraction * 100).toFixed(1)}%`;
}
