// Prometheus's text format.
#pragma once

#include <fmt/format.h>

#include "base/text.hpp"
#include "model/summary.hpp"

namespace pintrace {

inline double seconds(std::chrono::duration<double> length) { return length.count(); }

inline std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char character : printable(value)) {
    if (character == '"' || character == '\\') text += '\\';
    text += character;
  }
  return text + '"';
}

inline std::string labels_of(const ProcessStatus& process) {
  return fmt::format("pid=\"{}\",{},{}", process.pid, label("process", process.name),
                     label("runtime", name_of(process.runtime)));
}

// Writes the lines of one metric.
class Family {
 public:
  Family(std::string& text, std::string_view name, std::string_view type, std::string_view help)
      : text_(text), name_(name) {
    text_ += fmt::format("# HELP pintrace_{0} {1}\n# TYPE pintrace_{0} {2}\n", name, help, type);
  }

  template <class Number>
  Family& add(Number value, std::string_view labels = {}, std::string_view suffix = {}) {
    text_.append("pintrace_").append(name_).append(suffix);
    if (!labels.empty()) text_.append("{").append(labels).append("}");
    fmt::format_to(std::back_inserter(text_), " {}\n", value);
    return *this;
  }

 private:
  std::string& text_;
  std::string_view name_;
};

}  // namespace pintrace
