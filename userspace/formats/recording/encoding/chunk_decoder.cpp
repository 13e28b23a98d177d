#include "formats/recording/encoding/chunk_decoder.hpp"

#include <fmt/format.h>

#include <span>

#include "formats/recording/encoding/limits.hpp"

namespace pintrace::recording {
namespace {

constexpr std::size_t kHeaviestPool = kHeaviestChunk / 2;

std::span<const std::int64_t> span_of(const google::protobuf::RepeatedField<std::int64_t>& column) {
  return {column.data(), static_cast<std::size_t>(column.size())};
}

class RowReader {
 public:
  explicit RowReader(const schema::Block& block)
      : regular_(span_of(block.regular())), noisy_(span_of(block.noisy())) {}

  void begin(std::vector<std::uint64_t>& row) {
    row_ = &row;
    next_ = 0;
  }

  template <class Field>
  void number(Column column, Field& field, std::uint64_t base) {
    set_bits(field, base + (slot() += take(column)));
  }

  void name(Column column, std::string& text) {
    std::uint64_t& value = slot();
    const std::uint64_t change = take(column);
    if (change == 0) return;
    const std::size_t digits = value != 0 ? fmt::format_int(value - 1).size() : 0;
    value += change;
    text.replace(end_of_number(text) - digits, digits, value != 0 ? fmt::format_int(value - 1).c_str() : "");
  }

  [[nodiscard]] bool is_used_up() const { return regular_.empty() && noisy_.empty(); }

 private:
  std::uint64_t& slot() {
    if (next_ == row_->size()) row_->resize(next_ + 1);
    return (*row_)[next_++];
  }

  std::uint64_t take(Column column) {
    auto& changes = column == Column::regular ? regular_ : noisy_;
    if (changes.empty()) throw Damage();
    return bits_of(std::exchange(changes, changes.subspan(1)).front());
  }

  std::span<const std::int64_t> regular_;
  std::span<const std::int64_t> noisy_;
  std::vector<std::uint64_t>* row_ = nullptr;
  std::size_t next_ = 0;
};

template <class Table>
auto& entry_of(Table& table, std::size_t index) {
  if (index >= table.size()) throw Damage();
  return table[index];
}

}  // namespace

void ChunkDecoder::start_chunk() {
  stacks_.clear();
  shapes_.clear();
  weight_ = 0;
  previous_ = {};
  if (pool_weight_ <= kHeaviestPool) return;
  pool_.clear();
  pool_weight_ = 0;
}

void ChunkDecoder::add_weight(std::size_t weight) {
  weight_ += weight;
  if (weight_ > kHeaviestChunk) throw Damage();
}

void ChunkDecoder::add_stack(const std::string& bytes) {
  auto found = pool_.find(bytes);
  if (found == pool_.end()) {
    const auto stack = std::make_shared<const Stack>(parse_stack(bytes));
    found = pool_.emplace(bytes, KnownStack{stack, weight_of(*stack, bytes.size())}).first;
    pool_weight_ += found->second.weight;
  }
  add_weight(found->second.weight);
  stacks_.push_back(found->second);
}

void ChunkDecoder::add_shape(const std::string& bytes) {
  schema::Shape message;
  if (!message.ParseFromString(bytes)) throw Damage();
  KnownShape shape{read_shape(message), {}, 0};
  shape.weight = weight_of(shape.event, bytes.size());
  add_weight(shape.weight);
  const auto use_stack = [&](std::uint32_t index) {
    const KnownStack& known = entry_of(stacks_, index);
    shape.weight += known.weight;
    return known.stack;
  };
  shape.event.stack = use_stack(message.stack());
  if (message.has_kernel_stack()) shape.event.kernel_stack = use_stack(message.kernel_stack());
  shapes_.push_back(std::move(shape));
}

void ChunkDecoder::decode(const schema::Block& block, const Deliver& deliver) {
  for (const std::string& bytes : block.stacks()) add_stack(bytes);
  for (const std::string& bytes : block.shapes()) add_shape(bytes);
  RowReader row(block);
  for (const std::uint32_t index : block.events()) {
    KnownShape& shape = entry_of(shapes_, index);
    row.begin(shape.row);
    visit_row(shape.event, previous_, row);
    deliver(shape.event, shape.weight);
  }
  if (!row.is_used_up()) throw Damage();
}

}  // namespace pintrace::recording
