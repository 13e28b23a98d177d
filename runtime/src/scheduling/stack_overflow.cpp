#include "scheduling/stack_overflow.hpp"

#include <unistd.h>

#include <array>
#include <charconv>
#include <mutex>
#include <string_view>

#include "scheduling/carrier.hpp"
#include "scheduling/printable.hpp"

namespace green::detail {
namespace {

constexpr std::size_t kSignalStackSize = std::size_t{64} * 1024;

struct sigaction previous_action{};

void say(std::string_view text) noexcept { std::ignore = write(STDERR_FILENO, text.data(), text.size()); }

void say(std::uint64_t number) noexcept {
  std::array<char, 20> digits{};
  say({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
}

void report_if_overflow(const std::byte* fault) noexcept {
  const Carrier* carrier = Carrier::current();
  const Task* task = carrier != nullptr ? carrier->mounted() : nullptr;
  if (task == nullptr || fault >= task->stack || fault < task->stack - StackPool::guard_size()) return;
  say("green: stack overflow in thread \"");
  say(Printable(task->name).c_str());
  say("\" (id ");
  say(task->record.id);
  say("). Its stack has ");
  say(carrier->group().stacks().stack_size());
  say(" bytes; raise stack_size in the scheduler's options, or recurse less.\n");
}

void on_fault(int signal, siginfo_t* info, void* context) {
  report_if_overflow(static_cast<const std::byte*>(info->si_addr));
  if (previous_action.sa_handler == SIG_DFL || previous_action.sa_handler == SIG_IGN) {
    sigaction(signal, &previous_action, nullptr);
    if (info->si_code <= 0) raise(signal);  // a process sent it, so returning would not raise it again
  } else if ((previous_action.sa_flags & SA_SIGINFO) != 0) {
    previous_action.sa_sigaction(signal, info, context);
  } else {
    previous_action.sa_handler(signal);
  }
}

}  // namespace

StackOverflowReporter::StackOverflowReporter() : signal_stack_(kSignalStackSize) {
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action{};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &previous_action);
  });
  const stack_t stack{.ss_sp = signal_stack_.data(), .ss_flags = 0, .ss_size = signal_stack_.size()};
  if (sigaltstack(&stack, &previous_) != 0) throw_system_error("sigaltstack");
}

StackOverflowReporter::~StackOverflowReporter() { sigaltstack(&previous_, nullptr); }

}  // namespace green::detail
