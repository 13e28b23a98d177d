#include "formats/recording/encoding/field_reader.hpp"

#include "formats/recording/encoding/chunk_decoder.hpp"

namespace pintrace::recording {

protozero::pbf_reader& FieldReader::expect(protozero::pbf_reader& from, protozero::pbf_wire_type type) {
  if (from.wire_type() != type) throw Damage();
  return from;
}

std::string_view FieldReader::bytes_in(protozero::pbf_reader& from) {
  const protozero::data_view view = expect(from, protozero::pbf_wire_type::length_delimited).get_view();
  return {view.data(), view.size()};
}

void FieldReader::add_weight(std::size_t weight) {
  weight_ += weight;
  if (weight_ > kHeaviestDump) throw Damage();
}

void FieldReader::add_stack(std::string_view bytes) {
  if (bytes.size() > 2 * kLargestStack) throw Damage();
  stacks_.push_back(std::make_shared<const Stack>(parse_stack(std::string(bytes))));
  add_weight(weight_of(*stacks_.back(), bytes.size()));
}

void FieldReader::add_place(std::string_view bytes) {
  add_weight(sizeof(Place));
  Place place;
  decode(bytes, place);
  places_.push_back(std::make_shared<const Place>(std::move(place)));
}

void FieldReader::get_special(protozero::pbf_reader& from, std::string& text) {
  text = bytes_in(from);
  add_weight(text.size());
}

void FieldReader::get_special(protozero::pbf_reader& from, SharedStack& stack) {
  std::uint32_t number = 0;
  get(from, number);
  stack = number < stacks_.size() ? stacks_[number] : throw Damage();
}

void FieldReader::get_special(protozero::pbf_reader& from, SharedPlace& place) {
  std::uint32_t number = 0;
  get(from, number);
  place = number < places_.size() ? places_[number] : throw Damage();
}

void FieldReader::get_special(protozero::pbf_reader& from, Frame& frame) {
  std::string bytes;
  get_special(from, bytes);
  Stack stack = bytes.size() <= 2 * kLargestStack ? parse_stack(bytes) : throw Damage();
  frame = stack.frames.empty() ? Frame() : std::move(stack.frames.front());
}

void FieldReader::get_special(protozero::pbf_reader& from, Event& event) {
  std::vector<Event> events;
  get_special(from, events);
  event = events.size() == 1 ? std::move(events.front()) : throw Damage();
}

void FieldReader::get_special(protozero::pbf_reader& from, std::vector<Event>& events) {
  const std::string_view bytes = bytes_in(from);
  schema::Block block;
  if (bytes.size() > kLargestEvents || !block.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    throw Damage();
  ChunkDecoder decoder;
  decoder.decode(block, [&](const Event& event, std::size_t /*with_its_stacks*/) {
    add_weight(weight_of(event, 0) + event.reason.size());
    events.push_back(event);
  });
  add_weight(decoder.weight());
}

}  // namespace pintrace::recording
