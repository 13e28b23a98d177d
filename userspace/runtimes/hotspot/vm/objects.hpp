#pragma once

#include <unordered_map>

#include "runtimes/hotspot/vm/heap.hpp"
#include "runtimes/hotspot/vm/metadata.hpp"

namespace pintrace::hotspot {

// What is known of a class that is never unloaded, or not while the cache lives.
struct KnownClass {
  Address address = 0;
  std::string name;
  // By the address of the name's literal, which is quicker to compare. 0 for a field that it lacks.
  std::vector<std::pair<const char*, std::uint32_t>> fields;
  std::optional<std::vector<std::uint32_t>> references{};  // the offsets of all its fields that have objects
};

class ClassCache : public std::unordered_map<Address, KnownClass> {
 public:
  // Once a class has been unloaded, another may have its address.
  void clear_if_stale(const Vm& vm, const Memory& live) {
    const Read<std::uint64_t> unloads = live.read<std::uint64_t>(vm.layout.unloads);
    if (!unloads || unloads_ != *unloads) clear();
    unloads_ = unloads ? std::optional(*unloads) : std::nullopt;
  }

 private:
  std::optional<std::uint64_t> unloads_;
};

// Some of the bins of every hash table: those whose index leaves this remainder.
struct Slice {
  std::uint32_t divisor = 1;
  std::uint32_t remainder = 0;
};

// Reads the live Java heap by the names of fields, which must be literals. A result of 0 is a null that was
// read. Anything else that goes wrong throws ReadError: a failed read, an address that has no object, or an
// object that lacks the field.
class Objects {
 public:
  Objects(const Vm& vm, const Memory& memory, ClassCache& classes)
      : vm_(vm),
        memory_(memory),
        heap_(vm, memory, Heap::Addresses::plain),
        metadata_(vm.offsets, memory),
        classes_(classes) {}

  [[nodiscard]] const Vm& vm() const { return vm_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }
  [[nodiscard]] const Heap& heap() const { return heap_; }

  Address class_of(Address object) { return known_class_of(object).address; }
  const std::string& class_name(Address object) { return known_class_of(object).name; }
  // In the class or a superclass; the topmost counts, since that is the JDK's. 0 if there is no such field.
  std::uint32_t offset_of(Address klass, std::string_view field) { return offset_in(known(klass), field); }
  bool has(Address object, std::string_view field) { return offset_in(known_class_of(object), field) != 0; }

  // Its java.lang.Class.
  Address mirror_of(Address klass);
  // Of a String. Null is empty.
  [[nodiscard]] std::string text_of(Address string) const {
    return string != 0 ? heap_.text_of(string, kPageSize).require() : "";
  }

  // Null leads to null.
  Address follow(Address object, std::string_view field) {
    return object != 0 ? heap_.follow_field(object, required(known_class_of(object), field)).or_if_absent(0)
                       : 0;
  }
  Address follow_static(Address klass, std::string_view field) {
    return heap_.follow_field(mirror_of(klass), required(known(klass), field)).or_if_absent(0);
  }
  Address follow_handle(Address handle) { return heap_.follow_handle(handle).or_if_absent(0); }
  template <class T>
  T number(Address object, std::string_view field) {
    return memory_.require<T>(object + required(known_class_of(object), field));
  }
  // The same, for a number that some releases of a library keep in an atomic.
  template <class T>
  T unboxed(Address object, std::string_view field) {
    return is_reference(object, field) ? number<T>(follow(object, field), "value") : number<T>(object, field);
  }
  template <class T>
  T static_number(Address klass, std::string_view field) {
    return memory_.require<T>(mirror_of(klass) + required(known(klass), field));
  }
  // Nothing if the class has no such constant.
  std::optional<std::int32_t> constant(Address klass, std::string_view field);

  // The class or superclass whose name has that ending, or 0.
  Address ancestor_named(Address klass, std::string_view ending);
  bool is_a(Address object, std::string_view ending) { return ancestor_named(class_of(object), ending) != 0; }
  // The objects in its fields.
  std::vector<Address> referents(Address object);
  std::vector<Address> static_referents(Address klass);
  // The objects that the words of a frame may point to. Some may be dead.
  std::vector<Address> among_words(Address start, Address end);

  struct Element {
    std::uint32_t offset = 0;
    Address object = 0;
  };
  std::uint32_t length_of(Address array) {
    return memory_.require<std::uint32_t>(array + vm_.layout.array_length);
  }
  Address element(Address array, std::uint64_t index);
  // These two leave out the nulls.
  std::vector<Element> placed_elements(Address array, std::size_t most);
  std::vector<Address> elements(Address array, std::size_t most, Slice slice = {});
  // The keys of a set made by ConcurrentHashMap.newKeySet, in the order of their addresses.
  std::vector<Address> members(Address set, std::size_t most, Slice slice = {});

 private:
  KnownClass& known(Address klass);
  const std::vector<std::uint32_t>& references_of(KnownClass& klass);
  bool is_reference(Address object, std::string_view field);
  bool is_object(Address address);
  std::vector<Address> follow_all(Address object, std::span<const std::uint32_t> offsets);
  // The offset of an array's first element, and the size of each.
  std::pair<std::uint32_t, std::uint32_t> layout_of_array(Address array);
  template <class Visit>
  void for_each_element(Address array, std::size_t most, Slice slice, Visit visit);
  KnownClass& known_class_of(Address object) {
    return known(heap_.class_of(object, Heap::OldCopies::refused).require());
  }
  std::uint32_t offset_in(KnownClass& klass, std::string_view field);
  std::uint32_t required(KnownClass& klass, std::string_view field);

  const Vm& vm_;
  const Memory& memory_;
  Heap heap_;
  Metadata metadata_;
  ClassCache& classes_;
};

}  // namespace pintrace::hotspot
