// Prints dump.proto: what a FieldWriter makes of each list of fields. The target `update_dump_proto` saves
// it.
#include <cxxabi.h>
#include <fmt/format.h>

#include <cstdlib>
#include <set>

#include "formats/recording/encoding/field_types.hpp"
#include "model/dump.hpp"
#include "model/evidence.hpp"

namespace pintrace::recording {
namespace {

constexpr const char* kHead =
    R"(// A dump in version 3 of pintrace's recordings. recording.proto says where in a file it is.
//
// This file is generated from the lists of fields in userspace/model/, whose comments say what each field means.
// To generate it again: cmake --build build --target update_dump_proto
//
// A field that is left out is zero, empty or false. Times are nanoseconds. Text is `bytes`, because a traced
// process may name things in broken UTF-8. A choice is stored as its name.
syntax = "proto3";

package pintrace.dump;

import "recording.proto";

option optimize_for = LITE_RUNTIME;  // as it must be, to import that

// Its tables come first. It has the evidence, or else what was made of that.
message StoredDump {{
  repeated schema.Stack stacks = {};
  repeated Place places = {};
  oneof body {{
    Evidence evidence = {};
    Dump words = {};
  }}
}}
)";

template <class Struct>
std::string name_of_struct() {
  const std::unique_ptr<char, decltype(&std::free)> full(
      abi::__cxa_demangle(typeid(Struct).name(), nullptr, nullptr, nullptr), &std::free);
  const std::string_view name = full.get();
  return std::string(name.substr(name.rfind(':') + 1));
}

std::string as_comment(std::string_view words, std::string_view indent) {
  constexpr std::size_t kWidth = 100;
  std::string lines;
  while (!words.empty()) {
    const std::size_t end = words.size() > kWidth ? words.rfind(' ', kWidth) : words.size();
    lines += fmt::format("{}// {}\n", indent, words.substr(0, end));
    words.remove_prefix(std::min(end + 1, words.size()));
  }
  return lines;
}

class Schema {
 public:
  // Adds its message after those that it uses, unless it is there. Returns its name.
  template <HasFields Struct>
  std::string add() {
    const std::string name = name_of_struct<Struct>();
    if (!added_.insert(name).second) return name;
    std::string body;
    Struct any;
    Struct::fields(
        any, [&]<class Value>(FieldName field, Value& /*value*/) { body += declare<Value>(field, "  "); });
    text += fmt::format("\nmessage {} {{\n{}}}\n", name, body);
    return name;
  }

  std::string text;

 private:
  struct Type {
    std::string name;
    std::string remark{};
    bool is_number = false;
  };

  template <class Value>
  Type type_of() {
    if constexpr (std::same_as<Value, bool>) {
      return {"bool", {}, true};
    } else if constexpr (std::integral<Value> || TimeField<Value>) {
      return {fmt::format("{}int{}", std::unsigned_integral<Value> ? 'u' : 's', sizeof(Value) > 4 ? 64 : 32),
              {},
              true};
    } else if constexpr (std::same_as<Value, double>) {
      return {"double", {}, true};
    } else if constexpr (NamedEnum<Value>) {
      return {"string", fmt::format("One of: {}", fmt::join(names_of(Value()), ", "))};
    } else if constexpr (HasFields<Value>) {
      return {add<Value>()};
    } else if constexpr (std::same_as<Value, std::string>) {
      return {"bytes"};
    } else if constexpr (std::same_as<Value, SharedStack>) {
      return {"uint32", "Counts from 0 in StoredDump.stacks", true};
    } else if constexpr (std::same_as<Value, SharedPlace>) {
      return {"uint32", "Counts from 0 in StoredDump.places", true};
    } else if constexpr (std::same_as<Value, Frame>) {
      return {"schema.Stack", "It has one frame"};
    } else if constexpr (std::same_as<Value, Event>) {
      return {"schema.Block", "One event, as in the only block of a chunk"};
    } else {
      static_assert(std::same_as<Value, std::vector<Event>>,
                    "give this type the form that FieldWriter gives it");
      return {"schema.Block", "Events, as in the only block of a chunk"};
    }
  }

  static std::string line_for(std::string_view label, const Type& type, FieldName field,
                              const std::string& indent) {
    return fmt::format("{}{}{}{} {} = {}{};\n", as_comment(type.remark, indent), indent, label, type.name,
                       field.name, field.number,
                       type.is_number && label == "repeated " ? " [packed = false]" : "");
  }

  template <class Value>
  std::string declare(FieldName field, const std::string& indent) {
    if constexpr (OptionalField<Value>) {
      return line_for("optional ", type_of<typename Value::value_type>(), field, indent);
    } else if constexpr (MapField<Value>) {
      // The language's own maps cannot have lists as values.
      const std::string entry = fmt::format("Entry{}", field.number);
      const std::string key = declare<typename Value::key_type>({1, "key"}, indent + "  ");
      const std::string value = declare<typename Value::mapped_type>({2, "value"}, indent + "  ");
      return fmt::format("{0}message {1} {{\n{2}{3}{0}}}\n", indent, entry, key, value) +
             line_for("repeated ", {entry}, field, indent);
    } else if constexpr (ListField<Value>) {
      return line_for("repeated ", type_of<typename Value::value_type>(), field, indent);
    } else {
      return line_for("", type_of<Value>(), field, indent);
    }
  }

  std::set<std::string> added_;
};

void print_schema() {
  Schema schema;
  schema.add<Place>();
  schema.add<Evidence>();
  schema.add<Dump>();
  schema.add<Diagnosis>();
  fmt::print(kHead, +kStoredStacks, +kStoredPlaces, +kStoredEvidence, +kStoredWords);
  fmt::print("{}", schema.text);
}

}  // namespace
}  // namespace pintrace::recording

int main() { pintrace::recording::print_schema(); }
