#include "formats/exports/pprof_profile.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <limits>
#include <memory>
#include <protozero/pbf_builder.hpp>

#include "base/capped_sum.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/exports/extra_frames.hpp"

namespace pintrace {
namespace {

using protozero::pbf_builder;
using Tag = protozero::pbf_tag_type;

// The numbers of the fields that we write, in each message of pprof's profile.proto.
enum class Profile : Tag {
  sample_type = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  function = 5,
  string_table = 6,
  time_nanos = 9,
  duration_nanos = 10,
  comment = 13
};
enum class ValueType : Tag { type = 1, unit = 2 };
enum class SampleField : Tag { location_id = 1, value = 2, label = 3 };
enum class Label : Tag { key = 1, str = 2 };
enum class Mapping : Tag { id = 1, filename = 5, has_functions = 7, has_filenames = 8, has_line_numbers = 9 };
enum class Location : Tag { id = 1, mapping_id = 2, line = 4 };
enum class Line : Tag { function_id = 1, line = 2 };
enum class Function : Tag { id = 1, name = 2, filename = 4 };

constexpr std::uint64_t kOnlyMapping = 1;
// The id of a name or a location that did not fit into the tables. Samples that would use it are not kept.
constexpr std::uint64_t kNoId = std::numeric_limits<std::uint64_t>::max();
constexpr std::size_t kBytesPerEntry = 96;

template <class Message>
std::string numbers(std::initializer_list<std::pair<Message, std::uint64_t>> fields) {
  std::string bytes;
  pbf_builder<Message> message(bytes);
  for (const auto& [field, value] : fields) message.add_uint64(field, value);
  return bytes;
}

// Protobuf merges concatenated messages, so a field can be appended to one that is already encoded.
template <class Message>
void append(std::string& message, Message field, const std::string& bytes) {
  pbf_builder<Message>(message).add_bytes(field, bytes);
}

}  // namespace

// Numbers keys from 0, and calls `define` for each new one.
template <class Define>
PprofProfile::Id PprofProfile::intern(Ids& ids, std::string key, Define define) {
  if (const auto known = ids.find(key); known != ids.end()) return known->second;
  if (full_) return kNoId;
  bytes_ += 2 * key.size() + kBytesPerEntry;
  const auto added = ids.emplace(std::move(key), ids.size()).first;
  define(added->first, added->second);
  return added->second;
}

PprofProfile::PprofProfile(std::size_t most_bytes) : most_bytes_(most_bytes) {
  text("");
  // Readers show the last one by default.
  for (const auto& [type, unit] : {std::pair("events", "count"), std::pair("time", "nanoseconds")}) {
    append(tables_, Profile::sample_type,
           numbers<ValueType>({{ValueType::type, text(type)}, {ValueType::unit, text(unit)}}));
  }
  // This tells readers not to look for programs in order to name the frames.
  append(tables_, Profile::mapping,
         numbers<Mapping>({{Mapping::id, kOnlyMapping},
                           {Mapping::filename, text("[pintrace]")},
                           {Mapping::has_functions, 1},
                           {Mapping::has_filenames, 1},
                           {Mapping::has_line_numbers, 1}}));
  further_stacks_ = numbers<SampleField>({{SampleField::location_id, location("[further stacks]")}});
}

PprofProfile::Id PprofProfile::text(std::string_view content) {
  return intern(texts_, std::string(content), [&](const std::string& added, Id /*index*/) {
    append(tables_, Profile::string_table, printable(added));
  });
}

PprofProfile::Id PprofProfile::location(std::string_view function, std::string_view file, int line) {
  // Their ids start at 1.
  const Id function_index = intern(
      functions_, numbers<Function>({{Function::name, text(function)}, {Function::filename, text(file)}}),
      [&](const std::string& fields, Id index) {
        append(tables_, Profile::function, numbers<Function>({{Function::id, index + 1}}) + fields);
      });
  const Id location_index = intern(
      locations_, numbers<Line>({{Line::function_id, function_index + 1}, {Line::line, std::max(line, 0)}}),
      [&](const std::string& fields, Id index) {
        std::string added =
            numbers<Location>({{Location::id, index + 1}, {Location::mapping_id, kOnlyMapping}});
        append(added, Location::line, fields);
        append(tables_, Profile::location, added);
      });
  return location_index + 1;
}

std::string PprofProfile::locations(const Stack& stack) {
  std::string packed;
  for (const Frame& frame : stack.frames) {
    protozero::add_varint_to_buffer(
        &packed, location(frame.function, frame.file.empty() ? frame.module : frame.file, frame.line));
  }
  if (stack.truncated) protozero::add_varint_to_buffer(&packed, location(kCutFrame));
  return packed;
}

std::string PprofProfile::sample(const Event& event) {
  std::string packed;
  protozero::add_varint_to_buffer(&packed, location(reason_frame(event)));
  packed += stacks_.get(event.stack, [&](const Stack& stack) { return locations(stack); });
  std::string bytes;
  append(bytes, SampleField::location_id, packed);
  const auto label = [&](std::string_view key, std::string_view value) {
    append(bytes, SampleField::label, numbers<Label>({{Label::key, text(key)}, {Label::str, text(value)}}));
  };
  label("type", type_name_of(event));
  label("operation", name_of(event.operation));
  label("process", event.process_name);
  label("pid", std::to_string(event.pid));
  return bytes;
}

void PprofProfile::add(const Event& event, Nanos time) {
  full_ = bytes_ > most_bytes_;
  const std::string key = sample(event);
  const auto [found, is_new] = samples_.try_emplace(full_ && !samples_.contains(key) ? further_stacks_ : key);
  if (is_new) bytes_ += key.size() + kBytesPerEntry;
  found->second.count += event.sample ? 0 : 1;
  add_capped(found->second.time, time);
}

std::string PprofProfile::encode(std::chrono::system_clock::time_point start, Nanos length,
                                 std::string_view comment) const {
  std::string bytes = tables_;
  pbf_builder<Profile> profile(bytes);
  for (const auto& [stack_and_labels, total] : samples_) {
    std::string fields = stack_and_labels;
    const std::array values{total.count, total.time.count()};
    pbf_builder<SampleField>(fields).add_packed_int64(SampleField::value, values.begin(), values.end());
    profile.add_message(Profile::sample, fields);
  }
  profile.add_int64(Profile::time_nanos, Nanos(start.time_since_epoch()).count());
  profile.add_int64(Profile::duration_nanos, length.count());
  profile.add_string(Profile::string_table, printable(comment));
  profile.add_uint64(Profile::comment, texts_.size());
  return bytes;
}

std::string gzip(std::string_view bytes) {
  constexpr int kWithGzipHeader = 16;
  z_stream stream{};
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owner(&stream, deflateEnd);
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kWithGzipHeader, MAX_MEM_LEVEL,
               Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) throw system_error("compress the profile", ENOMEM);
  packed.resize(stream.total_out);
  return packed;
}

}  // namespace pintrace
