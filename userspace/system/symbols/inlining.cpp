#include "system/symbols/inlining.hpp"

namespace pintrace {

std::size_t innermost_still_running(std::span<const Frame> now, std::span<const Frame> then) {
  std::size_t at = now.size() - 1;
  for (std::size_t earlier = then.size(); at > 0 && earlier-- > 1; --at) {
    if (then[earlier].function != now[at].function || then[earlier].line != now[at].line ||
        then[earlier - 1].function != now[at - 1].function)
      break;
  }
  return at;
}

}  // namespace pintrace
