// Changes one value of a struct that lists its fields. A change to its bytes seldom leaves one that can be
// read.
#pragma once

#include <bit>
#include <functional>
#include <random>

#include "formats/recording/encoding/field_types.hpp"

namespace pintrace {

class FieldMutator {
 public:
  explicit FieldMutator(unsigned seed) : random_(seed) {}

  // It goes down by one member or item at a time, so a long list does not get all the changes.
  template <class Value>
  void mutate(Value& value) {
    using namespace recording;
    if constexpr (std::same_as<Value, bool>) {
      value = !value;
    } else if constexpr (std::integral<Value>) {
      value = static_cast<Value>(number_after(static_cast<std::uint64_t>(value)));
    } else if constexpr (std::same_as<Value, double>) {
      value = std::bit_cast<double>(number_after(std::bit_cast<std::uint64_t>(value)));
    } else if constexpr (std::same_as<Value, std::chrono::nanoseconds>) {
      const auto count = static_cast<std::int64_t>(number_after(static_cast<std::uint64_t>(value.count())));
      value = Value(std::clamp(count, -INT64_MAX / 2, INT64_MAX / 2));  // as a reader does
    } else if constexpr (TimeField<Value>) {
      auto since_epoch = value.time_since_epoch();
      mutate(since_epoch);
      value = Value(since_epoch);
    } else if constexpr (NamedEnum<Value>) {
      value = static_cast<Value>(below(names_of(value).size()));
    } else if constexpr (std::same_as<Value, std::string>) {
      value = below(2) == 0 ? "" : value + static_cast<char>(random_());
    } else if constexpr (OptionalField<Value>) {
      if (value && below(3) == 0) return value.reset();
      if (!value) value = fresh<typename Value::value_type>();
      mutate(*value);
    } else if constexpr (MapField<Value>) {
      mutate_map(value);
    } else if constexpr (requires { value.emplace_back(); }) {
      mutate_list(value);
    } else if constexpr (HasFields<Value>) {
      std::vector<std::function<void()>> changes;
      Value::fields(value, [&](FieldName /*name*/, auto& field) {
        constexpr std::size_t kWeightOfList = 4;
        changes.insert(changes.end(), std::ranges::range<decltype(field)> ? kWeightOfList : 1,
                       [&] { mutate(field); });
      });
      changes[below(changes.size())]();
    } else if constexpr (std::same_as<Value, SharedStack> || std::same_as<Value, SharedPlace>) {
      auto copy = *value;
      mutate(copy);
      value = std::make_shared<typename Value::element_type>(std::move(copy));
    } else if constexpr (std::same_as<Value, Stack>) {
      mutate_one_of(value.frames, value.truncated);
    } else if constexpr (std::same_as<Value, Frame>) {
      mutate_one_of(value.function, value.file, value.line, value.module, value.origin);
    } else if constexpr (std::same_as<Value, TimeSplit>) {
      mutate_one_of(value.on_cpu, value.sleep, value.runqueue);
    } else if constexpr (std::same_as<Value, KernelTime>) {
      mutate_one_of(value.on_cpu, value.fault_wait);
    } else if constexpr (std::same_as<Value, Pressure>) {
      mutate_one_of(value.carriers, value.held, value.all_held, value.all_held_before);
    } else if constexpr (std::same_as<Value, Sample>) {
      mutate_one_of(value.weight, value.harm, value.starving);
    } else {
      mutate_one_of(value.type, value.start, value.duration, value.duration_is_lower_bound, value.pid,
                    value.scheduler, value.thread, value.os_thread, value.operation, value.held_monitors,
                    value.stack, value.split, value.kernel_time, value.pressure, value.sample);
    }
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  // Keys, indices and pids are small or near each other.
  std::uint64_t number_after(std::uint64_t number) {
    const std::uint64_t any = random_() >> below(64);
    const std::array<std::uint64_t, 7> choices{0,    below(8), number + below(5) - 2, any, -any, number + any,
                                               last_};
    last_ = number;
    return choices.at(below(choices.size()));
  }

  template <class Value>
  static Value fresh() {
    if constexpr (std::same_as<Value, recording::SharedStack> || std::same_as<Value, recording::SharedPlace>)
      return std::make_shared<typename Value::element_type>();
    Value value{};
    if constexpr (std::same_as<Value, Event>) value.stack = std::make_shared<const Stack>();
    if constexpr (std::same_as<Value, RecentSite>) value.example = fresh<Event>();
    return value;
  }

  template <class... Values>
  void mutate_one_of(Values&... values) {
    std::size_t left = below(sizeof...(Values));
    ((left-- == 0 ? mutate(values) : void()), ...);
  }

  template <class List>
  void mutate_list(List& list) {
    if (list.empty()) list.push_back(fresh<typename List::value_type>());
    const auto item = list.begin() + static_cast<std::ptrdiff_t>(below(list.size()));
    const std::size_t choice = below(16);
    if (choice == 0) {
      list.erase(item);
    } else if (choice == 1) {
      list.push_back(typename List::value_type(*item));
    } else {
      mutate(*item);
    }
  }

  template <class Map>
  void mutate_map(Map& map) {
    if (map.empty()) map[{}];
    auto entry = map.extract(std::next(map.begin(), static_cast<std::ptrdiff_t>(below(map.size()))));
    const std::size_t choice = below(8);
    if (choice == 0) return;
    choice == 1 ? mutate(entry.key()) : mutate(entry.mapped());
    map.insert(std::move(entry));
  }

  std::mt19937_64 random_;
  std::uint64_t last_ = 0;  // that was replaced
};

}  // namespace pintrace
