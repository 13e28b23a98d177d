#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "runtimes/hotspot/vm/code_cache.hpp"
#include "runtimes/hotspot/vm/metadata.hpp"
#include "runtimes/hotspot/vm/vm.hpp"

namespace pintrace::hotspot {

// Turns the addresses in a capture into names, by reading the live JVM and remembering what it read.
//
// An address may be given to something else once its class is unloaded or its code is collected. So a capture
// has the JVM's counts of unloads and collections, and a remembered answer serves only captures with the
// same. The methods that an agent has replaced are freed at some later safepoint, so with an agent, a
// remembered method is checked again after each.
class Names {
 public:
  // Throws ReadError.
  Names(const Vm& vm, const Memory& live);

  // Call before decoding each capture.
  void begin(const Memory& capture);

  // Null or nothing means unknown. The results are good until the next begin().
  const Method* method(Address address);
  const CodeSite* site(Address pc);
  [[nodiscard]] std::optional<CodeSite> method_around(Address pc) const { return code_.method_around(pc); }
  std::optional<std::string> class_name(Address klass);
  [[nodiscard]] bool is_class_loader(Address klass) const {
    return metadata_.extends(klass, "java.lang.ClassLoader");
  }
  // The address and class of an object that compiled code has as a constant.
  std::pair<Address, Address> constant_object(Address slot);

 private:
  template <class Value>
  struct Remembered {
    std::optional<Value> value;
    std::optional<std::uint32_t> count;
    std::optional<std::uint64_t> checked_at{};  // the value of paused_ then
  };
  template <class Value>
  using Table = std::unordered_map<Address, Remembered<Value>>;

  template <class Value, class Fetch, class ClassOf>
  const Value* look_up(Table<Value>& table, Address address, Fetch read, ClassOf class_of);
  void forget_if_replaced(Address method);
  [[nodiscard]] bool is_never_unloaded(Address klass) const;

  const Vm& vm_;
  const Memory& live_;
  PagedMemory paged_;
  Metadata metadata_;
  CodeCache code_;
  bool methods_can_change_ = false;
  Nanos next_agent_check_{};
  std::optional<std::uint64_t> paused_;  // the JVM's time at safepoints, if it is needed and known
  std::uint64_t methods_read_ = 0;
  std::uint32_t unloads_ = 0;
  std::uint32_t collections_ = 0;
  Table<Method> methods_;
  Table<std::string> classes_;
  Table<CodeSite> sites_;
};

}  // namespace pintrace::hotspot
