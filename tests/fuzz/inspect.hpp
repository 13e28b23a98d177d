// What both decoders' fuzzers do with the threads of a corrupt process.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "formats/text/dump_text.hpp"
#include "session/wait_listing.hpp"

namespace pintrace {

inline void inspect_threads(ThreadReader& reader, Verdict otherwise) {
  const Census census = reader.take_census();
  const WaitGraph graph(census);
  const std::vector<WaitGraph::Index> cycle = graph.find_deadlock();
  for (const WaitGraph::Index index : cycle) reader.is_unchanged(census.threads[index], nullptr);
  Dump dump;
  dump.diagnosis.verdict = cycle.empty() ? otherwise : Verdict::deadlocked;
  Evidence evidence;
  list_waits(reader, census, graph, cycle, dump, evidence);
  dump.diagnosis.sentence = conclude(dump, evidence);
  std::string text = describe_dump(dump, Style(false), /*with_pins=*/true);
  std::erase(text, '\n');
  if (printable(text) != text) std::abort();
}

}  // namespace pintrace
