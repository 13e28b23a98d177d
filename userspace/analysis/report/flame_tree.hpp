// Time by call path, in a bounded number of nodes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/time.hpp"
#include "model/event.hpp"

namespace pintrace::report {

// A path runs from the root through the event's type and its functions, outermost first, to its reason.
enum class FlameKind : std::uint8_t { group, application, library, reason };

struct FlameNode {
  std::size_t parent = 0;  // always a lower index; the root is its own parent
  FlameKind kind = FlameKind::group;
  std::string name;
  std::uint64_t count = 0;
  Nanos total{};
  std::optional<std::size_t> site{};  // of a reason, unless its events are victims
};

class FlameTree {
 public:
  static constexpr std::size_t kMostNodes = 40'000;

  FlameTree();

  // Past kMostNodes, the lighter half of the nodes is dropped. Their callers keep their time.
  void add(EventType type, const Stack& stack, std::string_view reason, std::uint64_t count, Nanos total,
           std::optional<std::size_t> site = {});
  // Returns the nodes, each with a count and a time that include its descendants.
  [[nodiscard]] std::vector<FlameNode> summed() const;

 private:
  std::size_t child(std::size_t parent, FlameKind kind, std::string_view name,
                    std::optional<std::size_t> site = {});
  void prune();

  std::vector<FlameNode> nodes_;                                // each with only its own count and time
  std::unordered_multimap<std::size_t, std::size_t> children_;  // by a hash of the parent and the name
};

}  // namespace pintrace::report
