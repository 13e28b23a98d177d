#include "runtimes/python/python_frames.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "bpf/runtimes/python_copy.h"
#include "system/process/copier.hpp"

namespace pintrace::python {
namespace {

// Each entry starts with the only byte that has its top bit set. That byte has the entry's form, and the
// count of instructions that it covers, less one.
int line_at(std::span<const std::uint8_t> table, int first_line, std::uint64_t instruction) {
  constexpr unsigned kFirstOneLineForm = 10, kFirstLongForm = 13, kNoLine = 15, kMore = 64;
  auto line = static_cast<std::uint32_t>(first_line);
  std::uint64_t covered = 0;
  for (std::size_t at = 0; at < table.size() && covered <= instruction; ++at) {
    if (table[at] < 0x80) continue;
    const unsigned form = table[at] >> 3U & 15U;
    covered += (table[at] & 7U) + 1;
    if (form >= kFirstOneLineForm && form < kFirstLongForm) line += form - kFirstOneLineForm;
    if (form < kFirstLongForm || form == kNoLine) continue;
    std::uint32_t step = 0;
    for (unsigned shift = 0; shift < 32 && ++at < table.size(); shift += 6) {
      step |= (table[at] & (kMore - 1)) << shift;
      if ((table[at] & kMore) == 0) break;
    }
    line += (step & 1U) != 0 ? -(step >> 1U) : step >> 1U;
  }
  return std::max(static_cast<int>(line), 0);
}

std::string_view after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.rfind(mark);
  return at != std::string_view::npos ? text.substr(at + mark.size()) : std::string_view();
}

std::string_view path_in_release(std::string_view file) {
  const std::string_view rest = std::max(after(file, "/lib/python3."), after(file, "/lib64/python3."));
  return rest.substr(rest.find('/') + 1);
}

std::string top_module_in(std::string_view path) {
  return std::string(path.substr(0, path.find_first_of("/.>")));
}

}  // namespace

Call read_call(const Objects& objects, Address frame) {
  const Memory& memory = objects.memory();
  return {frame, python_untagged(memory.require(frame + objects.python().layout.frame_code)),
          memory.require(frame + PY_FRAME_POSITION)};
}

Calls read_calls(const Objects& objects, Address thread) {
  const python_layout& layout = objects.python().layout;
  const Memory& memory = objects.memory();
  Calls calls;
  Copier reader(memory);
  Address frame = python_frame_of(&reader, &layout, thread);
  try {
    for (int count = 0; frame != 0 && count < PY_MOST_FRAMES; ++count) {
      if (memory.require<std::uint8_t>(frame + layout.frame_owner) < PY_OWNED_BY_INTERPRETER)
        calls.innermost_first.push_back(read_call(objects, frame));
      frame = memory.require(frame + layout.frame_previous);
    }
  } catch (const ReadError&) {
    return calls;
  }
  calls.is_whole = frame == 0 && !reader.has_failed();
  return calls;
}

std::vector<Address> read_operands(const Objects& objects, const Call& call) {
  constexpr std::uint32_t kMostOperands = 256;
  const Interpreter& python = objects.python();
  const Memory& memory = objects.memory();
  const Address locals = call.frame + python.layout.frame_locals;
  const auto first = memory.require<std::uint16_t>(call.code + python.offsets.local_count);
  const auto room = memory.require<std::uint16_t>(call.code + python.offsets.stack_size);
  const std::uint64_t top = python.minor >= 14
                                ? (memory.require(call.frame + PY_FRAME_TOP) - locals) / sizeof(Address)
                                : memory.require<std::uint32_t>(call.frame + PY_FRAME_TOP);
  std::vector<Address> operands(std::min<std::uint64_t>({top - first, room, kMostOperands}));
  const auto bytes = std::as_writable_bytes(std::span(operands));
  if (memory.read_some(locals + first * sizeof(Address), bytes) != bytes.size()) throw ReadError();
  std::ranges::transform(operands, operands.begin(), python_untagged);
  return operands;
}

std::uint32_t position_in_code(const Interpreter& python, const Call& call) {
  const Address start = call.code + python.offsets.bytecodes;
  return call.position >= start ? static_cast<std::uint32_t>((call.position - start) / 2) : 0;
}

std::string module_of(const Frame& frame) {
  if (frame.origin == FrameOrigin::own || !frame.file.ends_with(".py")) return {};
  std::string_view path =
      frame.origin == FrameOrigin::library ? after(frame.file, "-packages/") : path_in_release(frame.file);
  if (path.empty()) return {};
  path.remove_suffix(std::min(path.size(), std::string_view(".py").size()));
  std::string module(path);
  std::ranges::replace(module, '/', '.');
  return module;
}

void mark_origin(Frame& frame) {
  const std::string_view file = frame.file;
  const std::string_view in_package = after(file, "-packages/");
  const std::string_view in_release = path_in_release(file);
  if (!in_package.empty()) {
    frame.origin = FrameOrigin::library;
    frame.module = top_module_in(in_package);
  } else if (!in_release.empty() || file.starts_with("<frozen ")) {
    frame.origin = FrameOrigin::runtime;
    frame.module = top_module_in(in_release.empty() ? after(file, " ") : in_release);
  } else {
    frame.origin = FrameOrigin::own;
    frame.module = top_module_in(base_name(file));
  }
}

const FrameNamer::Code& FrameNamer::code_at(Address address) {
  constexpr std::uint64_t kLongestTable = std::uint64_t{256} * 1024;
  constexpr std::size_t kMostCodes = 65'536;
  if (const auto known = codes_.find(address); known != codes_.end()) return known->second;
  const Memory& memory = objects_.memory();
  Code code;
  code.frame.function = objects_.text_of(memory.require(address + PY_CODE_QUALIFIED_NAME));
  code.frame.file = objects_.text_of(memory.require(address + PY_CODE_FILE));
  code.frame.line = memory.require<std::int32_t>(address + objects_.python().offsets.first_line);
  code.frame.language = Language::python;
  mark_origin(code.frame);
  const Address table = memory.require(address + PY_CODE_LINES);
  const auto size = memory.require<std::uint64_t>(table + PY_SIZE);
  code.lines.resize(size <= kLongestTable ? size : 0);
  // Without all of them, no line is better than a wrong one.
  if (memory.read_some(table + PY_BYTES_DATA, std::as_writable_bytes(std::span(code.lines))) != size)
    code.lines = {};
  if (codes_.size() == kMostCodes) codes_.clear();
  return codes_.emplace(address, std::move(code)).first->second;
}

Stack FrameNamer::name(const Calls& calls) {
  Stack stack{{}, true};
  try {
    for (const Call& call : calls.innermost_first) {
      if (is_hidden(call)) continue;
      const Code& code = code_at(call.code);
      const std::uint32_t instruction = position_in_code(objects_.python(), call);
      Frame& frame = stack.frames.emplace_back(code.frame);
      frame.line = code.lines.empty() ? 0 : line_at(code.lines, frame.line, instruction);
    }
  } catch (const ReadError&) {
    return stack;
  }
  stack.truncated = !calls.is_whole;
  return stack;
}

}  // namespace pintrace::python
