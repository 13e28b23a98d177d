// The opcodes up to 201 are those of the JVM's specification. The rest are HotSpot's own (bytecodes.hpp).
#include "runtimes/hotspot/code/bytecode.hpp"

#include <algorithm>

#include "runtimes/hotspot/libraries/known_calls.hpp"

namespace pintrace::hotspot {
namespace {

using Role = Instruction::Role;

enum Opcode : std::uint8_t {
  kConstant = 18,
  kWideConstant = 19,
  kLoadInt = 21,
  kFirstShortLoad = 26,
  kLoadThis = 42,
  kFirstElement = 46,
  kStoreInt = 54,
  kFirstShortStore = 59,
  kFirstElementStore = 79,
  kPop = 87,
  kPopTwo = 88,
  kCopy = 89,
  kIncrement = 132,
  kFirstTest = 153,
  kGoTo = 167,
  kLeaveSubroutine = 169,
  kTableSwitch = 170,
  kLookUpSwitch = 171,
  kFirstReturn = 172,
  kReturnNothing = 177,
  kGetStatic = 178,
  kPutStatic = 179,
  kGetField = 180,
  kPutField = 181,
  kCallVirtual = 182,
  kCallStatic = 184,
  kCallDynamic = 186,
  kThrow = 191,
  kCast = 192,
  kWide = 196,
  kNewArrays = 197,
  kIfNull = 198,
  kIfNotNull = 199,
  kFarGoTo = 200,
  kBreakpoint = 202
};

// A digit for each opcode, twenty to a row. Switches, fields and calls have what their operands say.
constexpr std::string_view kLengths =
    "11111111111111112323"
    "32222211111111111111"
    "11111111111111222221"
    "11111111111111111111"
    "11111111111111111111"
    "11111111111111111111"
    "11111111111131111111"
    "11111111111113333333"
    "33333333320011111133"
    "33333553231133110433"
    "55";
constexpr std::string_view kTaken =
    "00000000000000000000"
    "00000000000000000000"
    "00000022222222121211"
    "11122221111222211113"
    "43433331212323422424"
    "24242424242424241212"
    "23232324242401112221"
    "11222111422441111112"
    "22222220001112121000"
    "00000000111111110011"
    "00";
constexpr std::string_view kLeft =
    "01111111122111221111"
    "21212111112222111122"
    "22111112121111000000"
    "00000000000000000000"
    "00000000023445621212"
    "12121212121212121212"
    "12121212121202121121"
    "22121111111110000000"
    "00000000000000000000"
    "00000001111011000100"
    "00";
static_assert(kLengths.size() == kBreakpoint && kTaken.size() == kBreakpoint && kLeft.size() == kBreakpoint);

// HotSpot joins some pairs into one opcode, but leaves the second in its place, so each counts as its first.
std::uint8_t standard_opcode(std::uint8_t opcode) {
  struct Rewritten {
    std::uint8_t last, standard;
  };
  constexpr auto kRewritten = std::to_array<Rewritten>({{210, kGetField},
                                                        {219, kPutField},
                                                        {223, kLoadThis},
                                                        {226, kLoadInt},
                                                        {227, kCallVirtual},
                                                        {229, kLookUpSwitch},
                                                        {230, kConstant},
                                                        {231, kWideConstant},
                                                        {232, kReturnNothing},
                                                        {233, kCallVirtual},
                                                        {234, kGetField},
                                                        {235, kPutField},
                                                        {236, kLoadThis},
                                                        {237, kLoadInt}});
  if (opcode < kBreakpoint) return opcode;
  if (opcode == kBreakpoint || opcode > kRewritten.back().last) throw ReadError();
  return std::ranges::lower_bound(kRewritten, opcode, {}, &Rewritten::last)->standard;
}

int words_of_type(std::string_view type) {
  return type.starts_with('V') ? 0 : type.starts_with('J') || type.starts_with('D') ? 2 : 1;
}

// Returns the words of the arguments, and those of the result.
std::pair<int, int> words_of_signature(std::string_view signature) {
  int words = 0;
  std::size_t at = 1;
  for (; at < signature.size() && signature[at] != ')'; ++at) {
    words += words_of_type(signature.substr(at));
    at = std::min(signature.find_first_not_of('[', at), signature.size() - 1);
    if (signature[at] == 'L') at = std::min(signature.find(';', at), signature.size());
  }
  if (at >= signature.size()) throw ReadError();
  return {words, words_of_type(signature.substr(at + 1))};
}

class BytecodeReader {
 public:
  BytecodeReader(const Metadata& metadata, Address method)
      : metadata_(metadata), code_(metadata.code_of(method)) {}

