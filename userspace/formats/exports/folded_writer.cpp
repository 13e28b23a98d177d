#include "formats/exports/folded_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/capped_sum.hpp"
#include "base/text.hpp"
#include "formats/exports/extra_frames.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

std::string frame_text(std::string_view name) {
  std::string text = printable(name);
  std::ranges::replace(text, ';', ':');
  // flamegraph.pl quotes names in a script, and there a backslash before a quote would end the string.
  std::ranges::replace(text, '\\', '%');
  return text.find_first_not_of(' ') != std::string::npos ? text : "[unknown]";
}

// flamegraph.pl --color=java goes by these endings, and does not show them.
std::string folded_frames(const Stack& stack) {
  std::string text = stack.truncated ? fmt::format("{};", kCutFrame) : "";
  for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame)
    text.append(frame_text(frame->function)).append(frame->language == Language::java ? "_[j];" : ";");
  return text;
}

std::string folded_kernel_frames(const Stack& stack) {
  std::string text;
  for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame)
    text.append(frame_text(frame->function)).append("_[k];");
  return text;
}

}  // namespace

void FoldedWriter::write(const Event& event) {
  constexpr std::size_t kBytesPerEntry = 128;
  const std::optional<Nanos> time = time_.of(event);
  if (!time) return;
  line_.assign(frame_text(event.process_name)).push_back(';');
  line_.append(stacks_.get(event.stack, folded_frames));
  if (event.kernel_stack) line_.append(kernel_stacks_.get(event.kernel_stack, folded_kernel_frames));
  line_.append(frame_text(reason_frame(event)));
  const auto [total, is_new] = totals_.try_emplace(line_);
  add_capped(total->second, *time);
  if (is_new) bytes_ += line_.size() + kBytesPerEntry;
  if (bytes_ > kMostBytes) write_totals();
}

void FoldedWriter::write_totals() {
  // Rounded up, so that no stack vanishes.
  for (const auto& [stack, total] : totals_)
    output_.write(fmt::format("{} {}\n", stack, std::chrono::ceil<std::chrono::microseconds>(total) / 1us));
  output_.flush();
  totals_.clear();
  bytes_ = 0;
}

}  // namespace pintrace
