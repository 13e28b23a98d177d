#include "formats/exports/jfr_writer.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;
using jfr::Chunk;
using jfr::Fields;
using jfr::Key;
using jfr::Type;

constexpr Key kNull = 0;
constexpr int kNoModifiers = 0;
constexpr std::uint32_t kUnknown = ~0U;  // -1, as an int

Key symbol(Chunk& chunk, std::string_view text) {
  return chunk.constant(Type::symbol, Fields().string(printable(text)));
}

// `id` is 0 for a carrier, and `tid` for a green thread.
Key thread(Chunk& chunk, std::string_view name, std::uint64_t id, std::uint32_t tid) {
  const std::string text = printable(name);
  return chunk.constant(Type::thread,
                        Fields().string(text).number(tid).string(text).number(id).number(tid == 0));
}

Key green_thread(Chunk& chunk, const std::optional<ThreadName>& green) {
  return green ? thread(chunk, green->name, green->id, 0) : kNull;
}

// `jfr view` blames the innermost frame whose class is not the bootstrap loader's.
Key java_class(Chunk& chunk, std::string name, FrameOrigin origin) {
  // `jfr print` would read the rest as the type of an array, and fail.
  if (name.starts_with('[')) name.replace(0, 1, "\\x5b");
  std::ranges::replace(name, '.', '/');
  const Key loader_name = symbol(chunk, origin == FrameOrigin::own ? "app" : "bootstrap");
  const Key loader = chunk.constant(Type::class_loader, Fields().number(kNull).number(loader_name));
  return chunk.constant(Type::java_class,
                        Fields().number(loader).number(symbol(chunk, name)).number(kNoModifiers));
}

// A native function reads as a method of its module.
void add_frame(Chunk& chunk, const Frame& frame, Fields& frames) {
  const std::size_t dot = frame.language == Language::java ? frame.function.rfind('.') : std::string::npos;
  const bool java = dot != std::string::npos;
  const std::string class_name = java ? frame.function.substr(0, dot) : frame.module;
  const bool hidden = java && frame.origin == FrameOrigin::runtime && frame.file.empty();
  const Key method = chunk.constant(
      Type::method, Fields()
                        .number(java_class(chunk, class_name.empty() ? "unknown" : class_name, frame.origin))
                        .number(symbol(chunk, java ? frame.function.substr(dot + 1) : frame.function))
                        .number(symbol(chunk, "()V"))
                        .number(kNoModifiers)
                        .number(hidden));
  frames.number(method)
      .number(frame.line > 0 ? static_cast<std::uint32_t>(frame.line) : kUnknown)
      .number(kUnknown);
  frames.number(chunk.constant(Type::frame_type, Fields().string(java ? "Java" : "Native")));
}

std::string stack_key(Chunk& chunk, const Stack& stack) {
  Fields trace;
  trace.number(stack.truncated).number(stack.frames.size());
  for (const Frame& frame : stack.frames) add_frame(chunk, frame, trace);
  return Fields().number(chunk.constant(Type::stack_trace, trace)).bytes();
}

// A blocked carrier and a long turn are pins that the JDK did not notice, and belong in the same views. A
// busy one is not.
Type type_of(const Event& event) {
  constexpr std::array<Type, kEventTypeNames.size()> kTypes{
      Type::pinned, Type::pinned, Type::busy, Type::monitor_enter, Type::monitor_wait, Type::pinned};
  return event.sample ? Type::sample : kTypes.at(static_cast<std::size_t>(event.type));
}

void add_hold(Chunk& chunk, const Event& event, Fields& fields) {
  if (event.type != EventType::busy) fields.string(name_of(event.operation)).string(printable(event.reason));
  fields.number(thread(chunk, event.os_thread.name, 0, event.os_thread.tid));
}

void add_monitor(Chunk& chunk, const Event& event, Fields& fields) {
  fields.number(event.monitor ? java_class(chunk, event.monitor->class_name, FrameOrigin::own) : kNull);
  if (event.type == EventType::monitor_enter) {
    fields.number(green_thread(chunk, event.previous_owner));
  } else {
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(event.timeout.value_or(0ns));
    fields.number(green_thread(chunk, event.notifier))
        .number(timeout.count())
        .number(event.timed_out == true);
  }
  fields.number(event.monitor ? event.monitor->address : 0);
}

}  // namespace

void JfrWriter::write(const Event& event) {
  if (event.provisional) return;
  const Nanos start = event.time.time_since_epoch();
  Fields fields;
  fields.type(type_of(event)).number(start.count()).number(event.duration.count());
  fields.number(
      thread(chunk_, event.thread.name, event.thread.id, event.on_carrier ? 0 : event.os_thread.tid));
  fields.raw(stack_keys_.get(event.stack, [&](const Stack& stack) { return stack_key(chunk_, stack); }));
  if (event.sample) {
    fields.string(printable(event.reason)).number(event.sample->weight.count());
  } else if (holds_carrier(event.type)) {
    add_hold(chunk_, event, fields);
  } else {
    add_monitor(chunk_, event, fields);
  }
  chunk_.add_event(fields.number(event.pid).number(event.ongoing), start, start + event.duration);
  if (chunk_.size() >= kChunkBytes) end_chunk();
}

void JfrWriter::update(const Status& status) {
  if (status.so_far.elapsed < next_chunk_at_) return;
  next_chunk_at_ = status.so_far.elapsed + kLiveChunkTime;
  if (chunk_.size() > 0) end_chunk();
}

void JfrWriter::finish(const Summary& /*summary*/) {
  if (chunk_.size() > 0 || !written_) end_chunk();
}

void JfrWriter::end_chunk() {
  chunk_.write(output_);
  chunk_ = {};
  stack_keys_ = {};
  written_ = true;
}

}  // namespace pintrace