  std::vector<Instruction> read() && {
    for (std::uint32_t at = 0; at < code_.bytes.size();) at += decode(found_.emplace_back(Instruction{at}));
    link();
    find_depths();
    return std::move(found_);
  }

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

  // Until link(), `next` has positions in the code.
  static void add_jump(Instruction& from, std::int64_t distance) {
    from.next.push_back(static_cast<std::size_t>(from.at + distance));
  }

  std::uint32_t decode_switch(Instruction& one, bool is_table) const {
    const std::uint32_t start = (one.at + 4) & ~3U;
    const std::int64_t words =
        is_table ? 4 + number(start + 8, 4) - number(start + 4, 4) : 2 + 2 * number(start + 4, 4);
    if (words < 2 || words > std::ssize(code_.bytes)) throw ReadError();
    add_jump(one, number(start, 4));
    for (std::uint32_t word = 3; word < words; word += is_table ? 1 : 2)
      add_jump(one, number(start + 4 * word, 4));
    return start - one.at + 4 * static_cast<std::uint32_t>(words);
  }

  void decode_field(Instruction& one, std::uint8_t opcode) const {
    const MemberName field = metadata_.member_at(code_, MemberKind::field, operand(one.at));
    const bool loads = opcode == kGetStatic || opcode == kGetField;
    one.role = loads ? Role::load : Role::store;
    one.variable = Instruction::kFirstField + field.index;
    one.takes = opcode >= kGetField ? 1 : 0;
    (loads ? one.leaves : one.takes) += words_of_type(field.signature);
  }

  void decode_call(Instruction& one, std::uint8_t opcode) const {
    const bool is_dynamic = opcode == kCallDynamic;
    // Up to JDK 22, a dynamic call has the complement of its number.
    const bool is_complement = is_dynamic && byte(one.at + 4) != 0;
    one.callee =
        metadata_.member_at(code_, is_dynamic ? MemberKind::dynamic_call : MemberKind::method,
                            static_cast<std::uint16_t>(operand(one.at) ^ (is_complement ? 0xffffU : 0U)));
    std::tie(one.takes, one.leaves) = words_of_signature(one.callee.signature);
    if (!is_dynamic && opcode != kCallStatic) ++one.takes;
    // A dynamic call joins strings, or makes a lambda.
    one.role = is_dynamic || is_plumbing(one.callee) ? Role::plumbing : Role::call;
  }

  void decode_local(Instruction& one, std::uint8_t opcode, bool is_wide) const {
    const bool loads = opcode < kFirstElement;
    const std::uint8_t first_short = loads ? kFirstShortLoad : kFirstShortStore;
    one.role = loads ? Role::load : Role::store;
    one.variable = opcode >= first_short ? (opcode - first_short) % 4U
                   : is_wide             ? static_cast<std::uint16_t>(number(one.at + 2, 2))
                                         : byte(one.at + 1);
  }

