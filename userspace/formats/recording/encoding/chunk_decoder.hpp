#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "formats/recording/encoding/messages.hpp"
#include "formats/recording/encoding/rows.hpp"

namespace pintrace::recording {

// Turns blocks back into events. It throws Damage for one that makes no sense.
class ChunkDecoder {
 public:
  // Gets an event that is good for the call, and the weight of a copy that would outlive its chunk.
  using Deliver = std::function<void(const Event&, std::size_t weight)>;

  void start_chunk();
  void decode(const schema::Block& block, const Deliver& deliver);
  // Of the chunk's stacks and shapes.
  [[nodiscard]] std::size_t weight() const { return weight_; }

 private:
  struct KnownStack {
    std::shared_ptr<const Stack> stack;
    std::size_t weight = 0;
  };
  // Each event of a shape is made by changing the numbers of the one before.
  struct KnownShape {
    Event event;
    std::vector<std::uint64_t> row;
    std::size_t weight = 0;
  };

  void add_weight(std::size_t weight);
  void add_stack(const std::string& bytes);
  void add_shape(const std::string& bytes);

  std::vector<KnownStack> stacks_;
  std::deque<KnownShape> shapes_;
  std::size_t weight_ = 0;
  Previous previous_;
  // Outlasts a chunk, so that equal stacks stay one object.
  std::unordered_map<std::string, KnownStack> pool_;
  std::size_t pool_weight_ = 0;
};

}  // namespace pintrace::recording
