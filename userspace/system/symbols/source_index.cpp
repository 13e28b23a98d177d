#include "system/symbols/source_index.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>

#include "system/symbols/function_name.hpp"

namespace pintrace {
namespace {

constexpr int kDeepestNesting = 200;
constexpr int kDeepestName = 16;

const char* text_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

Dwarf_Word number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
  return number;
}

const char* linkage_name(Dwarf_Die& die) {
  const char* name = text_attribute(die, DW_AT_linkage_name);
  return name != nullptr ? name : text_attribute(die, DW_AT_MIPS_linkage_name);
}

bool is_named_scope(int tag) {
  return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
         tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

// Returns the function's declaration, whose parents are its enclosing namespaces and classes.
Dwarf_Die declaration_of(Dwarf_Die die) {
  Dwarf_Attribute link;
  for (int step = 0; step < kDeepestName; ++step) {
    const bool linked = dwarf_attr(&die, DW_AT_abstract_origin, &link) != nullptr ||
                        dwarf_attr(&die, DW_AT_specification, &link) != nullptr;
    Dwarf_Die target;
    if (!linked || dwarf_formref_die(&link, &target) == nullptr) break;
    die = target;
  }
  return die;
}

// Outermost first, starting with the function itself.
std::vector<Dwarf_Die> inline_chain(Dwarf_Die function, Address address) {
  std::vector<Dwarf_Die> chain{function};
  Dwarf_Die die = function;
  for (int depth = 0; depth < kDeepestNesting && dwarf_child(&die, &die) == 0; ++depth) {
    while (dwarf_tag(&die) == DW_TAG_subprogram || dwarf_haspc(&die, address) != 1) {
      if (dwarf_siblingof(&die, &die) != 0) return chain;
    }
    if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) chain.push_back(die);
  }
  return chain;
}

std::string tidy_path(const char* path) {
  return path != nullptr ? std::filesystem::path(bounded_name(path)).lexically_normal().string()
                         : std::string();
}

}  // namespace

SourceIndex::SourceIndex(Dwarf* dwarf) : dwarf_(dwarf) {
  std::size_t header_size = 0;
  for (Dwarf_Off offset = 0, next = 0;
       dwarf_nextcu(dwarf, offset, &next, &header_size, nullptr, nullptr, nullptr) == 0; offset = next) {
    Dwarf_Die unit;
    // libdw would open a skeleton's split file by itself, outside the process's root.
    if (dwarf_offdie(dwarf, offset + header_size, &unit) != nullptr &&
        dwarf_hasattr(&unit, DW_AT_dwo_name) == 0 && dwarf_hasattr(&unit, DW_AT_GNU_dwo_name) == 0) {
      add_ranges(unit, unit_ranges_);
    }
  }
  std::ranges::stable_sort(unit_ranges_, {}, &Range::start);
}

void SourceIndex::add_ranges(Dwarf_Die& die, std::vector<Range>& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
    // The linker moves the code that it discards to address 0.
    if (start > 1 && start < end) ranges.push_back({start, end, dwarf_dieoffset(&die)});
  }
}

void SourceIndex::index_children(Dwarf_Die& parent, Unit& unit, int depth) {
  const Dwarf_Off scope = dwarf_dieoffset(&parent);
  Dwarf_Die die;
  if (depth > kDeepestNesting || dwarf_child(&parent, &die) != 0) return;
  do {
    const int tag = dwarf_tag(&die);
    if (!is_named_scope(tag) && tag != DW_TAG_lexical_block) continue;
    if (depth > 0 && (tag != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_linkage_name) == 0)) {
      unit.parents.emplace_hint(unit.parents.end(), dwarf_dieoffset(&die), scope);
    }
    if (tag == DW_TAG_subprogram) add_ranges(die, unit.functions);
    index_children(die, unit, depth + 1);
  } while (dwarf_siblingof(&die, &die) == 0);
}

const SourceIndex::Unit& SourceIndex::unit_of(Dwarf_Die& die) {
  const auto [entry, added] = units_.try_emplace(die.cu);
  Dwarf_Die root;
  if (added && dwarf_diecu(&die, &root, nullptr, nullptr) != nullptr) {
    index_children(root, entry->second, 0);
    std::ranges::sort(entry->second.functions, {}, &Range::start);
  }
  return entry->second;
}

bool SourceIndex::find_die(const std::vector<Range>& sorted, Address address, Dwarf_Die& die) const {
  const auto after = std::ranges::upper_bound(sorted, address, {}, &Range::start);
  if (after == sorted.begin() || address >= std::prev(after)->end) return false;
  // Several units may claim an inline function. The linker kept the first one's code.
  const auto first = std::ranges::lower_bound(sorted, std::prev(after)->start, {}, &Range::start);
  return dwarf_offdie(dwarf_, first->die, &die) != nullptr;
}

std::string SourceIndex::qualified_name(Dwarf_Die die, int depth) {
  const int tag = dwarf_tag(&die);
  const bool function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
  if (const char* symbol = function ? linkage_name(die) : nullptr) return function_name(symbol);

  Dwarf_Die declaration = declaration_of(die);
  const auto& parents = unit_of(declaration).parents;
  const auto found = parents.find(dwarf_dieoffset(&declaration));
  Dwarf_Die parent;
  std::string scope;
  if (found != parents.end() && depth < kDeepestName &&
      dwarf_offdie(dwarf_cu_getdwarf(declaration.cu), found->second, &parent) != nullptr) {
    scope = qualified_name(parent, depth + 1);
  }
  if (tag == DW_TAG_lexical_block) return scope;
  const char* name = text_attribute(die, DW_AT_name);
  if (name == nullptr) name = tag == DW_TAG_namespace ? "(anonymous namespace)" : "{lambda}";
  if (!scope.empty()) scope += "::";
  return scope.append(bounded_name(name));
}

std::vector<SourceFrame> SourceIndex::find(Address address) {
  Dwarf_Die unit;
  if (!find_die(unit_ranges_, address, unit)) return {};
  SourceFrame place;
  if (Dwarf_Line* line = dwarf_getsrc_die(&unit, address)) {
    place.file = tidy_path(dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &place.line);
  }
  Dwarf_Die function;
  if (!find_die(unit_of(unit).functions, address, function)) return {place};

  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  std::vector<SourceFrame> frames;
  std::vector<Dwarf_Die> chain = inline_chain(function, address);
  for (auto die = chain.rbegin(); die != chain.rend(); ++die) {
    place.function = qualified_name(*die);
    place.has_linkage_name = linkage_name(*die) != nullptr;
    frames.push_back(place);
    // The caller's file and line are those at which this function was inlined.
    place.file = tidy_path(dwarf_filesrc(files, number_attribute(*die, DW_AT_call_file), nullptr, nullptr));
    place.line = static_cast<int>(number_attribute(*die, DW_AT_call_line));
  }
  return frames;
}

}  // namespace pintrace
