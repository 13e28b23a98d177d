// The JSON of an event and of its parts.
#pragma once

#include "formats/json/json_text.hpp"
#include "model/event.hpp"

namespace pintrace {

// Leaves the field out if there is no thread.
void write_thread(JsonText& json, std::string_view key, const std::optional<ThreadName>& thread);
void write_os_thread(JsonText& json, std::string_view key, const OsThread& thread);
void write_address(JsonText& json, std::uint64_t address);
void write_held_monitors(JsonText& json, const std::vector<HeldMonitor>& monitors);
// An array of frames.
void write_frame(JsonText& json, const Frame& frame);
std::string render_json_stack(const Stack& stack);

// As one object. With a cache, equal stacks are rendered once.
class StackCache;
void write_event(JsonText& json, const Event& event, StackCache* stacks = nullptr);

}  // namespace pintrace
