#include "samples.hpp"

#include <array>

namespace pintrace {
namespace {

using namespace std::chrono_literals;

template <class Value, class... Any>
concept one_of = (std::same_as<Value, Any> || ...);
template <class Value, template <class...> class Template>
constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIs<Template<Arguments...>, Template> = true;

// The bindings stop compiling when a type gets a field that recordings do not know.
#define WITH_FIELDS(...)       \
  auto& [__VA_ARGS__] = value; \
  std::apply([&](auto&... field) { (visit(field), ...); }, std::tie(__VA_ARGS__))

template <class Struct, class Visit>
void for_each_field(Struct& value, Visit visit) {
  using Type = std::remove_const_t<Struct>;
  if constexpr (one_of<Type, BuildId, ThreadName, OsThread, KernelTime, Waker, WaitGroup, FreeCarrier,
                       RecentSite, Step>) {
    WITH_FIELDS(a, b);
  } else if constexpr (one_of<Type, Stack, Sample, PinningFrame, LockName, TimeSplit, AwaitedObject,
                              RuntimeBuild, Waiter>) {
    WITH_FIELDS(a, b, c);
  } else if constexpr (one_of<Type, ThreadView>) {
    WITH_FIELDS(a, b, c, d);
  } else if constexpr (one_of<Type, HeldMonitor, Pressure>) {
    WITH_FIELDS(a, b, c, d, e);
  } else if constexpr (one_of<Type, CarrierTime>) {
    WITH_FIELDS(a, b, c, d, e, f);
  } else if constexpr (one_of<Type, Frame, ResourceView>) {
    WITH_FIELDS(a, b, c, d, e, f, g);
  } else if constexpr (one_of<Type, Group>) {
    WITH_FIELDS(a, b, c, d, e, f, g, h, i);
  } else if constexpr (one_of<Type, Diagnosis>) {
    // A repeat is recorded like any other dump.
    [[maybe_unused]] auto& [a, b, c, d, e, f, g, h, i, j, is_repeat] = value;
    std::apply([&](auto&... field) { (visit(field), ...); }, std::tie(a, b, c, d, e, f, g, h, i, j));
  } else if constexpr (one_of<Type, Dump>) {
    WITH_FIELDS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
  } else if constexpr (one_of<Type, Summary>) {
    WITH_FIELDS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q);
  } else {
    WITH_FIELDS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, aa, ab, ac, ad,
                ae, af, ag, ah, ai, aj, ak, al, am, an, ao, ap, aq, ar, as, at, au);
  }
}

// Whether that version of the format has this field of `value`.
template <class Struct>
bool is_stored(const Struct& value, const void* field, std::uint32_t version) {
  const auto is_any_of = [&](const auto&... members) { return ((field == &members) || ...); };
  if constexpr (one_of<Struct, Event>) {
    return !is_any_of(value.culprit, value.repeats_pin, value.in_lock_cycle) &&
           (version > 1 ||
            !is_any_of(value.sample, value.sleeps, value.release, value.pinning_frames, value.on_loop));
  } else if constexpr (one_of<Struct, Summary>) {
    return version > 1 || !is_any_of(value.carriers, value.builds, value.below_threshold_time);
  } else if constexpr (one_of<Struct, HeldMonitor>) {
    return version > 1 || !is_any_of(value.awaited, value.taken_at);
  } else if constexpr (one_of<Struct, Stack>) {
    return version > 1 || !is_any_of(value.build_ids);
  } else if constexpr (one_of<Struct, Frame>) {
    return version > 1 || !is_any_of(value.language);
  } else if constexpr (one_of<Struct, Diagnosis>) {
    return version > 1 || !is_any_of(value.follows_stall, value.on_loop);
  } else if constexpr (one_of<Struct, Dump>) {
    return version > 1 || is_any_of(value.diagnosis);
  }
  return true;
}

template <class Value>
void print(const Value& value, std::string& text) {
  if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
    text += std::to_string(static_cast<std::int64_t>(value));
  } else if constexpr (one_of<Value, double>) {
    text += std::to_string(value);
  } else if constexpr (one_of<Value, std::string>) {
    text += '"' + value + '"';
  } else if constexpr (one_of<Value, std::chrono::nanoseconds>) {
    print(value.count(), text);
  } else if constexpr (kIs<Value, std::chrono::time_point>) {
    print(value.time_since_epoch(), text);
  } else if constexpr (kIs<Value, std::optional> || kIs<Value, std::shared_ptr>) {
    if (value) print(*value, text);
  } else if constexpr (kIs<Value, std::vector>) {
    for (const auto& item : value) print(item, text);
  } else {
    for_each_field(value, [&](const auto& field) { print(field, text); });
  }
  text += ',';
}

template <class Value>
std::string printed(const Value& value) {
  std::string text;
  print(value, text);
  return text;
}

// How many values each had in a version.
template <class Enum>
std::uint64_t count_of_values(std::uint32_t version) {
  if (one_of<Enum, EventType>) return version > 1 ? 6 : 5;
  if (one_of<Enum, Operation>) return version > 1 ? 11 : 10;
  if (one_of<Enum, RuntimeKind, Language>) return version > 1 ? 3 : 2;
  return one_of<Enum, WaitKind>      ? 23
         : one_of<Enum, PinKind>     ? 10
         : one_of<Enum, Activity>    ? 4
         : one_of<Enum, Cause>       ? 8
         : one_of<Enum, ObjectKind>  ? 6
         : one_of<Enum, FrameOrigin> ? 3
                                     : 2;
}

