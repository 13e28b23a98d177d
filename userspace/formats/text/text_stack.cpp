#include "formats/text/text_stack.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analysis/frames/short_name.hpp"
#include "base/text.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostLines = 24;

std::string holds_at(int depth, const std::vector<HeldMonitor>& held) {
  std::string names;
  for (const HeldMonitor& monitor : held) {
    if (monitor.depth == depth) names.append(names.empty() ? "" : ", ").append(printable(monitor.class_name));
  }
  return names;
}

std::string library_note(const Frame& frame) {
  // The names of Python's functions do not have their module.
  const bool is_foreign = frame.origin == FrameOrigin::library ||
                          (frame.origin == FrameOrigin::runtime && frame.language == Language::python);
  const bool is_news = is_foreign && !frame.module.empty() && !frame.function.starts_with(frame.module + "+");
  return is_news ? "  in " + printable(frame.module) : "";
}

class StackText {
 public:
  StackText(const Stack& stack, const std::vector<HeldMonitor>& held, const Blame& blame, const Style& style)
      : frames_(stack.frames),
        held_(held),
        style_(style),
        site_(blame.depth.value_or(0)),
        pinner_(blame.pinned_by ? blame.pinned_by->depth : frames_.size()) {}

  std::vector<std::string> lines() {
    for (std::size_t index = 0; index < frames_.size();) {
      const std::size_t end = end_of_fold(index);
      if (end == index) {
        index = add_frame(index);
      } else {
        add_fold(index, end);
        index = end;
      }
    }
    return std::move(lines_);
  }

 private:
  [[nodiscard]] std::string monitors_taken_at(std::size_t index) const {
    return holds_at(static_cast<int>(index), held_);
  }

  [[nodiscard]] bool stands_out(std::size_t index) const {
    return index == site_ || index == pinner_ || !monitors_taken_at(index).empty();
  }

  [[nodiscard]] std::size_t end_of_fold(std::size_t index) const {
    const bool crowded = lines_.size() >= kMostLines;
    while (index < frames_.size() && !stands_out(index) &&
           (crowded || frames_[index].origin != FrameOrigin::own)) {
      ++index;
    }
    return index;
  }

  // Recursion takes one line. Returns the index of the next frame.
  std::size_t add_frame(std::size_t index) {
    std::size_t end = index + 1;
    const std::string held = monitors_taken_at(index);
    while (end < frames_.size() && frames_[end] == frames_[index] && held.empty() && !stands_out(end)) ++end;
    const std::string text = describe_frame(frames_[index]);
    std::string& line = lines_.emplace_back(index == site_ ? style_.own_code("> " + text) : "  " + text);
    if (end - index > 1) line += fmt::format("  ({} times)", end - index);
    if (!held.empty()) line += style_.warning("  <- holds " + held);
    if (held.empty() && index == pinner_) line += style_.warning("  <- pins");
    return end;
  }

  // Folds frames that are not the user's into one line, named after the outermost, which the
  // user's code called. Frames at the bottom of the stack have no such caller, and are only counted.
  void add_fold(std::size_t first, std::size_t end) {
    const std::size_t count = end - first;
    // Generated glue, such as the class behind a Java lambda, is not worth a line.
    if (count == 1 && first > 0 && frames_[first].origin == FrameOrigin::runtime &&
        frames_[first].file.empty() && frames_[first].function != kUnreadable)
      return;
    if (lines_.size() >= kMostLines) {
      lines_.push_back(style_.faint(fmt::format("  ... {}", counted(count, "more frame"))));
    } else if (end < frames_.size()) {
      const std::string more = count > 1 ? fmt::format(" (+{} inside)", count - 1) : "";
      lines_.push_back(style_.faint("  " + printable(short_name(frames_[end - 1])) +
                                    library_note(frames_[end - 1]) + more));
    } else {
      lines_.push_back(style_.faint(
          fmt::format("  ... {}", counted(count, has_library(first) ? "library frame" : "runtime frame"))));
    }
  }

  [[nodiscard]] bool has_library(std::size_t from) const {
    return std::ranges::count(std::span(frames_).subspan(from), FrameOrigin::library, &Frame::origin) != 0;
  }

  const std::vector<Frame>& frames_;
  const std::vector<HeldMonitor>& held_;
  const Style& style_;
  std::size_t site_;
  std::size_t pinner_;
  std::vector<std::string> lines_;
};

}  // namespace

std::string describe_frame(const Frame& frame) {
  if (frame.function.empty()) return "(no stack)";
  const std::string name = printable(short_name(frame));
  if (!frame.file.empty() && frame.line > 0)
    return fmt::format("{}  {}:{}{}", name, printable(base_name(frame.file)), frame.line,
                       library_note(frame));
  if (frame.language != Language::native) return name + library_note(frame);
  const bool module_is_news = !frame.module.empty() && !frame.function.starts_with(frame.module + "+");
  return module_is_news ? fmt::format("{}  in {}", name, printable(frame.module)) : name;
}

std::vector<std::string> describe_stack(const Stack& stack, const std::vector<HeldMonitor>& held,
                                        const Blame& blame, const Style& style) {
  std::vector<std::string> lines = StackText(stack, held, blame, style).lines();
  if (stack.truncated)
    lines.emplace_back(stack.frames.empty() ? "  (no stack)" : "  (the stack is cut here)");
  if (const std::string frameless = holds_at(-1, held); !frameless.empty()) {
    lines.push_back(style.warning("  also holds " + frameless + ", outside these frames"));
  }
  return lines;
}

}  // namespace pintrace
