#include "formats/recording/encoding/field_writer.hpp"

namespace pintrace::recording {

void FieldWriter::put_special(protozero::pbf_writer& to, std::uint32_t number, const std::string& text) {
  weight_ += text.size();
  to.add_bytes(number, text);
}

void FieldWriter::put_special(protozero::pbf_writer& to, std::uint32_t number, const SharedStack& stack) {
  if (!by_address_.contains(stack.get())) {
    const auto [known, is_new] = stacks_.try_emplace(serialize_stack(*stack), stacks_.size());
    if (is_new) protozero::pbf_writer(stack_table_).add_message(kStoredStacks, known->first);
    if (is_new) weight_ += weight_of(*stack, known->first.size());
    by_address_.emplace(stack.get(), known->second);
  }
  to.add_uint32(number, by_address_.at(stack.get()));
}

void FieldWriter::put_special(protozero::pbf_writer& to, std::uint32_t number, const SharedPlace& place) {
  if (!by_address_.contains(place.get())) {
    const auto [known, is_new] = places_.try_emplace(encode(*place), places_.size());
    if (is_new) protozero::pbf_writer(place_table_).add_message(kStoredPlaces, known->first);
    if (is_new) weight_ += sizeof(Place);
    by_address_.emplace(place.get(), known->second);
  }
  to.add_uint32(number, by_address_.at(place.get()));
}

void FieldWriter::put_special(protozero::pbf_writer& to, std::uint32_t number, const Frame& frame) {
  put_special(to, number, serialize_stack({{frame}}));
}

void FieldWriter::put_special(protozero::pbf_writer& to, std::uint32_t number, const Event& event) {
  put_special(to, number, std::vector{event});
}

void FieldWriter::put_special(protozero::pbf_writer& to, std::uint32_t number,
                              const std::vector<Event>& events) {
  ChunkEncoder encoder({}, {});
  for (const Event& event : events) {
    encoder.add(event);
    weight_ += weight_of(event, 0) + event.reason.size();
  }
  weight_ += encoder.weight();
  const std::string block = encoder.take_block({});
  has_long_list_ |= block.size() > kLargestEvents;
  to.add_message(number, block);
}

}  // namespace pintrace::recording