  // Returns its length. The subroutines of old compilers are stepped over.
  std::uint32_t decode(Instruction& one) const {
    const bool is_wide = byte(one.at) == kWide;
    const std::uint8_t opcode = standard_opcode(byte(one.at + (is_wide ? 1 : 0)));
    const auto is_in = [&](std::uint8_t first, std::uint8_t end) { return opcode >= first && opcode < end; };
    one.takes = opcode == kNewArrays ? byte(one.at + 3) : kTaken[opcode] - '0';
    one.leaves = kLeft[opcode] - '0';
    if (opcode == kTableSwitch || opcode == kLookUpSwitch) return decode_switch(one, opcode == kTableSwitch);
    const auto length =
        static_cast<std::uint32_t>(is_wide ? (opcode == kIncrement ? 6 : 4) : kLengths[opcode] - '0');
    if (is_in(kLoadInt, kFirstElement) || is_in(kStoreInt, kFirstElementStore))
      decode_local(one, opcode, is_wide);
    if (is_in(kGetStatic, kCallVirtual)) decode_field(one, opcode);
    if (is_in(kCallVirtual, kCallDynamic + 1)) decode_call(one, opcode);
    if (is_in(kFirstElement, kStoreInt)) one.role = Role::element;
    if (is_in(kFirstReturn, kGetStatic)) one.role = Role::gives_result;
    if (opcode == kPop || opcode == kPopTwo) one.role = Role::discard;
    if (opcode == kCopy) one.role = Role::copy;
    if (opcode == kCast) one.role = Role::cast;
    if (opcode == kThrow) one.role = Role::raises;
    const bool jumps = opcode == kGoTo || opcode == kFarGoTo;
    if (!jumps && opcode != kLeaveSubroutine && one.role != Role::gives_result && one.role != Role::raises)
      add_jump(one, length);
    if (jumps || is_in(kFirstTest, kGoTo) || opcode == kIfNull || opcode == kIfNotNull)
      add_jump(one, number(one.at + 1, length - 1));
    return length;
  }

  [[nodiscard]] std::size_t index_at(std::size_t position) const {
    const auto found = std::ranges::lower_bound(found_, position, {}, &Instruction::at);
    if (found == found_.end() || found->at != position) throw ReadError();
    return static_cast<std::size_t>(found - found_.begin());
  }

  void link() {
    constexpr std::size_t kMostHandlers = 16;
    for (std::size_t index = 0; index < found_.size(); ++index) {
      Instruction& one = found_[index];
      for (std::size_t& next : one.next) next = index_at(next);
      for (const ExceptionHandler& handler : code_.handlers) {
        if ((one.role != Role::call && one.role != Role::raises) || one.handlers.size() == kMostHandlers)
          break;
        if (one.at < handler.start || one.at >= handler.end) continue;
        // The handler of a `finally` may cover itself, which is no loop of the program's.
        if (handler.target < handler.start || handler.target > one.at)
          one.handlers.push_back(index_at(handler.target));
        if (handler.type == 0) break;
      }
      for (const std::size_t next : one.next) found_[next].previous.push_back(index);
      for (const std::size_t next : one.handlers) found_[next].previous.push_back(index);
    }
  }

  void find_depths() {
    std::vector<bool> is_met(found_.size());
    std::vector<std::pair<std::size_t, int>> pending;
    if (!found_.empty()) pending.emplace_back(0, 0);
    while (!pending.empty()) {
      const auto [index, depth] = pending.back();
      pending.pop_back();
      if (is_met[index]) continue;
      is_met[index] = true;
      Instruction& one = found_[index];
      one.depth = depth;
      for (const std::size_t next : one.next)
        pending.emplace_back(next, std::max(depth - one.takes, 0) + one.leaves);
      for (const std::size_t next : one.handlers) pending.emplace_back(next, 1);
    }
  }

  const Metadata& metadata_;
  MethodCode code_;
  std::vector<Instruction> found_;
};

}  // namespace

std::vector<Instruction> read_instructions(const Metadata& metadata, Address method) {
  return BytecodeReader(metadata, method).read();
}

}  // namespace pintrace::hotspot
