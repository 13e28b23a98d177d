// What the decoders' fuzzers do with the threads of a corrupt process.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "base/text.hpp"
#include "formats/text/dump_text.hpp"
#include "runtimes/event_basics.hpp"
#include "runtimes/runtime.hpp"
#include "support/dump_of_reader.hpp"

namespace pintrace {

// One for each pid in that environment variable.
template <class Target>
std::vector<std::unique_ptr<Target>> targets_in(const char* variable) {
  const char* list = std::getenv(variable);
  if (list == nullptr) throw Error("run this with scripts/fuzz.sh, which starts the processes");
  std::vector<std::unique_ptr<Target>> targets;
  std::istringstream pids(list);
  for (Pid pid = 0; pids >> pid;) targets.push_back(std::make_unique<Target>(pid));
  return targets;
}

inline void inspect_threads(std::unique_ptr<ThreadReader> reader, RuntimeKind runtime) {
  std::string text = describe_dump(dump_of_reader(reader, runtime), Style(false), DumpParts::usual);
  std::erase(text, '\n');
  if (printable(text) != text) std::abort();
}

inline void inspect_threads(const Attachment& attachment, std::shared_ptr<const Memory> memory,
                            RuntimeKind runtime) {
  inspect_threads(attachment.thread_reader({0, std::make_shared<const AddressSpace>(), std::move(memory)}),
                  runtime);
}

}  // namespace pintrace
