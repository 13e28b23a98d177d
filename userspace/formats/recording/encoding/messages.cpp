#include "formats/recording/encoding/messages.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/top_of.hpp"
#include "formats/recording/encoding/limits.hpp"
#include "formats/recording/encoding/rows.hpp"

namespace pintrace::recording {
namespace {

// The model's enums are stored as numbers. A new value must go at the end, and into the schema too.
static_assert(kEventTypeNames.size() == schema::EventType_ARRAYSIZE);
static_assert(kOperationNames.size() == schema::Operation_ARRAYSIZE);
static_assert(kCauseNames.size() == schema::Cause_ARRAYSIZE);
static_assert(kRuntimeNames.size() == schema::Runtime_ARRAYSIZE);
static_assert(kObjectKindNames.size() == schema::AwaitedObject::Kind_ARRAYSIZE);
static_assert(static_cast<int>(PinKind::suspended) == schema::PinningFrame::Kind_MAX);

static_assert(kSchedulerNames.size() == schema::Scheduler_ARRAYSIZE);

template <class Enum>
Enum checked(int value, int count) {
  if (value < 0 || value >= count) throw Damage();
  return static_cast<Enum>(value);
}

template <class Value>
std::optional<Value> value_if(bool present, Value value = {}) {
  return present ? std::optional(std::move(value)) : std::nullopt;
}

std::optional<ThreadName> thread_if(bool present, const std::string& stem) {
  return value_if(present, ThreadName{0, stem});
}

void write_lock(const LockName& lock, schema::Lock& message) {
  message.set_class_name(lock.class_name);
  if (lock.owner) *message.mutable_owner() = stem_of(lock.owner->name);
}

LockName read_lock(const schema::Lock& message) {
  return {message.class_name(), 0, thread_if(message.has_owner(), message.owner())};
}

void write_explanation(const Event& event, schema::Shape& shape) {
  shape.set_operation(static_cast<schema::Operation>(event.operation));
  for (const Cause cause : event.causes) shape.add_causes(static_cast<schema::Cause>(cause));
  shape.set_reason(event.reason);

  shape.set_system_call(event.system_call);
  shape.set_initializing(event.initializing);
  shape.set_awaited_class(event.awaited_class);
  if (event.initializer) *shape.mutable_initializer() = stem_of(event.initializer->name);
  if (event.monitor) write_lock(*event.monitor, *shape.mutable_monitor());
  if (event.lock) write_lock(*event.lock, *shape.mutable_lock());
  if (event.previous_owner) *shape.mutable_previous_owner() = stem_of(event.previous_owner->name);
  if (event.notifier) *shape.mutable_notifier() = stem_of(event.notifier->name);
  if (event.timed_out) shape.set_timed_out(*event.timed_out);
  if (event.waits_on) {
    schema::AwaitedObject& object = *shape.mutable_waits_on();
    object.set_kind(static_cast<schema::AwaitedObject::Kind>(event.waits_on->kind));
    *object.mutable_name() = stem_of(event.waits_on->name);
    object.set_with_fd(event.waits_on->fd.has_value());
  }
  if (event.waker) {
    schema::Waker& waker = *shape.mutable_waker();
    *waker.mutable_os_thread() = stem_of(event.waker->os_thread.name);
    if (event.waker->thread) *waker.mutable_thread() = stem_of(event.waker->thread->name);
  }
  if (event.spare_carrier) shape.set_spare_carrier(*event.spare_carrier);
  for (const HeldMonitor& held : event.held_monitors) {
    schema::HeldMonitor& message = *shape.add_held_monitors();
    message.set_class_name(held.class_name);
    message.set_depth(held.depth);
    message.set_awaited(held.awaited);
    message.set_taken_at(held.taken_at);
  }
  for (const PinningFrame& frame : event.pinning_frames) {
    schema::PinningFrame& message = *shape.add_pinning_frames();
    message.set_kind(static_cast<schema::PinningFrame::Kind>(frame.kind));
    message.set_depth(frame.depth);
    message.set_taken_at(frame.taken_at);
  }
  shape.set_held_monitors_truncated(event.held_monitors_truncated);
}

void read_explanation(const schema::Shape& shape, Event& event) {
  event.operation = checked<Operation>(shape.operation(), schema::Operation_ARRAYSIZE);
  for (const int cause : shape.causes())
    event.causes.push_back(checked<Cause>(cause, schema::Cause_ARRAYSIZE));
  event.reason = shape.reason();

  event.system_call = shape.system_call();
  event.initializing = shape.initializing();
  event.awaited_class = shape.awaited_class();
  event.initializer = thread_if(shape.has_initializer(), shape.initializer());
  if (shape.has_monitor()) event.monitor = read_lock(shape.monitor());
  if (shape.has_lock()) event.lock = read_lock(shape.lock());
  event.previous_owner = thread_if(shape.has_previous_owner(), shape.previous_owner());
  event.notifier = thread_if(shape.has_notifier(), shape.notifier());
  event.timed_out = value_if(shape.has_timed_out(), shape.timed_out());
  if (shape.has_waits_on()) {
    const schema::AwaitedObject& object = shape.waits_on();
    event.waits_on = {checked<ObjectKind>(object.kind(), schema::AwaitedObject::Kind_ARRAYSIZE),
                      object.name(), value_if<int>(object.with_fd())};
  }
  if (shape.has_waker()) {
    const schema::Waker& waker = shape.waker();
    event.waker.emplace().os_thread.name = waker.os_thread();
    event.waker->thread = thread_if(waker.has_thread(), waker.thread());
  }
  event.spare_carrier = value_if(shape.has_spare_carrier(), shape.spare_carrier());
  for (const schema::HeldMonitor& held : shape.held_monitors())
    event.held_monitors.push_back({held.class_name(), 0, held.depth(), held.awaited(), held.taken_at()});
  for (const schema::PinningFrame& frame : shape.pinning_frames()) {
    event.pinning_frames.push_back({checked<PinKind>(frame.kind(), schema::PinningFrame::Kind_ARRAYSIZE),
                                    frame.depth(), frame.taken_at()});
  }
  event.held_monitors_truncated = shape.held_monitors_truncated();
}

// In the order of the model's.
constexpr std::array kOrigins{schema::Frame::OWN, schema::Frame::LIBRARY, schema::Frame::RUNTIME};
constexpr std::array kLanguages{schema::Frame::NATIVE, schema::Frame::JAVA, schema::Frame::PYTHON};

Frame read_frame(const schema::Frame& message) {
  const auto stored_as = [](const auto& stored, auto value) {
    const auto found = std::ranges::find(stored, value);
    return found != stored.end() ? found - stored.begin() : throw Damage();
  };
  return {message.function(),
          message.file(),
          message.line(),
          message.module(),
          message.address(),
          static_cast<FrameOrigin>(stored_as(kOrigins, message.origin())),
          static_cast<Language>(stored_as(kLanguages, message.language()))};
}

std::string cut_build_text(std::string_view text) { return std::string(cut_text(text, kLongestBuildText)); }

}  // namespace

void write_build(const RuntimeBuild& build, schema::Build& message) {
  message.set_version(cut_build_text(build.version));
  message.set_collector(cut_build_text(build.collector));
  for (const std::string& agent : top_of(build.agents, kMostAgents))
    message.add_agents(cut_build_text(agent));
}

RuntimeBuild read_build(const schema::Build& message) {
  RuntimeBuild build{cut_build_text(message.version()), cut_build_text(message.collector()), {}};
  for (const std::string& agent : message.agents()) {
    if (build.agents.size() == kMostAgents) break;
    build.agents.push_back(cut_build_text(agent));
  }
  return build;
}

std::string serialize_stack(const Stack& stack) {
  constexpr std::size_t kTagAndLength = 4;
  schema::Stack message;
  message.set_truncated(stack.truncated);
  for (const BuildId& id : stack.build_ids) {
    schema::BuildId& added = *message.add_build_ids();
    added.set_module(id.module);
    added.set_id(id.bytes.substr(0, kLongestBuildText));
  }
  std::size_t size = 0;
  for (const Frame& frame : stack.frames) {
    schema::Frame& added = *message.add_frames();
    added.set_function(frame.function);
    added.set_file(frame.file);
    added.set_line(frame.line);
    added.set_module(frame.module);
    added.set_address(frame.address);
    added.set_origin(kOrigins.at(static_cast<std::size_t>(frame.origin)));
    added.set_language(kLanguages.at(static_cast<std::size_t>(frame.language)));
    size += added.ByteSizeLong() + kTagAndLength;
    if (size <= kLargestStack) continue;
    message.mutable_frames()->RemoveLast();
    message.set_truncated(true);
    break;
  }
  return message.SerializeAsString();
}

Stack parse_stack(const std::string& bytes) {
  schema::Stack message;
  if (!message.ParseFromString(bytes)) throw Damage();
  Stack stack{.frames = {}, .truncated = message.truncated()};
  stack.frames.reserve(static_cast<std::size_t>(message.frames_size()));
  for (const schema::Frame& frame : message.frames()) stack.frames.push_back(read_frame(frame));
  for (const schema::BuildId& id : message.build_ids()) stack.build_ids.push_back({id.module(), id.id()});
  return stack;
}

void write_shape(const Event& event, schema::Shape& shape) {
  shape.set_type(static_cast<schema::EventType>(event.type));
  shape.set_duration_is_lower_bound(event.duration_is_lower_bound);
  shape.set_ongoing(event.ongoing);
  shape.set_provisional(event.provisional);
  shape.set_with_split(event.split.has_value());
  shape.set_with_kernel_time(event.kernel_time.has_value());
  shape.set_with_pressure(event.pressure.has_value());
  shape.set_with_runnable(event.pressure && event.pressure->runnable);
  shape.set_with_timeout(event.timeout.has_value());
  shape.set_with_sample(event.sample.has_value());
  shape.set_starving(event.sample && event.sample->starving);
  shape.set_with_sleeps(event.sleeps.has_value());
  shape.set_release(event.release);
  shape.set_pid(event.pid);
  if (event.namespace_pid) shape.set_namespace_pid(*event.namespace_pid);
  shape.set_process_name(event.process_name);
  shape.set_runtime(static_cast<schema::Runtime>(event.runtime));
  *shape.mutable_thread() = stem_of(event.thread.name);
  *shape.mutable_os_thread() = stem_of(event.os_thread.name);
  shape.set_on_carrier(event.on_carrier);
  shape.set_scheduler(static_cast<schema::Scheduler>(event.scheduler));
  write_explanation(event, shape);
}

Event read_shape(const schema::Shape& shape) {
  Event event;
  event.type = checked<EventType>(shape.type(), schema::EventType_ARRAYSIZE);
  event.duration_is_lower_bound = shape.duration_is_lower_bound();
  event.ongoing = shape.ongoing();
  event.provisional = shape.provisional();
  event.split = value_if<TimeSplit>(shape.with_split());
  event.kernel_time = value_if<KernelTime>(shape.with_kernel_time());
  event.pressure =
      value_if(shape.with_pressure(), Pressure{.runnable = value_if<std::uint64_t>(shape.with_runnable())});
  event.timeout = value_if<Nanos>(shape.with_timeout());
  event.sample = value_if(shape.with_sample(), Sample{.starving = shape.starving()});
  if (event.sample && event.provisional) throw Damage();
  event.sleeps = value_if<std::uint64_t>(shape.with_sleeps());
  event.release = shape.release();
  event.pid = shape.pid();
  event.namespace_pid = value_if(shape.has_namespace_pid(), shape.namespace_pid());
  event.process_name = shape.process_name();
  event.runtime = checked<RuntimeKind>(shape.runtime(), schema::Runtime_ARRAYSIZE);
  event.thread.name = shape.thread();
  event.os_thread.name = shape.os_thread();
  event.on_carrier = shape.on_carrier();
  event.scheduler = checked<SchedulerKind>(shape.scheduler(), schema::Scheduler_ARRAYSIZE);
  read_explanation(shape, event);
  return event;
}

void write_settings(const Summary& summary, schema::Settings& settings) {
  settings.set_target(summary.target);
  for (const EventType type : summary.watched) settings.add_watched(static_cast<schema::EventType>(type));
  settings.set_threshold(summary.threshold.count());
  settings.set_busy_threshold(summary.busy_threshold.count());
  settings.set_sums_short_waits(summary.below_threshold_time.has_value());
  if (summary.carriers) settings.set_carriers(*summary.carriers);
  for (const RuntimeBuild& build : summary.builds) write_build(build, *settings.add_builds());
}

void read_settings(const schema::Settings& settings, Summary& summary) {
  summary.target = settings.target();
  summary.watched.clear();
  for (const int type : settings.watched())
    summary.watched.push_back(checked<EventType>(type, schema::EventType_ARRAYSIZE));
  set_bits(summary.threshold, bits_of(settings.threshold()));
  set_bits(summary.busy_threshold, bits_of(settings.busy_threshold()));
  summary.carriers = value_if(settings.has_carriers(), settings.carriers());
  summary.below_threshold_time =
      value_if(settings.sums_short_waits(), summary.below_threshold_time.value_or(Nanos()));
  summary.builds.clear();
  for (const schema::Build& build : settings.builds()) {
    if (summary.builds.size() == Summary::kMostBuilds) break;
    summary.builds.push_back(read_build(build));
  }
}

void write_difference(const Progress& from, const Progress& to, schema::Counts& counts) {
  const auto change = [&](auto Summary::* field) {
    return static_cast<std::int64_t>(bits_of(to.summary.*field) - bits_of(from.summary.*field));
  };
  counts.set_events(change(&Summary::events));
  counts.set_below_threshold(change(&Summary::below_threshold));
  counts.set_lost(change(&Summary::lost));
  counts.set_processes(change(&Summary::processes));
  counts.set_skipped(change(&Summary::skipped));
  counts.set_missed(change(&Summary::missed));
  counts.set_classes_unloaded(change(&Summary::classes_unloaded));
  counts.set_below_threshold_bound(change(&Summary::below_threshold_bound));
  counts.set_saturated(change(&Summary::saturated));
  counts.set_elapsed(change(&Summary::elapsed));
  counts.set_below_threshold_time(
      static_cast<std::int64_t>(bits_of(to.summary.below_threshold_time.value_or(Nanos())) -
                                bits_of(from.summary.below_threshold_time.value_or(Nanos()))));
  counts.set_origin((to.origin - from.origin).count());
}

void add_difference(const schema::Counts& counts, Progress& progress) {
  const auto add = [](auto& field, std::int64_t change) {
    set_bits(field, bits_of(field) + bits_of(change));
  };
  Summary& summary = progress.summary;
  add(summary.events, counts.events());
  add(summary.below_threshold, counts.below_threshold());
  add(summary.lost, counts.lost());
  add(summary.processes, counts.processes());
  add(summary.skipped, counts.skipped());
  add(summary.missed, counts.missed());
  add(summary.classes_unloaded, counts.classes_unloaded());
  add(summary.below_threshold_bound, counts.below_threshold_bound());
  add(summary.saturated, counts.saturated());
  add(summary.elapsed, counts.elapsed());
  if (counts.below_threshold_time() != 0)
    add(summary.below_threshold_time.emplace(summary.below_threshold_time.value_or(Nanos())),
        counts.below_threshold_time());
  add(progress.origin, counts.origin());
}

}  // namespace pintrace::recording
