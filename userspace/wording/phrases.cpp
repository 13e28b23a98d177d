#include "wording/phrases.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "analysis/frames/short_name.hpp"
#include "base/text.hpp"
#include "runtimes/catalog/catalog.hpp"

namespace pintrace {

std::string phrase_for(const ThreadName& thread) {
  // An id that is an address, as a task's is, tells a reader nothing.
  constexpr std::uint64_t kLowestAddress = std::uint64_t{1} << 40U;
  if (thread.id >= kLowestAddress && !thread.name.empty()) return thread.name;
  return fmt::format("{} #{}", thread.name.empty() ? "thread" : thread.name, thread.id);
}

std::string phrase_for(const Frame& frame) {
  if (frame.file.empty() || frame.line == 0) return short_name(frame);
  return fmt::format("{} ({}:{})", short_name(frame), base_name(frame.file), frame.line);
}

std::string phrase_for(const ResourceView& resource, bool idle) {
  const std::string& name = resource.name;
  const auto a = [&](std::string_view otherwise) {
    const bool has_vowel =
        !name.empty() && std::string_view("AEIOUaeiou").find(name.front()) != std::string_view::npos;
    return fmt::format("{} {}", has_vowel ? "an" : "a", name.empty() ? otherwise : name);
  };
  switch (resource.kind) {
    case WaitKind::lock:
      if (name == "GIL") return "the GIL";
      [[fallthrough]];
    case WaitKind::monitor:
    case WaitKind::class_init:
    case WaitKind::pool:
      return name.empty() ? a(name_of(resource.kind)) : fmt::format("{} {}", name_of(resource.kind), name);
    case WaitKind::semaphore:
    case WaitKind::latch:
    case WaitKind::future:
      return a(name_of(resource.kind));
    case WaitKind::thread:
      return name.empty() || name == "Thread" ? "a thread to end" : a({}) + " to finish";
    case WaitKind::queue:
      return (idle ? "work from " : "an item from ") + a("queue");
    case WaitKind::queue_room:
      return "room in " + a("queue");
    case WaitKind::condition:
      return name == "Object" || name == "TimeUnit" ? "a notify" : "a condition";
    case WaitKind::socket:
    case WaitKind::file:
      return name.empty() ? a(name_of(resource.kind)) : name;
    case WaitKind::file_lock:
      return name.empty() ? "the lock of a file" : "the lock of " + name;
    case WaitKind::child:
      return "a child process to end";
    case WaitKind::selector:
      return "events";
    case WaitKind::park:
      return "an unpark";
    case WaitKind::native:
      return "native code";
    case WaitKind::runtime:
      return "the runtime";
    case WaitKind::unknown:
      return "something unknown";
    default:
      return fmt::format("a {}", name_of(resource.kind));
  }
}

std::string phrase_for_holder(const ResourceView& resource) {
  if (resource.next_in_line)
    return ", which is free, but next in line is " + phrase_for(*resource.next_in_line);
  if (!resource.holder) return {};
  const std::string holder = phrase_for(*resource.holder);
  if (resource.is_queued) return fmt::format(", which a task in the queue of {} is to complete", holder);
  if (resource.kind == WaitKind::class_init) return ", being initialized by " + holder;
  if (resource.kind == WaitKind::thread) return ", namely " + holder;
  if (!is_owned(resource.kind)) return fmt::format(", which {} is to complete", holder);
  return fmt::format(", held by {}{}", holder, resource.holder_has_ended ? ", which has ended" : "");
}

std::string phrase_for_doing(const Group& group, std::uint64_t count) {
  return phrase_for_doing(group.waits_for, count, group.idle);
}

std::string phrase_for_doing(const ResourceView& awaited, std::uint64_t count, bool idle) {
  const std::string_view ending = count == 1 ? "s" : "";
  if (awaited.kind == WaitKind::running && !awaited.name.empty())
    return fmt::format("{} {}", count == 1 ? "is" : "are", awaited.name);
  if (awaited.kind == WaitKind::running) return fmt::format("run{}", ending);
  if (awaited.kind == WaitKind::sleep) return fmt::format("sleep{}", ending);
  return fmt::format("wait{} for {}", ending, phrase_for(awaited, idle));
}

std::string phrase_for_clients(const PortView& port) {
  std::vector<std::string> parts;
  if (port.unaccepted > 0) parts.push_back(fmt::format("{} unaccepted", port.unaccepted));
  if (port.gave_up > 0) parts.push_back(fmt::format("{} gave up", port.gave_up));
  const bool is_one = port.waiting == 1;
  return fmt::format("{} {} on {}{}", counted(port.waiting, "client"),
                     !port.oldest
                         ? (is_one ? "waits" : "wait")
                         : (is_one ? "has waited " : "have waited up to ") + format_duration(*port.oldest),
                     port.address, parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", ")));
}

std::string phrase_for(const Limit& limit) {
  constexpr std::array<std::string_view, kLimitKindNames.size()> kUnits{
      "open files", "connections", "MiB of memory", "threads and processes"};
  return fmt::format("its limit of {} {} ({})",
                     limit.kind == LimitKind::memory ? limit.most >> 20U : limit.most,
                     kUnits.at(static_cast<std::size_t>(limit.kind)), limit.name);
}

std::string capitalized(std::string_view words) {
  return static_cast<char>(std::toupper(words.front())) + std::string(words.substr(1));
}

std::string_view carrier_noun(SchedulerKind scheduler) { return descriptor_of(scheduler).nouns().carrier; }

std::string carriers_possessive(SchedulerKind scheduler, std::uint32_t count) {
  return fmt::format("{}{}", descriptor_of(scheduler).nouns().brief, count == 1 ? "'s" : "s'");
}

std::string count_threads(const Diagnosis& diagnosis, std::uint64_t count) {
  const bool has_tasks = descriptor_of(diagnosis.runtime).has_tasks && diagnosis.carriers > 0;
  return counted(count, "thread", has_tasks ? "threads and tasks" : "threads");
}

}  // namespace pintrace
