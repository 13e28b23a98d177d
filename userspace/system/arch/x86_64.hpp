#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace pintrace::processor {

// DWARF's numbers for the registers.
inline constexpr int kFramePointer = 6, kStackPointer = 7, kProgramCounter = 16;
// perf's numbers for the same, and for the one that has the position of HotSpot's interpreter.
inline constexpr unsigned kSampledFp = 6, kSampledSp = 7, kSampledPc = 8, kSampledPosition = 21;
inline constexpr bool kVdsoDescribesFrames = true;

inline std::uint64_t code_address_in(std::uint64_t return_address) { return return_address; }

// In bytes: glibc's mutex, and the way from musl's pthread_t to its pointer to the values of keys.
inline constexpr std::uint32_t kGlibcMutexSize = 40, kMuslKeyValues = 128;

// Words below the frame pointer of HotSpot's interpreted frames, and of its calls into Java.
inline constexpr std::uint64_t kLocals = 7, kBytecodePointer = 8, kMonitorTop = 9, kCallWrapper = 6;

// The next two each recognize instructions at the start of some code, and return an offset in them.
inline constexpr std::size_t kInstructionAlignment = 1, kClearingStoreSize = 8;

// mov rsp, [r15 + OFFSET]
inline std::optional<std::uint32_t> loads_stack_pointer_from_thread(std::string_view code) {
  std::uint32_t offset = 0;
  if (!code.starts_with("\x49\x8b\xa7")) return std::nullopt;
  code.copy(reinterpret_cast<char*>(&offset), sizeof offset, 3);
  return offset;
}

// mov dword [rsp + OFFSET], 0
inline std::optional<std::uint32_t> clears_int_on_stack(std::string_view code) {
  using namespace std::string_view_literals;
  if (!code.starts_with("\xc7\x44\x24") || code.size() < kClearingStoreSize ||
      code.substr(4, 4) != "\0\0\0\0"sv)
    return std::nullopt;
  return static_cast<std::uint8_t>(code[3]);
}

}  // namespace pintrace::processor
