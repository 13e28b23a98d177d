// Paints the timeline's canvases. All spans that fall on one pixel column are summed first.
/* exported columnsOf, paintLane, paintPressure, spanAt */

/**
 * @typedef {object} Columns
 * @property {Float64Array} held the part of each column's time for which the carrier was held
 * @property {(Span | undefined)[]} spans the one that held it longest there
 * @property {Uint8Array} allHeld whether a span there met a moment with no carrier left
 */

/**
 * @param {Lane} lane
 * @param {View} view
 * @param {number} width
 * @returns {Columns}
 */
function columnsOf(lane, view, width) {
  const columns = { held: new Float64Array(width), spans: new Array(width), allHeld: new Uint8Array(width) };
  const most = new Float64Array(width);
  const scale = width / (view.end - view.start);
  for (const span of lane.spans) {
    const [start, length, held, , , , , , allHeld] = span;
    const left = (positionOf(start) - view.start) * scale;
    if (left > width) break;
    const right = (positionOf(start + length) - view.start) * scale;
    const density = length > 0 ? held / length : 0;
    for (let x = Math.max(0, Math.floor(left)); x <= right && x < width; x++) {
      const part = (Math.min(right, x + 1) - Math.max(left, x)) * density;
      columns.held[x] += part;
      columns.allHeld[x] |= allHeld;
      if (part < most[x]) continue;
      most[x] = part;
      columns.spans[x] = span;
    }
  }
  return columns;
}

/**
 * Clears the canvas, and gives it one pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height as in the style sheet; measuring each canvas would lay the page out each time
 */
function freshContext(canvas, width, height) {
  canvas.width = width;
  canvas.height = Math.round(height * devicePixelRatio);
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Columns} columns
 * @param {View} view
 */
function paintLane(canvas, { held, spans }, view) {
  const lowest = 0.2; // so that the shortest event can be seen
  const context = freshContext(canvas, held.length, 18);
  const pixel = (view.end - view.start) / held.length;
  spans.forEach((span, x) => {
    if (!span) return;
    const [, length, spanHeld, count, , site] = span;
    // A wide event has a gap before its neighbour.
    if (count === 1 && length > 6 * pixel && spans[x + 1] && spans[x + 1] !== span) return;
    const part = Math.min(1, length > pixel / 2 ? Math.max(spanHeld / length, held[x]) : held[x]);
    const height = Math.round(canvas.height * (lowest + (1 - lowest) * part));
    context.fillStyle = siteColour(site);
    context.fillRect(x, canvas.height - height, 1, height);
  });
}

/**
 * How many of a process's carriers were held.
 * @param {HTMLCanvasElement} canvas
 * @param {Columns[]} lanes
 * @param {number} carriers 0 if unknown
 */
function paintPressure(canvas, lanes, carriers) {
  const width = lanes[0].held.length;
  const context = freshContext(canvas, width, 36);
  const style = getComputedStyle(document.documentElement);
  const [plain, alarm] = ["--faint", "--alarm"].map((name) => style.getPropertyValue(name));
  for (let x = 0; x < width; x++) {
    let held = 0;
    let stuck = 0;
    for (const lane of lanes) {
      held += lane.held[x];
      stuck += lane.allHeld[x];
    }
    const height = Math.ceil(canvas.height * Math.min(1, held / (carriers || lanes.length)));
    const allHeld = carriers > 0 && stuck >= carriers;
    context.fillStyle = allHeld ? alarm : plain;
    context.globalAlpha = allHeld ? 1 : 0.45;
    context.fillRect(x, canvas.height - height, 1, height);
    if (allHeld) context.fillRect(x, 0, 1, 3 * devicePixelRatio);
  }
}

/**
 * The span under a column, or else the nearest within `reach`.
 * @param {Columns} columns
 * @param {number} x
 * @param {number} reach
 */
function spanAt({ spans }, x, reach) {
  const column = Math.floor(x);
  for (let offset = 0; offset <= reach; offset++) {
    const span = spans[column - offset] ?? spans[column + offset];
    if (span) return span;
  }
  return undefined;
}
