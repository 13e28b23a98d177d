// What page_data.cpp writes. Times are nanoseconds, and moments count from the timeline's origin.
/* exported report */

/** @typedef {{label: string, text: string}} Fact */

/**
 * @typedef {object} Site
 * @property {string} name
 * @property {string} function
 * @property {string} reason
 * @property {string} open what to say of its events that had not ended
 * @property {boolean} hasHung
 * @property {number} total
 * @property {string} totalText
 * @property {string[]} figures
 * @property {Fact[]} facts
 * @property {string} example
 */

/**
 * @typedef {object} Comparison
 * @property {string} headline
 * @property {string} tone
 * @property {string[]} sentences
 * @property {string[]} columns
 * @property {number} changeCount
 * @property {Change[]} changes
 * @property {Fact[]} recordings
 */

/**
 * @typedef {object} Change
 * @property {string} trend
 * @property {string} state the verdict that it still has, if any
 * @property {string} remark
 * @property {string} name
 * @property {string} reason
 * @property {string[][]} figures
 */

/** @typedef {number[]} Stack its lines, among the names */
/** @typedef {{text: string, place: string, stack?: Stack}} Step */
/** @typedef {{count: number, doing: string, place: string, state: string, threads: string, stack: Stack}} Group */

/**
 * @typedef {object} Dump
 * @property {string} verdict
 * @property {string} title
 * @property {string} sentence
 * @property {string} blame
 * @property {string} advice
 * @property {Step[]} chain
 * @property {number} groupCount
 * @property {Group[]} groups
 */

/**
 * One event, or several that are close together. All from `longest` on, but for `allHeld`, is the longest
 * one's. Its stack is -1 if that was not kept.
 * @typedef {[start: number, length: number, held: number, count: number, longest: number, site: number,
 *            threadName: number, threadId: number, allHeld: 0 | 1, ongoing: 0 | 1, stack: number]} Span
 */

/** @typedef {{name: string, tid: number, spans: Span[]}} Lane */

/**
 * @typedef {object} Process
 * @property {string} name
 * @property {number} carriers
 * @property {boolean} hasLoops
 * @property {number} held
 * @property {number} allHeld
 * @property {Lane[]} lanes
 */

/**
 * @typedef {object} Timeline
 * @property {number} originMs in Unix time
 * @property {string} zone
 * @property {number} zoneSeconds
 * @property {[start: number, end: number][]} periods that were recorded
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
 * @property {Dump[]} dumps the worst first
 * @property {number} siteCount
 * @property {string[]} siteColumns
 * @property {Site[]} sites
 * @property {Fact[]} recordings
 * @property {Comparison} [comparison]
 * @property {Timeline} timeline
 * @property {[parent: number, kind: number, name: number, count: number, total: number, site: number][]} flames
 * @property {{reason: number, isVictim: boolean, stack: Stack}[]} stacks
 * @property {string[]} names to which spans, stacks and flames refer by index
 */

/** @type {PageData} */
const report = JSON.parse(document.getElementById("data")?.textContent ?? "");
