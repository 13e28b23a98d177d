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
  if constexpr (one_of<Type, Stack, ThreadName, OsThread, KernelTime, Waker>) {
    WITH_FIELDS(a, b);
  } else if constexpr (one_of<Type, LockName, HeldMonitor, TimeSplit, AwaitedObject, RuntimeBuild>) {
    WITH_FIELDS(a, b, c);
  } else if constexpr (one_of<Type, Pressure>) {
    WITH_FIELDS(a, b, c, d, e);
  } else if constexpr (one_of<Type, Frame>) {
    WITH_FIELDS(a, b, c, d, e, f);
  } else if constexpr (one_of<Type, Diagnosis>) {
    WITH_FIELDS(a, b, c, d, e, f, g, h);
  } else if constexpr (one_of<Type, Summary>) {
    WITH_FIELDS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p);
  } else {
    WITH_FIELDS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, aa, ab, ac, ad,
                ae, af, ag, ah, ai, aj, ak, al, am);
  }
}

template <class Value>
void print(const Value& value, std::string& text) {
  if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
    text += std::to_string(static_cast<std::int64_t>(value));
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

// How many values each had in version 1.
template <class Enum>
constexpr std::uint64_t kValues = one_of<Enum, Operation>     ? 10
                                  : one_of<Enum, Cause>       ? 8
                                  : one_of<Enum, ObjectKind>  ? 6
                                  : one_of<Enum, EventType>   ? 5
                                  : one_of<Enum, FrameOrigin> ? 3
                                                              : 2;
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
std::string fields_of(const Diagnosis& diagnosis) { return printed(diagnosis); }

template <class Value>
void Inventor::fill(Value& value) {
  if constexpr (one_of<Value, Verdict>) {
    value = kFirstVerdicts.at(random_() % kFirstVerdicts.size());
  } else if constexpr (std::is_enum_v<Value> || one_of<Value, bool>) {
    value = static_cast<Value>(random_() % kValues<Value>);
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
  } else if constexpr (kIs<Value, std::shared_ptr>) {
    Stack stack;
    fill(stack);
    value = std::make_shared<const Stack>(stack);
  } else if constexpr (kIs<Value, std::vector>) {
    value.resize(random_() % 4);
    for (auto& item : value) fill(item);
  } else {
    for_each_field(value, [&](auto& field) { fill(field); });
  }
}

Event Inventor::event(std::uint64_t id) {
  Event event;
  fill(event);
  event.id = id;
  if (random_() % 2 == 0) event.kernel_stack = nullptr;
  return event;
}

Summary Inventor::summary() {
  Summary summary;
  for_each_field(summary, [&]<class Field>(Field& field) {
    // The committed file is older than these two.
    if constexpr (!one_of<Field, decltype(Summary::carriers), decltype(Summary::builds)>) fill(field);
  });
  return summary;
}

Diagnosis Inventor::diagnosis() {
  Diagnosis diagnosis;
  fill(diagnosis);
  return diagnosis;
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
  if (!event.provisional) counted_ids.push_back(event.id);
}

}  // namespace pintrace
