#pragma once

#include <map>

#include "analysis/report/stacks.hpp"
#include "base/text.hpp"
#include "formats/json/json_text.hpp"
#include "formats/text/text_stack.hpp"

namespace pintrace::report {

// The JSON that data.js describes. Names that recur are written once, and then referred to by number.
class PageWriter {
 public:
  JsonText& json() { return json_; }

  template <class Texts>
  void texts(std::string_view key, const Texts& texts) {
    json_.key(key).array(texts, [&](std::string_view text) { json_.value(text); });
  }
  template <class Items, class Write>
  void objects(std::string_view key, const Items& items, Write write) {
    json_.key(key).array(items, [&](const auto& item) { json_.value([&] { write(item); }); });
  }
  void row(std::initializer_list<std::int64_t> numbers) {
    json_.array(numbers, [&](std::int64_t number) { json_.value(number); });
  }
  void stack(const ThreadStack& stack) {
    json_.key("stack").array(describe_stack(*stack.stack, stack.held_monitors, stack.blame, Style(false)),
                             [&](const std::string& line) { json_.value(name(line)); });
  }
  std::int64_t name(const std::string& text) {
    const auto [place, added] = numbers_.try_emplace(text, std::ssize(names_));
    if (added) names_.push_back(printable(text));
    return place->second;
  }

  // `write` writes the fields.
  template <class Write>
  std::string text(Write write) && {
    json_.value([&] {
      write();
      texts("names", names_);
    });
    return std::move(text_);
  }

 private:
  std::map<std::string, std::int64_t> numbers_;
  std::vector<std::string> names_;
  std::string text_;
  JsonText json_{text_};
};

}  // namespace pintrace::report
