// libstdc++ has the same demangler, but offers no way to stop it. libiberty prints through a callback.
#include "system/symbols/demangle.hpp"

#define HAVE_DECL_BASENAME 1  // or libiberty.h declares it differently from libc
#include <libiberty/demangle.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string_view>

namespace pintrace {
namespace {

// The parser recurses for each byte. libstdc++ has the same limit.
constexpr std::size_t kLongestMangled = 1024;
constexpr std::size_t kLongestDemangled = std::size_t{64} * 1024;
constexpr int kMostComponents = 32 * 1024;

// Counts a shared component once for each use, as the printer visits it. The limit on the text is not enough,
// since the printer also searches parts of the tree without printing anything.
bool is_small_tree(const demangle_component* node, int& components_left) {
  if (node == nullptr) return true;
  if (--components_left < 0) return false;
  switch (node->type) {
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_EXTENDED_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_FIXED_TYPE:
    case DEMANGLE_COMPONENT_SUB_STD:
    case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
    case DEMANGLE_COMPONENT_FUNCTION_PARAM:
    case DEMANGLE_COMPONENT_CHARACTER:
    case DEMANGLE_COMPONENT_NUMBER:
    case DEMANGLE_COMPONENT_UNNAMED_TYPE:
      return true;
    case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
      return is_small_tree(node->u.s_extended_operator.name, components_left);
    case DEMANGLE_COMPONENT_CTOR:
      return is_small_tree(node->u.s_ctor.name, components_left);
    case DEMANGLE_COMPONENT_DTOR:
      return is_small_tree(node->u.s_dtor.name, components_left);
    case DEMANGLE_COMPONENT_LAMBDA:
    case DEMANGLE_COMPONENT_DEFAULT_ARG:
      return is_small_tree(node->u.s_unary_num.sub, components_left);
    default:
      return is_small_tree(node->u.s_binary.left, components_left) &&
             is_small_tree(node->u.s_binary.right, components_left);
  }
}

// The only way out of the printer, which allocates nothing and so leaks nothing.
struct TextTooLong {};

void append_demangled(const char* piece, std::size_t size, void* result) {
  std::string& text = *static_cast<std::string*>(result);
  if (text.size() + size > kLongestDemangled) throw TextTooLong();
  text.append(piece, size);
}

// In a conversion operator ("cv"), the parser reads the arguments of a template parameter ("T_I", "T0_I")
// twice, so nesting them takes exponential time.
bool is_slow_to_parse(std::string_view symbol) {
  constexpr int kMostReadTwice = 8;
  int count = 0;
  for (std::size_t at = symbol.find("cv"); (at = symbol.find("_I", at)) != std::string_view::npos; ++at) {
    if (symbol[symbol.find_last_not_of("0123456789", at - 1)] == 'T') ++count;
  }
  return count > kMostReadTwice;
}

// The printer makes its searches only for these operators on parameter packs.
bool may_have_pack(std::string_view symbol) {
  return std::ranges::any_of(std::array{"Dp", "sp", "sZ", "sP"},
                             [&](const char* code) { return symbol.find(code) != std::string_view::npos; });
}

bool print_demangled(const std::string& symbol, std::string& text) {
  // This is the better parser, since it tries both of the forms that compilers have used for dependent names.
  if (!may_have_pack(symbol))
    return cplus_demangle_v3_callback(symbol.c_str(), DMGL_NO_OPTS, &append_demangled, &text) != 0;
  void* memory = nullptr;
  demangle_component* tree = cplus_demangle_v3_components(symbol.c_str(), DMGL_NO_OPTS, &memory);
  const std::unique_ptr<void, decltype(&std::free)> owner(memory, &std::free);
  int components_left = kMostComponents;
  return tree != nullptr && is_small_tree(tree, components_left) &&
         cplus_demangle_print_callback(DMGL_NO_OPTS, tree, &append_demangled, &text) != 0;
}

}  // namespace

std::optional<std::string> demangle(const std::string& symbol) {
  if (symbol.size() > kLongestMangled || is_slow_to_parse(symbol)) return std::nullopt;
  try {
    std::string text;
    return print_demangled(symbol, text) ? std::optional(std::move(text)) : std::nullopt;
  } catch (const TextTooLong&) {
    return std::nullopt;
  }
}

}  // namespace pintrace
