// The bare context switch, ours (`green`) or Boost.Context's (`boost`), called as a scheduler calls it: from
// a function that then returns.
#include <boost/context/detail/fcontext.hpp>

#include <cstdlib>

#include "harness.hpp"
#include "platform/processor.hpp"

namespace {

namespace context = boost::context::detail;
using green::detail::FloatControl;

pintrace_context main_context;
pintrace_context other_context;

GREEN_OPAQUE void switch_ours(pintrace_context& from, const pintrace_context& to) {
  if (FloatControl::read() != FloatControl()) std::abort();
  green::detail::jump(from, to, &from);
}

GREEN_OPAQUE void switch_boost(context::fcontext_t& peer) {
  peer = context::jump_fcontext(peer, nullptr).fctx;
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Arguments arguments(argc, argv);
  std::vector<std::byte> stack(std::size_t{64} * 1024);
  std::byte* top = stack.data() + stack.size();
  if (arguments.row == "green") {
    other_context = green::detail::make_context(top, [] {
      for (;;) switch_ours(other_context, main_context);
    });
    bench::print_samples(arguments.operations, [](int operations) {
      for (int count = 0; count < operations / 2; ++count) switch_ours(main_context, other_context);
    });
    return 0;
  }
  context::fcontext_t other = context::make_fcontext(top, stack.size(), [](context::transfer_t caller) {
    for (;;) switch_boost(caller.fctx);
  });
  bench::print_samples(arguments.operations, [&](int operations) {
    for (int count = 0; count < operations / 2; ++count) switch_boost(other);
  });
}
