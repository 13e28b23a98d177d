#pragma once

#include <map>
#include <unordered_map>

#include "formats/recording/encoding/messages.hpp"
#include "formats/recording/encoding/rows.hpp"

namespace pintrace::recording {

// Turns the events of one chunk into its blocks.
class ChunkEncoder {
 public:
  // Fills in the counts of `start` from `progress`.
  ChunkEncoder(schema::ChunkStart start, const Progress& progress);

  void add(const Event& event);
  // The block that is being filled.
  schema::Block& block() { return block_; }
  // Serializes that block, and begins the next.
  std::string take_block(const Progress& progress);

  // At least the size of the block's events, stacks and shapes.
  [[nodiscard]] std::size_t block_size() const { return block_size_; }
  [[nodiscard]] std::size_t stack_weight() const { return stack_weight_; }
  [[nodiscard]] std::size_t weight() const { return stack_weight_ + shape_weight_; }

 private:
  struct KnownShape {
    std::uint32_t index = 0;
    std::vector<std::uint64_t> row;  // of its latest event
  };

  std::uint32_t index_of(const std::shared_ptr<const Stack>& stack);
  KnownShape& shape_of(const Event& event);

  schema::Block block_;
  std::size_t block_size_ = 0;
  std::size_t stack_weight_ = 0;
  std::size_t shape_weight_ = 0;
  Progress written_;
  std::optional<std::string> settings_;
  Previous previous_;
  // Weak, so that the names of unloaded code are not kept alive from here.
  std::map<std::weak_ptr<const Stack>, std::uint32_t, std::owner_less<>> stacks_by_owner_;
  std::unordered_map<std::string, std::uint32_t> stacks_;
  std::unordered_map<std::string, KnownShape> shapes_;
  schema::Shape shape_;  // this and the next are members only to reuse their allocations
  std::string shape_bytes_;
};

}  // namespace pintrace::recording
