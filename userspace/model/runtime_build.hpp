#pragma once

#include <string>
#include <vector>
#include "model/fields.hpp"

namespace pintrace {

// Which build of a runtime a process runs, and how it is set up. All of it is the process's own text.
struct RuntimeBuild {
  std::string version;              // as in "21.0.10+7-LTS"
  std::string collector;            // as in "G1" or "generational ZGC"
  std::vector<std::string> agents;  // their files' names, without their options, which may have secrets

  bool operator==(const RuntimeBuild&) const = default;

  static void fields(auto& self, auto visit) {
    visit({1, "version", InJson::unless_empty}, self.version);
    visit({2, "collector", InJson::unless_empty}, self.collector);
    visit({3, "agents"}, self.agents);
  }
};

}  // namespace pintrace
