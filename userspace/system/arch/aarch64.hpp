#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace pintrace::processor {

// DWARF's numbers for the registers.
inline constexpr int kFramePointer = 29, kStackPointer = 31, kProgramCounter = 32;
// perf's numbers for the same, and for the one that has the position of HotSpot's interpreter.
inline constexpr unsigned kSampledFp = 29, kSampledSp = 31, kSampledPc = 32, kSampledPosition = 22;
inline constexpr bool kVdsoDescribesFrames = false;

// Takes the signature off, with XPACLRI, which older processors ignore.
inline std::uint64_t code_address_in(std::uint64_t return_address) {
  asm("mov x30, %0\n\thint #7\n\tmov %0, x30" : "+r"(return_address) : : "x30");
  return return_address;
}

// In bytes: glibc's mutex, and the way from musl's pthread_t to its pointer to the values of keys.
inline constexpr std::uint32_t kGlibcMutexSize = 48, kMuslKeyValues = 112;

// Words below the frame pointer of HotSpot's interpreted frames, and of its calls into Java.
inline constexpr std::uint64_t kLocals = 8, kBytecodePointer = 9, kMonitorTop = 10, kCallWrapper = 8;

// The last two here each recognize instructions at the start of some code, and return an offset in them.
inline constexpr std::size_t kInstructionAlignment = 4, kClearingStoreSize = 4;

inline std::uint32_t instruction_at(std::string_view code, std::size_t index) {
  std::uint32_t word = 0;
  if (code.size() >= (index + 1) * sizeof word)
    code.copy(reinterpret_cast<char*>(&word), sizeof word, index * sizeof word);
  return word;
}

// ldr xN, [x28, OFFSET]; mov sp, xN
inline std::optional<std::uint32_t> loads_stack_pointer_from_thread(std::string_view code) {
  const std::uint32_t load = instruction_at(code, 0);
  if ((load & 0xffc003e0U) != 0xf9400380U || instruction_at(code, 1) != (0x9100001fU | (load & 31U) << 5U))
    return std::nullopt;
  return (load >> 10U & 0xfffU) * 8;
}

// str wzr, [sp, OFFSET]
inline std::optional<std::uint32_t> clears_int_on_stack(std::string_view code) {
  const std::uint32_t store = instruction_at(code, 0);
  if ((store & 0xffc003ffU) != 0xb90003ffU) return std::nullopt;
  return (store >> 10U & 0xfffU) * 4;
}

}  // namespace pintrace::processor
