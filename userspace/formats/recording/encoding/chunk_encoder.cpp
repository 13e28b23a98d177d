#include "formats/recording/encoding/chunk_encoder.hpp"

#include <charconv>

#include "formats/recording/encoding/limits.hpp"

namespace pintrace::recording {
namespace {

constexpr std::size_t kMostStackOwners = 16'384;
constexpr std::size_t kLongestNumber = 10;

class RowWriter {
 public:
  RowWriter(schema::Block& block, std::vector<std::uint64_t>& row) : block_(block), row_(row) {}

  template <class Field>
  void number(Column column, const Field& field, std::uint64_t base) {
    if (next_ == row_.size()) row_.push_back(0);
    const std::uint64_t value = bits_of(field) - base;
    const auto change = static_cast<std::int64_t>(value - std::exchange(row_[next_++], value));
    (column == Column::regular ? block_.mutable_regular() : block_.mutable_noisy())->Add(change);
  }

  void name(Column column, std::string_view text) {
    text = number_in(text);
    std::uint64_t value = 0;
    std::from_chars(text.begin(), text.end(), value);
    number(column, text.empty() ? 0 : value + 1, 0);
  }

 private:
  schema::Block& block_;
  std::vector<std::uint64_t>& row_;
  std::size_t next_ = 0;
};

}  // namespace

ChunkEncoder::ChunkEncoder(schema::ChunkStart start, const Progress& progress) : written_(progress) {
  write_difference({}, progress, *start.mutable_counts());
  *block_.mutable_start() = std::move(start);
}

std::uint32_t ChunkEncoder::index_of(const std::shared_ptr<const Stack>& stack) {
  if (const auto known = stacks_by_owner_.find(stack); known != stacks_by_owner_.end()) return known->second;
  const auto [entry, is_new] = stacks_.emplace(serialize_stack(*stack), stacks_.size());
  if (is_new) {
    block_.add_stacks(entry->first);
    block_size_ += entry->first.size() + kLongestNumber;
    stack_weight_ += weight_of(*stack, entry->first.size());
  }
  if (stacks_by_owner_.size() == kMostStackOwners) stacks_by_owner_.clear();
  stacks_by_owner_.emplace(stack, entry->second);
  return entry->second;
}

ChunkEncoder::KnownShape& ChunkEncoder::shape_of(const Event& event) {
  shape_.Clear();
  write_shape(event, shape_);
  shape_.set_stack(index_of(event.stack));
  if (event.kernel_stack) shape_.set_kernel_stack(index_of(event.kernel_stack));
  shape_.SerializeToString(&shape_bytes_);
  const auto [entry, is_new] =
      shapes_.try_emplace(shape_bytes_, KnownShape{static_cast<std::uint32_t>(shapes_.size()), {}});
  if (is_new) {
    block_.add_shapes(shape_bytes_);
    block_size_ += shape_bytes_.size() + kLongestNumber;
    shape_weight_ += weight_of(event, shape_bytes_.size());
  }
  return entry->second;
}

void ChunkEncoder::add(const Event& event) {
  KnownShape& shape = shape_of(event);
  block_.add_events(shape.index);
  RowWriter row(block_, shape.row);
  visit_row(event, previous_, row);
  block_size_ += (shape.row.size() + 1) * kLongestNumber;
}

std::string ChunkEncoder::take_block(const Progress& progress) {
  write_settings(progress.summary, *block_.mutable_settings());
  const std::string settings = block_.settings().SerializeAsString();
  if (std::exchange(settings_, settings) == settings) block_.clear_settings();
  write_difference(std::exchange(written_, progress), progress, *block_.mutable_progress());
  std::string bytes = block_.SerializeAsString();
  block_.Clear();
  block_size_ = 0;
  return bytes;
}

}  // namespace pintrace::recording
