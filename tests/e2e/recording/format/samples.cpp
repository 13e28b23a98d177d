#include "samples.hpp"

#include <gtest/gtest.h>

#include <array>
#include <set>

namespace pintrace {
namespace {

using namespace std::chrono_literals;

template <class Value, class... Any>
concept one_of = (std::same_as<Value, Any> || ...);
template <class Value, template <class...> class Template>
constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class Value>
concept Map = requires { typename Value::mapped_type; };
template <class Value>
concept List = kIs<Value, std::vector> || kIs<Value, std::deque>;

struct AnyMember {
  template <class Type>
  operator Type() const {  // NOLINT(google-explicit-constructor)
    std::abort();          // it is only named, to count members
  }
};

template <class Struct, class... Members>
constexpr std::size_t count_members() {
  if constexpr (requires { Struct{Members()..., AnyMember()}; }) {
    return count_members<Struct, Members..., AnyMember>();
  } else {
    return sizeof...(Members);
  }
}

// The members that their comments say are not stored: Actor::handle and Diagnosis::is_repeat. A dump's
// diagnosis and its evidence are stored, each by a list of its own.
template <class Struct>
constexpr std::size_t kUnlisted = one_of<Struct, Actor, Diagnosis> ? 1
                                  : one_of<Struct, Dump>           ? 2
                                                                   : 0;

template <class Struct, class Visit>
void for_each_listed_field(Struct& value, Visit visit) {
  using Type = std::remove_const_t<Struct>;
  std::set<const void*> listed;
  Type::fields(value, [&](FieldName /*name*/, auto& field) {
    listed.insert(&field);
    visit(field);
  });
  if (listed.size() + kUnlisted<Type> != count_members<Type>())
    throw std::logic_error("a member is missing from the fields of " +
                           testing::internal::GetTypeName<Type>());
}

// For the types that have no list. The bindings stop compiling when one gets a field that recordings do not
// know.
#define WITH_FIELDS(...)       \
  auto& [__VA_ARGS__] = value; \
  std::apply([&](auto&... field) { (visit(field), ...); }, std::tie(__VA_ARGS__))

template <class Struct, class Visit>
void for_each_field(Struct& value, Visit visit) {
  using Type = std::remove_const_t<Struct>;
  if constexpr (HasFields<Type>) {
    for_each_listed_field(value, visit);
    if constexpr (one_of<Type, Dump>) visit(value.diagnosis);
  } else if constexpr (one_of<Type, BuildId, KernelTime, Waker>) {
    WITH_FIELDS(a, b);
  } else if constexpr (one_of<Type, Stack, Sample, PinningFrame, LockName, TimeSplit, AwaitedObject>) {
    WITH_FIELDS(a, b, c);
  } else if constexpr (one_of<Type, Pressure>) {
    WITH_FIELDS(a, b, c, d, e);
  } else if constexpr (one_of<Type, Frame>) {
    WITH_FIELDS(a, b, c, d, e, f, g);
  } else if constexpr (one_of<Type, Summary>) {
    WITH_FIELDS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q);
  } else {
    WITH_FIELDS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, aa, ab, ac, ad,
                ae, af, ag, ah, ai, aj, ak, al, am, an, ao, ap, aq, ar, as, at);
  }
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
  } else if constexpr (List<Value>) {
    for (const auto& item : value) print(item, text);
  } else if constexpr (Map<Value>) {
    for (const auto& [key, item] : std::map(value.begin(), value.end())) {
      print(key, text);
      print(item, text);
    }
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

template <class Enum>
std::uint64_t count_of_values() {
  if constexpr (NamedEnum<Enum>) return names_of(Enum()).size();
  return one_of<Enum, PinKind> ? 10 : one_of<Enum, Language> ? 3 : 2;
}

// A reader takes evidence for damaged if it names a place that it lacks, or has times and counts of carriers
// that no process can have.
template <class Value>
void make_possible(Value& value) {
  if constexpr (one_of<Value, std::chrono::nanoseconds>) {
    value = std::chrono::abs(value) % 1min;
  } else if constexpr (kIs<Value, std::optional>) {
    if (value) make_possible(*value);
  } else if constexpr (one_of<Value, std::shared_ptr<const Place>>) {
    Place place = *value;
    make_possible(place);
    value = std::make_shared<const Place>(std::move(place));
  } else if constexpr (List<Value>) {
    for (auto& item : value) make_possible(item);
  } else if constexpr (Map<Value>) {
    for (auto& [key, item] : value) make_possible(item);
  } else if constexpr (HasFields<Value>) {
    for_each_field(value, [](auto& field) { make_possible(field); });
  }
  if constexpr (one_of<Value, Load>) {
    value.carriers %= 1000;
  } else if constexpr (one_of<Value, Event>) {
    make_possible(value.duration);
  } else if constexpr (one_of<Value, Snapshot>) {
    if (value.places.empty()) value.places = Snapshot().places;
    for (Actor& actor : value.actors) actor.place %= static_cast<std::uint32_t>(value.places.size());
  } else if constexpr (one_of<Value, ProcessEvidence>) {
    std::ranges::sort(value.readings, {}, &SchedulerReading::time);
  }
}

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
std::string fields_of(const Evidence& evidence) { return printed(evidence); }

template <class Value>
void Inventor::fill(Value& value) {
  if constexpr (one_of<Value, double>) {
    value = static_cast<double>(random_() % 64) / 64;
  } else if constexpr (std::is_enum_v<Value> || one_of<Value, bool>) {
    value = static_cast<Value>(random_() % count_of_values<Value>());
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
    value.reset();
    if (random_() % 2 == 0) fill(*(value = typename Value::value_type()));
  } else if constexpr (one_of<Value, std::shared_ptr<const Event>>) {
    value = nullptr;
  } else if constexpr (kIs<Value, std::shared_ptr>) {
    std::remove_const_t<typename Value::element_type> shared;
    fill(shared);
    value = std::make_shared<typename Value::element_type>(shared);
  } else if constexpr (List<Value>) {
    value.resize(random_() % 4);
    for (auto& item : value) fill(item);
  } else if constexpr (Map<Value>) {
    for (auto count = random_() % 4; count > 0; --count) {
      typename Value::key_type key{};
      fill(key);
      fill(value[key]);
    }
  } else {
    for_each_field(value, [&](auto& field) { fill(field); });
  }
  if constexpr (one_of<Value, Event>) {
    // These two are worked out as a recording is read.
    value.repeats_pin = value.in_lock_cycle = false;
    if (value.sample) value.provisional = false;
    if (random_() % 2 == 0) value.kernel_stack = nullptr;
  }
}

Event Inventor::event(std::uint64_t id) {
  Event event;
  fill(event);
  event.id = id;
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
  return dump;
}

Evidence Inventor::evidence() {
  Evidence evidence;
  while (evidence.processes.empty()) fill(evidence);
  make_possible(evidence);
  return evidence;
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
