#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <string>
#include <vector>

#include "system/process/memory.hpp"

namespace pintrace {

struct SourceFrame {
  std::string function;
  bool has_linkage_name = false;  // otherwise the name is pieced together from its scopes
  std::string file;
  int line = 0;
};

// Answers "which functions and lines is this address in?" from DWARF. Each unit is read on first use.
class SourceIndex {
 public:
  // `dwarf` must outlive the index. `size` is that of all its sections, in bytes.
  SourceIndex(Dwarf* dwarf, std::uint64_t size);

  // Innermost first: the inlined functions, then the one that contains them.
  std::vector<SourceFrame> find(Address address);

 private:
  struct Range {
    Address start;
    Address end;
    Dwarf_Off die;
  };
  struct Unit {
    std::vector<Range> functions;
    std::map<Dwarf_Off, Dwarf_Off> parents;  // of functions and scopes
  };

  bool take_step();
  void add_ranges(Dwarf_Die& die, std::vector<Range>& ranges);
  void index_children(Dwarf_Die& parent, Unit& unit, int depth);
  bool find_die(const std::vector<Range>& sorted, Address address, Dwarf_Die& die) const;
  const Unit& unit_of(Dwarf_Die& die);
  std::string qualified_name(Dwarf_Die die, int depth = 0);

  Dwarf* dwarf_;
  // Each entry and each range takes at least a byte, and is read about once. Only damaged links, which lead
  // to the same bytes again and again, use up a step for each byte.
  std::uint64_t steps_left_;
  // .debug_aranges would say the same, but clang does not write it.
  std::vector<Range> unit_ranges_;
  std::map<const Dwarf_CU*, Unit> units_;
};

}  // namespace pintrace
