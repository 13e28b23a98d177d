#pragma once

#include <map>

#include "runtimes/hotspot/heap.hpp"
#include "runtimes/hotspot/metadata.hpp"

namespace pintrace::hotspot {

// The fields of classes that are never unloaded, remembered from one look to the next.
using FieldCache = std::map<std::pair<Address, std::string_view>, std::uint32_t>;

// Reads the live Java heap by the names of fields, which must be literals. Objects move, so any result may be
// garbage; one that is missing is 0.
class Objects {
 public:
  Objects(const Vm& vm, const Memory& memory, FieldCache& fields)
      : vm_(vm), memory_(memory), heap_(vm, memory), metadata_(vm.tables, memory), fields_(fields) {}

  [[nodiscard]] const Memory& memory() const { return memory_; }
  [[nodiscard]] const Heap& heap() const { return heap_; }
  [[nodiscard]] std::string class_name(Address object) const;
  // Of the class or a superclass; the topmost counts, since that is the JDK's.
  std::uint32_t offset_of(Address klass, std::string_view field);

  Address follow(Address object, std::string_view field) {
    return follow_at(object, offset_of(heap_.class_of(object), field));
  }
  Address follow_static(Address klass, std::string_view field) {
    return follow_at(mirror_of(klass), offset_of(klass, field));
  }
  Address follow_handle(Address handle);
  template <class T>
  T number(Address object, std::string_view field) {
    const std::uint32_t offset = offset_of(heap_.class_of(object), field);
    return offset != 0 ? memory_.value<T>(object + offset) : T{};
  }
  std::optional<std::int32_t> constant(Address klass, std::string_view field);
  // Without the nulls.
  std::vector<Address> elements(Address array, std::size_t most);
  // The keys of a set made by ConcurrentHashMap.newKeySet, in the order of their addresses.
  std::vector<Address> members(Address set, std::size_t most);

  // Whether a pointer followed since the last call may have led to where ZGC has moved an object from.
  bool take_doubt() { return std::exchange(doubt_, false); }

 private:
  Address follow_at(Address object, std::uint32_t offset);
  Address mirror_of(Address klass) { return follow_handle(klass + vm_.tables.field("Klass::_java_mirror")); }

  const Vm& vm_;
  const Memory& memory_;
  Heap heap_;
  Metadata metadata_;
  FieldCache& fields_;
  bool doubt_ = false;
};

}  // namespace pintrace::hotspot
