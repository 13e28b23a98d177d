// The opcodes up to 201 are those of the JVM's specification. The rest are HotSpot's own (bytecodes.hpp).
#include "runtimes/hotspot/stacks/call_shape.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace pintrace::hotspot {
namespace {

enum class OpcodeRole : std::uint8_t { other, local, field, static_field, ends_statement, test, jump, call };

struct OpcodeRange {
  std::uint8_t last;
  std::uint8_t length;  // 0 if it varies, or is unknown
  OpcodeRole role = OpcodeRole::other;
};

// HotSpot joins some pairs into one opcode, but leaves the second in its place, so each counts as its first.
constexpr auto kOpcodes = std::to_array<OpcodeRange>({{15, 1},
                                                      {16, 2},
                                                      {17, 3},
                                                      {18, 2},
                                                      {20, 3},
                                                      {24, 2},
                                                      {25, 2, OpcodeRole::local},
                                                      {41, 1},
                                                      {45, 1, OpcodeRole::local},
                                                      {53, 1},
                                                      {58, 2, OpcodeRole::ends_statement},
                                                      {88, 1, OpcodeRole::ends_statement},
                                                      {131, 1},
                                                      {132, 3},
                                                      {152, 1},
                                                      {166, 3, OpcodeRole::test},
                                                      {167, 3, OpcodeRole::jump},
                                                      {168, 3},
                                                      {169, 2},
                                                      {171, 0},
                                                      {177, 1, OpcodeRole::ends_statement},
                                                      {178, 3, OpcodeRole::static_field},
                                                      {179, 3, OpcodeRole::ends_statement},
                                                      {180, 3, OpcodeRole::field},
                                                      {181, 3, OpcodeRole::ends_statement},
                                                      {184, 3, OpcodeRole::call},
                                                      {185, 5, OpcodeRole::call},
                                                      {186, 5},
                                                      {187, 3},
                                                      {188, 2},
                                                      {189, 3},
                                                      {190, 1},
                                                      {191, 1, OpcodeRole::ends_statement},
                                                      {193, 3},
                                                      {195, 1, OpcodeRole::ends_statement},
                                                      {196, 0},
                                                      {197, 4},
                                                      {199, 3, OpcodeRole::test},
                                                      {200, 5, OpcodeRole::jump},
                                                      {201, 5},
                                                      {202, 0},
                                                      {210, 3, OpcodeRole::field},
                                                      {219, 3, OpcodeRole::ends_statement},
                                                      {223, 1, OpcodeRole::local},
                                                      {226, 2},
                                                      {227, 3, OpcodeRole::call},
                                                      {229, 0},
                                                      {230, 2},
                                                      {231, 3},
                                                      {232, 1},
                                                      {233, 3, OpcodeRole::call},
                                                      {234, 3, OpcodeRole::field},
                                                      {235, 3, OpcodeRole::ends_statement},
                                                      {236, 1, OpcodeRole::local},
                                                      {237, 2},
                                                      {255, 0}});

struct CallInCode {
  std::uint32_t at = 0;
  std::string name;
  std::uint64_t receiver = 0;  // stands for the variable and the fields that its statement starts with
};

struct Branch {
  std::int64_t at = 0, target = 0;
  bool is_test = false;
};

class BytecodeScan {
 public:
  BytecodeScan(const Metadata& metadata, const MethodCode& code) : metadata_(metadata), code_(code) {
    for (std::uint32_t at = 0; at < code.bytes.size();) at += decode(at);
  }

  std::vector<CallInCode> calls;
  std::vector<Branch> branches;

 private:
  [[nodiscard]] std::uint8_t byte(std::uint32_t at) const {
    if (at >= code_.bytes.size()) throw ReadError();
    return code_.bytes[at];
  }
  [[nodiscard]] std::int64_t number(std::uint32_t at, std::uint32_t size) const {
    std::int64_t value = byte(at) < 128 ? byte(at) : byte(at) - 256;
    for (std::uint32_t next = 1; next < size; ++next) value = value * 256 + byte(at + next);
    return value;
  }
  // The JVM has rewritten these in the processor's own byte order.
  [[nodiscard]] std::uint16_t operand(std::uint32_t at) const {
    return static_cast<std::uint16_t>(byte(at + 1) + 256 * byte(at + 2));
  }

