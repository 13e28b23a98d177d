// An event as text: the duration and the reason first, then the line to change.
#pragma once

#include "formats/text/style.hpp"
#include "model/event.hpp"

namespace pintrace {

// All results are printable.
std::string describe_thread(const ThreadName& thread);
std::string describe_os_thread(const OsThread& thread);
std::string describe_process(std::uint32_t pid, std::optional<std::uint32_t> namespace_pid,
                             std::string_view name);
std::string labelled_line(std::string_view label, std::string_view line, const Style& style);
std::string labelled_lines(std::string_view label, const std::vector<std::string>& lines, const Style& style);
// Whole lines. `remark` ends the first.
std::string describe_event(const Event& event, const Style& style, std::string_view remark);
// The same, for an event that is shown after its `run`, a "trace" or a "recording", is over.
std::string describe_example(const Event& example, std::string_view run, const Style& style);

}  // namespace pintrace
