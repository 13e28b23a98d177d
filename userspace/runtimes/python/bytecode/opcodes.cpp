#include "runtimes/python/bytecode/opcodes.hpp"

#include <span>
#include <sstream>

namespace pintrace::python {
namespace {

namespace opcode_tables {

struct Family {
  OpcodeRole role;
  std::uint8_t caches;
  const char* numbers;
};

using enum OpcodeRole;

// An opcode that is not listed has the role `other`, and no caches. A test compares these with each release.
// clang-format off
constexpr auto kPython311 = std::to_array<Family>({
    {nothing, 0, "9 135 149-151"}, {extension, 0, "34 144"},
    {before_call, 1, "64-67 72-73 76-81 113 121 127 141 143 166"}, {constant, 0, "44 100"},
    {load, 0, "45-46 124 137"}, {load_name, 0, "101"}, {load_global, 5, "47-48 55 116"},
    {attribute, 4, "39-43 106"}, {attribute, 10, "56-59 62-63 160"}, {store, 0, "125 138 161 167"},
    {store_name, 0, "90 97"}, {unpack, 0, "94"}, {unpack, 1, "92 177-180"}, {copy, 0, "120"},
    {discard, 0, "1"}, {ends_statement, 0, "35 54 61 89 91 96 98 126 139"}, {ends_statement, 1, "60 168-170"},
    {ends_statement, 4, "95 153-154 158-159"}, {call, 0, "142"}, {call, 4, "22-24 171"},
    {with, 0, "49 52-53"}, {awaitable, 0, "69 131"}, {send, 0, "123"}, {iterate, 0, "93"},
    {iterate_async, 0, "51"}, {test_back, 0, "173-176"}, {test, 0, "111-112 114-115 128-129"},
    {jump, 0, "110"}, {jump_back, 0, "38 134 140"}, {returns, 0, "83"}, {raises, 0, "119 130"},
    {other, 1, "3-8 13-14 16 122"}, {other, 2, "26-29 107"}, {other, 4, "17-21 25"},
});
constexpr auto kPython312 = std::to_array<Family>({
    {hidden, 0, "253-254"}, {nothing, 0, "5 9 55 135 149 151 240 252"}, {extension, 0, "144"},
    {constant, 0, "84 100"}, {load, 0, "86 88 124 127 137"}, {load_name, 0, "101"},
    {load_global, 4, "111-112 116"}, {attribute, 9, "70 72-73 76-82 106"}, {store, 0, "125 138 154 158"},
    {store_name, 0, "90 97"}, {unpack, 0, "94"}, {unpack, 1, "92 161 166-167"}, {copy, 0, "120"},
    {discard, 0, "1"}, {ends_statement, 0, "4 27 35 54 61 89 91 96 98 126 139 251"},
    {ends_statement, 1, "60 159-160"}, {ends_statement, 4, "95 113 148 153"}, {call, 0, "142 244"},
    {call, 3, "23-24 28-29 34 38-48 56 171 241"}, {with, 0, "49 52-53"}, {awaitable, 0, "69 131"},
    {send, 1, "123 168"}, {iterate, 1, "62-65 93 248"}, {iterate_async, 0, "51"},
    {test, 0, "114-115 128-129 238-239 249-250"}, {jump, 0, "110 245"}, {jump_back, 0, "134 140 246"},
    {returns, 0, "83 121 242 247"}, {raises, 0, "119 130"},
    {other, 1, "6-8 10 13-14 16 18-22 25 57-59 66-67 107 122 141 237"},
});
constexpr auto kPython313 = std::to_array<Family>({
    {hidden, 0, "70 247 254"}, {nothing, 0, "8 12 30 62 94 149 207 236 238"}, {extension, 0, "71"},
    {constant, 0, "83"}, {load, 0, "84-85 87"}, {load_two, 0, "88"}, {load_name, 0, "92"},
    {load_global, 4, "91 203-204"}, {attribute, 9, "82 191-202"}, {store, 0, "109-110"},
    {store_two, 0, "112"}, {store_and_load, 0, "111"}, {store_name, 0, "113-114"}, {unpack, 0, "116"},
    {unpack, 1, "117 220-222"}, {copy, 0, "61"}, {discard, 0, "32"},
    {ends_statement, 0, "9-11 31 33 38 63-67 237"}, {ends_statement, 1, "39 212-213"},
    {ends_statement, 4, "108 209-211"}, {call, 0, "54 57 245-246"}, {call, 3, "53 162-181 244"},
    {with, 0, "1-2 44"}, {awaitable, 0, "21 73"}, {send, 1, "104 208"}, {iterate, 1, "72 187-190 243"},
    {iterate_async, 0, "18"}, {test, 1, "97-100 250-253"}, {jump, 0, "79 248"}, {jump_back, 0, "78"},
    {jump_back, 1, "77 249"}, {returns, 0, "36 103 239-240"}, {raises, 0, "101-102"},
    {other, 1, "3 5 45 58-59 93 150-161 182-186 205-206 242"}, {other, 3, "40 214-219"},
});
constexpr auto kPython314 = std::to_array<Family>({
    {hidden, 0, "238 254-255"}, {nothing, 0, "7 10 27-28 60 97 128 196 236 240 245"}, {extension, 0, "69"},
    {constant, 0, "82 190-191"}, {load, 0, "83-84 86 88"}, {load_two, 0, "87 89"}, {load_name, 0, "93"},
    {load_global, 4, "92 192-193"}, {attribute, 9, "80 177-189"}, {special_method, 0, "95"},
    {store, 0, "111-112"}, {store_two, 0, "114"}, {store_and_load, 0, "113"}, {store_name, 0, "115-116"},
    {unpack, 0, "118"}, {unpack, 1, "119 209-211"}, {copy, 0, "59"}, {discard, 0, "31"},
    {ends_statement, 0, "8-9 29-30 32 37 61-65 68 234-235 248"}, {ends_statement, 1, "38 201-202"},
    {ends_statement, 4, "110 198-200"}, {call, 0, "4 252"}, {call, 3, "52 55 143-165 250-251"},
    {with, 0, "43"}, {awaitable, 0, "19 71"}, {send, 1, "106 197"}, {iterate, 1, "70 171-174 237"},
    {iterate_async, 0, "15"}, {test, 1, "100-103 241-244"}, {jump, 0, "77 239"}, {jump_back, 0, "76"},
    {jump_back, 1, "75 175-176 253"}, {returns, 0, "35 246"}, {raises, 0, "104-105"},
    {other, 1, "56-57 96 166-170 194-195 249"}, {other, 3, "39 203-208"}, {other, 5, "3 44 129-142"},
});
// clang-format on

std::array<Opcode, 256> index_by_number(std::span<const Family> families) {
  std::array<Opcode, 256> opcodes{};
  for (const Family& family : families) {
    std::istringstream numbers(family.numbers);
    for (std::size_t first = 0; numbers >> first;) {
      std::size_t last = first;
      if (numbers.peek() == '-') numbers.ignore() >> last;
      for (; first <= last; ++first) opcodes.at(first) = {family.role, family.caches};
    }
  }
  return opcodes;
}

}  // namespace opcode_tables
}  // namespace

const std::array<Opcode, 256>& opcodes_of(std::uint32_t minor) {
  using namespace opcode_tables;
  static const std::array releases{index_by_number(kPython311), index_by_number(kPython312),
                                   index_by_number(kPython313), index_by_number(kPython314)};
  return releases.at(minor - 11);
}

}  // namespace pintrace::python