constexpr std::array kFirstVerdicts{Verdict::healthy, Verdict::saturated, Verdict::starved,
                                    Verdict::deadlocked};

constexpr auto kPieces = std::to_array<std::string_view>({"",
                                                          "worker-",
                                                          "0",
                                                          "007",
                                                          "17",
                                                          "99999999999999999999",
                                                          "\xff\xc3",
                                                          {"\0\n", 2},
                                                          "\x89PINREC\n",
                                                          "a::b"});

}  // namespace

std::string fields_of(const Event& event) { return printed(event); }
std::string fields_of(const Summary& summary) { return printed(summary); }
std::string fields_of(const Dump& dump) { return printed(dump); }

template <class Value>
void Inventor::fill(Value& value) {
  if constexpr (one_of<Value, Verdict>) {
    value = version_ > 1 ? static_cast<Verdict>(random_() % 9)
                         : kFirstVerdicts.at(random_() % kFirstVerdicts.size());
  } else if constexpr (one_of<Value, double>) {
    value = static_cast<double>(random_() % 64) / 64;
  } else if constexpr (std::is_enum_v<Value> || one_of<Value, bool>) {
    value = static_cast<Value>(random_() % count_of_values<Value>(version_));
  } else if constexpr (std::is_integral_v<Value>) {
    const auto bits = static_cast<std::int64_t>(random_());
    value = static_cast<Value>(bits >> random_() % 64);
  } else if constexpr (one_of<Value, std::string>) {
    value = kPieces.at(random_() % kPieces.size());
    value += kPieces.at(random_() % kPieces.size());
  } else if constexpr (one_of<Value, std::chrono::nanoseconds>) {
    std::int64_t count = 0;
    fill(count);
    value = Value(count / 8);
  } else if constexpr (kIs<Value, std::chrono::time_point>) {
    value = Value(std::chrono::nanoseconds(random_() / 8));
  } else if constexpr (kIs<Value, std::optional>) {
    if (random_() % 2 == 0) fill(value.emplace());
  } else if constexpr (one_of<Value, std::shared_ptr<const Event>>) {
    value = nullptr;
  } else if constexpr (kIs<Value, std::shared_ptr>) {
    Stack stack;
    fill(stack);
    value = std::make_shared<const Stack>(stack);
  } else if constexpr (kIs<Value, std::vector>) {
    value.resize(random_() % 4);
    for (auto& item : value) fill(item);
  } else {
    for_each_field(value, [&](auto& field) {
      if (is_stored(value, &field, version_)) fill(field);
    });
  }
  if constexpr (one_of<Value, Frame>) {
    if (version_ > 1) return;
    // Its libraries were the language's own, and its Java frames had no module.
    if (value.origin == FrameOrigin::library) value.origin = FrameOrigin::runtime;
    if (value.module.empty() && value.address == 0) value.language = Language::java;
  }
}

Event Inventor::event(std::uint64_t id) {
  Event event;
  fill(event);
  event.id = id;
  if (event.sample) event.provisional = false;
  if (random_() % 2 == 0) event.kernel_stack = nullptr;
  return event;
}

Summary Inventor::summary() {
  Summary summary;
  fill(summary);
  return summary;
}

Dump Inventor::dump() {
  Dump dump;
  fill(dump);
  for (Event& pin : dump.pins) pin = event(random_() % 1000);
  for (RecentSite& site : dump.recent) site.example = event(random_() % 1000);
  std::erase_if(dump.waits, [](const WaitGroup& group) { return group.waiters.empty(); });
  // Only an event tells more of a monitor than this.
  const auto simplify = [](std::vector<HeldMonitor>& monitors) {
    for (HeldMonitor& held : monitors) held = {held.class_name, held.address, held.depth};
  };
  for (Group& group : dump.groups) simplify(group.held_monitors);
  for (ThreadView& view : dump.holders) simplify(view.held_monitors);
  return dump;
}

Event plain_pin(std::uint64_t id) {
  std::minstd_rand random(id);
  const auto noise = [&] { return std::chrono::nanoseconds(random() % 100'000); };
  Event event;
  event.id = id;
  event.split = {noise(), 30ms + noise(), noise()};
  event.duration = event.split->on_cpu + event.split->sleep + event.split->runqueue;
  event.start = std::chrono::seconds(id) - event.duration;
  event.time = std::chrono::sys_days(std::chrono::year(2026) / 1 / 5) + event.start;
  event.thread = {id, "worker-" + std::to_string(id)};
  event.reason = "Slept when pinned";
  event.stack = std::make_shared<const Stack>(Stack{{{"load_config", "app.cpp", 31, "app"}}});
  return event;
}

void Playback::write(const Event& event) {
  log.push_back(fields_of(event));
  events.push_back(event);
  if (!event.provisional && !event.sample) counted_ids.push_back(event.id);
}

}  // namespace pintrace
