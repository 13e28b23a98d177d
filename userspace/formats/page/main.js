// Puts the page together.

function showVerdict() {
  document.title = `${report.verdict}: ${report.subject} - pintrace`;
  byId("subject").textContent = report.subject;
  byId("verdict").className = report.verdict;
  byId("outcome").textContent = report.verdict;
  byId("headline").textContent = report.headline;
  byId("details").append(...paragraphs(report.details));
  byId("filters").hidden = report.filters === "";
  byId("filters").textContent = `Filtered by ${report.filters}`;
  byId("warnings").hidden = report.warnings.length === 0;
  byId("warning-list").append(...report.warnings.map((warning) => element("li", "", warning)));
}

/**
 * @param {Fact[]} recordings
 * @param {string} prefix
 */
function showRecordings(recordings, prefix) {
  for (const { label, text } of recordings) {
    byId("recordings").append(element("dt", "", prefix + label), element("dd", "faint", text));
  }
}

byId("report").hidden = false;
showVerdict();
if (report.comparison) showComparison(report.comparison);
showRecordings(report.recordings, "");
showRecordings(report.comparison?.recordings ?? [], "Baseline ");
showDumps();
const flameGraph = new FlameGraph();
showSites((rank) => flameGraph.showSite(rank));
new TimelineChart();
// A link to a selection opens at it. After a reload, the browser goes back to where it was.
const linked = place.text("process") ? ".marker" : place.text("only") || place.text("frame") ? "#flames" : "";
if (linked)
  document.querySelector(linked)?.scrollIntoView({ block: linked === ".marker" ? "center" : "start" });
