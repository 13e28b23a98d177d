#include "formats/exports/perf_script_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <queue>

#include "base/capped_sum.hpp"
#include "base/text.hpp"
#include "formats/exports/extra_frames.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

// Readers cut a symbol at "(", "+" and "->", and ";" separates the frames of a folded stack.
std::string symbol_text(std::string_view name) {
  std::string text;
  for (const char character : printable(name)) {
    if (character == '>' && text.ends_with('-')) text.back() = '=';
    const std::size_t special = std::string_view("();+").find(character);
    text += special != std::string_view::npos ? std::string_view("[]:_")[special] : character;
  }
  return text.find_first_not_of(' ') != std::string::npos ? text : "[unknown]";
}

std::string word_text(std::string_view name) {
  std::string text = symbol_text(name);
  std::ranges::replace(text, ' ', '_');
  return text;
}

// Readers take a leading "#" for a comment and a number for the pid, and need two characters.
std::string thread_text(const Event& event) {
  std::string name = word_text(event.os_thread.name);
  if (name.size() < 2 || std::isalpha(static_cast<unsigned char>(name.front())) == 0)
    name.insert(0, "thread-");
  return fmt::format("{} {}/{}", name, event.pid, event.os_thread.tid);
}

std::string frame_line(std::uint64_t address, std::string_view symbol, std::string_view module) {
  return fmt::format("\t{:16x} {}+0x0 ({})\n", address, symbol_text(symbol), word_text(module));
}

// stackcollapse-perf.pl --all tells compiled Java and the kernel by the names that perf has for their
// modules. It would take any other in brackets for the kernel too.
constexpr std::string_view kJavaModule = "/tmp/perf-0.map";
constexpr std::string_view kKernelModule = "[kernel.kallsyms]";
constexpr std::string_view kOwnModule = "pintrace";

std::string perf_script_kernel_frames(const Stack& stack) {
  std::string text;
  for (const Frame& frame : stack.frames) text += frame_line(0, frame.function, kKernelModule);
  return text;
}

std::string perf_script_frames(const Stack& stack) {
  std::string text;
  for (const Frame& frame : stack.frames)
    text += frame_line(frame.address, frame.function,
                       frame.language == Language::java ? kJavaModule : frame.module);
  if (stack.truncated) text += frame_line(0, kCutFrame, kOwnModule);
  return text;
}

}  // namespace

void PerfScriptWriter::write_sample(const std::string& thread, Nanos time, Nanos period,
                                    const std::string& frames) {
  latest_ = std::max(latest_, time);  // a pin that never ended may come out of order
  output_.write(
      fmt::format("{} {}.{:06}: {} pintrace: \n", thread, latest_ / 1s, latest_ % 1s / 1us, period.count()));
  output_.write(frames);
  output_.write("\n");
}

void PerfScriptWriter::write(const Event& event) {
  const std::optional<Nanos> time = time_.of(event);
  if (!time) return;
  std::string frames = frame_line(0, reason_frame(event), kOwnModule);
  if (event.kernel_stack) frames += stacks_.get(event.kernel_stack, perf_script_kernel_frames);
  frames += stacks_.get(event.stack, perf_script_frames);
  if (!interval_) return write_sample(thread_text(event), event.end(), *time, frames);
  Nanos length = *time;
  // A reader that ignores periods would count each light sample as a whole interval.
  if (event.sample) {
    add_capped(length, unwritten_);
    unwritten_ = length % *interval_;
    length -= unwritten_;
  }
  if (length == 0ns && event.weight() > 0ns) return;
  spans_.push_back({event.start, event.start + length, &*texts_.insert(thread_text(event)).first,
                    &*texts_.insert(frames).first});
}

void PerfScriptWriter::finish(const Summary& /*summary*/) {
  const auto later = [](const Span& left, const Span& right) { return left.next > right.next; };
  for (std::priority_queue spans(later, std::move(spans_)); !spans.empty();) {
    Span span = spans.top();
    spans.pop();
    const Nanos period = std::min(interval_.value_or(Nanos::max()), span.end - span.next);
    write_sample(*span.thread, span.next, period, *span.frames);
    span.next += period;
    if (span.next < span.end) spans.push(span);
  }
  output_.flush();
}

}  // namespace pintrace
