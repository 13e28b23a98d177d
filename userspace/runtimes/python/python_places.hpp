// What follows from a stack's code alone, and so is worked out once for all who stand there.
#pragma once

#include "runtimes/place_table.hpp"
#include "runtimes/python/bytecode/control_flow.hpp"
#include "runtimes/python/libraries.hpp"

namespace pintrace::python {

// A `call` is an index among the calls, the innermost first.
struct PlaceFacts {
  struct Match {
    const LibraryFunction* function = nullptr;
    std::size_t call = 0;
  };
  // A call that is in a `with` block, whose exit method is among its first `operands`.
  struct Block {
    std::size_t call = 0;
    std::uint32_t operands = 0;
  };

  // One wait is built on another, so of the libraries' frames at the top, the outermost that is a wait
  // counts.
  Match wait{};
  std::size_t calls_in_wait = 0;
  std::vector<Match> matches{};  // the innermost first; of waits, only those frames at the top
  std::vector<Block> blocks{};

  [[nodiscard]] WaitKind kind() const {
    return wait.function != nullptr ? wait.function->kind : WaitKind::unknown;
  }
  // The innermost, or null.
  [[nodiscard]] const Match* find(FunctionUse use) const {
    const auto found =
        std::ranges::find(matches, use, [](const Match& match) { return match.function->use; });
    return found != matches.end() ? &*found : nullptr;
  }
};

// Where one thread or task stands.
struct Standing {
  const Calls& calls;
  std::uint32_t place = 0;
  const PlaceFacts& facts;

  [[nodiscard]] const Call& call(std::size_t index) const { return calls.innermost_first.at(index); }
};

// For one snapshot.
class PythonPlaces {
 public:
  explicit PythonPlaces(Objects& objects) : objects_(objects) {}

  // Its place is 0 if its stack cannot be read.
  Standing standing_of(const Calls& calls);
  void give_to(Snapshot& snapshot) const { table_.give_to(snapshot); }

 private:
  struct Code {
    std::vector<Handler> handlers;
    std::optional<Read<ControlFlow>> flow{};  // once it has been asked for
  };

  std::uint32_t add(std::uint64_t hash, const Calls& calls);
  Code& code_at(Address address);
  const ControlFlow& flow_of(Address address);
  std::vector<PlaceFacts::Block> find_blocks(const Calls& calls);
  CallShape shape_of(const Call& call, std::optional<WaitKind> takes_from);

  Objects& objects_;
  FrameNamer namer_{objects_};
  PlaceTable<PlaceFacts> table_;
  std::unordered_map<Address, Code> codes_;
  std::map<std::pair<Address, std::optional<WaitKind>>, CallShape> shapes_;  // by position
  std::uint64_t effort_ = 0;  // bytes of code that were read or walked
};

}  // namespace pintrace::python
