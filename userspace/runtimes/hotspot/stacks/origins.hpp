#pragma once

#include <map>
#include <unordered_map>

#include "runtimes/hotspot/stacks/ownership.hpp"
#include "runtimes/hotspot/stacks/stack_walker.hpp"
#include "runtimes/hotspot/vm/objects.hpp"
#include "runtimes/hotspot/vm/steady_reader.hpp"

namespace pintrace::hotspot {

// Reads from the live JVM where classes were loaded from, and remembers it.
class Origins {
 public:
  Origins(const Vm& vm, const Memory& live) : vm_(vm), live_(live) {}

  // Gives each frame its module and its origin. One whose class cannot be read is judged by its name.
  void mark(JavaStack& java);

 private:
  struct Verdict {
    std::string class_name;  // tells it from a later class at the same address
    std::string module;
    FrameOrigin origin = FrameOrigin::own;
    Nanos good_until = Nanos::max();
  };
  // The newest class of one loader that has been looked at, and the packages so far.
  struct Neighbours {
    Address newest = 0;
    std::set<std::string, std::less<>> packages;
  };

  const Verdict& judge(SteadyReader& steady, Address klass, std::string_view class_name);
  Read<ClassSource> source_of(SteadyReader& steady, Address klass);
  bool find_main_class(SteadyReader& steady);
  bool has_several_jars(Objects& objects, Address loader) const;
  void meet_neighbours(SteadyReader& steady, Address klass);

  const Vm& vm_;
  const Memory& live_;
  ClassCache classes_;
  Ownership ownership_;
  bool knows_main_class_ = false;
  std::unordered_map<Address, Verdict> verdicts_;
  std::map<Address, Neighbours> loaders_;
  Nanos next_main_search_{};
  Nanos next_try_{};
};

}  // namespace pintrace::hotspot
