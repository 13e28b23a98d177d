// What page_data.cpp writes. Times are nanoseconds, and moments count from the timeline's origin.
/* exported report */

/** @typedef {{label: string, text: string}} Fact */

/**
 * @typedef {object} Site
 * @property {string} name
 * @property {string} function
 * @property {string} reason
 * @property {number} ongoing
 * @property {string[]} figures
 * @property {Fact[]} facts
 * @property {string} example
 */

/**
 * @typedef {object} Comparison
 * @property {string[]} sentences
 * @property {string[]} columns
 * @property {number} changeCount
 * @property {Change[]} changes
 * @property {Fact[]} recordings
 */

/** @typedef {{trend: string, fewEvents: boolean, name: string, reason: string, figures: string[][]}} Change */

/**
 * One event, or several that are close together. The site, the thread and `ongoing` are the longest one's.
 * @typedef {[start: number, length: number, held: number, count: number, longest: number, site: number,
 *            threadName: number, threadId: number, allHeld: 0 | 1, ongoing: 0 | 1]} Span
 */

/** @typedef {{name: string, tid: number, spans: Span[]}} Lane */
/** @typedef {{name: string, carriers: number, held: number, allHeld: number, lanes: Lane[]}} Process */

/**
 * @typedef {object} Timeline
 * @property {number} originMs in Unix time
 * @property {string} zone
 * @property {number} zoneSeconds
 * @property {number} start
 * @property {number} end
 * @property {Process[]} processes
 */

/**
 * @typedef {object} PageData
 * @property {string} subject
 * @property {string} verdict
 * @property {string} headline
 * @property {string[]} details
 * @property {string[]} warnings
 * @property {string} filters
 * @property {number} siteCount
 * @property {string[]} siteColumns
 * @property {Site[]} sites
 * @property {Fact[]} recordings
 * @property {Comparison} [comparison]
 * @property {Timeline} timeline
 * @property {[parent: number, kind: number, name: number, count: number, total: number][]} flames
 * @property {string[]} names to which spans and flames refer by index
 */

/** @type {PageData} */
const report = JSON.parse(document.getElementById("data")?.textContent ?? "");
