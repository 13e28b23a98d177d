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
  // `dwarf` must outlive the index.
  explicit SourceIndex(Dwarf* dwarf);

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

  static void add_ranges(Dwarf_Die& die, std::vector<Range>& ranges);
  static void index_children(Dwarf_Die& parent, Unit& unit, int depth);
  bool find_die(const std::vector<Range>& sorted, Address address, Dwarf_Die& die) const;
  const Unit& unit_of(Dwarf_Die& die);
  std::string qualified_name(Dwarf_Die die, int depth = 0);

  Dwarf* dwarf_;
  // .debug_aranges would say the same, but clang does not write it.
  std::vector<Range> unit_ranges_;
  std::map<const Dwarf_CU*, Unit> units_;
};

}  // namespace pintrace