  [[nodiscard]] std::uint32_t varying_length(std::uint32_t at) const {
    enum : std::uint8_t {
      kIncrement = 132,
      kTable = 170,
      kLookUp = 171,
      kWide = 196,
      kLinear = 228,
      kBinary
    };
    const std::uint8_t opcode = byte(at);
    if (opcode == kWide) return byte(at + 1) == kIncrement ? 6 : 4;
    if (opcode != kTable && opcode != kLookUp && opcode != kLinear && opcode != kBinary) throw ReadError();
    const std::uint32_t start = (at + 4) & ~3U;
    const std::int64_t words =
        opcode == kTable ? 4 + number(start + 8, 4) - number(start + 4, 4) : 2 + 2 * number(start + 4, 4);
    if (words < 2 || words > std::ssize(code_.bytes)) throw ReadError();
    return start - at + 4 * static_cast<std::uint32_t>(words);
  }

  void note_load(std::uint32_t at, OpcodeRole role) {
    enum : std::uint8_t { kWithOperand = 25, kFirstShort = 42, kLastShort = 45 };
    const std::uint8_t opcode = byte(at);
    const std::uint64_t which = role != OpcodeRole::local ? 256U + operand(at)
                                : opcode == kWithOperand  ? byte(at + 1)
                                : opcode <= kLastShort    ? opcode - kFirstShort
                                                          : 0;
    is_in_receiver_ = receiver_ == 0 || (is_in_receiver_ && role == OpcodeRole::field);
    if (is_in_receiver_) receiver_ = receiver_ * 65'599 + which + 1;
  }

  std::uint32_t decode(std::uint32_t at) {
    const OpcodeRange& kind = *std::ranges::lower_bound(kOpcodes, byte(at), {}, &OpcodeRange::last);
    if (kind.role == OpcodeRole::call)
      calls.push_back({at, metadata_.called_name(code_, operand(at)), receiver_});
    if (kind.role == OpcodeRole::test || kind.role == OpcodeRole::jump)
      branches.push_back({at, at + number(at + 1, kind.length - 1U), kind.role == OpcodeRole::test});
    if (kind.role >= OpcodeRole::ends_statement) {
      receiver_ = 0;
    } else if (kind.role != OpcodeRole::other) {
      note_load(at, kind.role);
    }
    return kind.length != 0 ? kind.length : varying_length(at);
  }

  const Metadata& metadata_;
  const MethodCode& code_;
  std::uint64_t receiver_ = 0;
  bool is_in_receiver_ = false;
};

}  // namespace

CallShape read_call_shape(const Metadata& metadata, Address method, std::uint32_t position) {
  const MethodCode code = metadata.code_of(method);
  const BytecodeScan found(metadata, code);
  CallShape shape;
  std::int64_t first = position, last = position;
  std::set<std::int64_t> loops;
  for (const Branch& branch : found.branches) {
    if (branch.target > position || branch.at < position) continue;
    loops.insert(branch.target);
    first = std::min(first, branch.target);
    last = std::max(last, branch.at);
  }
  shape.in_loop = !loops.empty();
  shape.in_outer_loop = loops.size() > 1;
  shape.loop_can_end = shape.in_loop && std::ranges::any_of(found.branches, [&](const Branch& branch) {
                         return branch.is_test && branch.at >= first && branch.at <= last;
                       });
  const auto own = std::ranges::find(found.calls, position, &CallInCode::at);
  for (const CallInCode& call : found.calls) {
    if (call.at == position) continue;
    const bool is_inside = call.at >= first && call.at <= last;
    shape.loop_calls_more |= is_inside;
    shape.goes_on |= call.at > last;
    shape.gives_back |=
        call.at > position && own != found.calls.end() && own->receiver != 0 &&
        call.receiver == own->receiver &&
        starts_with_word(call.name, {"release", "put", "offer", "add", "push", "return", "give"});
  }
  return shape;
}

}  // namespace pintrace::hotspot
