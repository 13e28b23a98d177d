// The frames of the flame graph, and their times.
/* exported readFlames, weighFlames, markFlames */

/**
 * @typedef {object} Flame
 * @property {number} index
 * @property {string} name
 * @property {string} kind
 * @property {number} count this and the next are of the chosen site alone, if there is one
 * @property {number} total
 * @property {number} depth
 * @property {Flame | undefined} parent
 * @property {Flame[]} children the widest first
 * @property {boolean} matches the search
 * @property {boolean} withinMatch it or one of its callers does
 */

const FLAME_KINDS = ["group", "application", "library", "reason"]; // as FlameKind in flame_tree.hpp

/** Parents come before their children. */
function readFlames() {
  /** @type {Flame[]} */
  const flames = [];
  for (const [parentIndex, kind, name, count, total] of report.flames) {
    const parent = flames.at(parentIndex);
    flames.push({
      index: flames.length,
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
  return flames;
}

/**
 * @param {Flame[]} flames
 * @param {number} rank of the site whose events alone count, or NaN for all
 */
function weighFlames(flames, rank) {
  const isOfAll = Number.isNaN(rank);
  for (const flame of flames) {
    const [, , , count, total, site] = report.flames[flame.index];
    [flame.count, flame.total] = isOfAll || site === rank ? [count, total] : [0, 0];
  }
  for (const { parent, count, total } of isOfAll ? [] : [...flames].reverse()) {
    if (!parent) continue;
    parent.count += count;
    parent.total += total;
  }
  for (const flame of flames) flame.children.sort((first, second) => second.total - first.total);
}

/**
 * Returns the time of those that match. A frame inside another that does adds none.
 * @param {Flame[]} flames
 * @param {(name: string) => boolean} isWanted
 */
function markFlames(flames, isWanted) {
  let time = 0;
  for (const flame of flames) {
    flame.matches = flame.parent !== undefined && isWanted(flame.name);
    flame.withinMatch = flame.matches || Boolean(flame.parent?.withinMatch);
    if (flame.matches && !flame.parent?.withinMatch) time += flame.total;
  }
  return time;
}
