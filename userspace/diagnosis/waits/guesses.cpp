#include "diagnosis/waits/guesses.hpp"

#include <span>

#include "base/text.hpp"

namespace pintrace {
namespace {

struct FunctionParts {
  std::string_view type, method;
};

FunctionParts parts_of(const Frame& frame) {
  std::string_view name = frame.function;
  if (frame.language != Language::native)
    return {name.substr(0, name.rfind('.')), name.substr(name.rfind('.') + 1)};
  const std::size_t split = name.rfind("::");
  return split == std::string_view::npos ? FunctionParts{{}, name}
                                         : FunctionParts{name.substr(0, split), name.substr(split + 2)};
}

bool type_has(const Frame& frame, std::string_view word) {
  std::string_view type = parts_of(frame).type;
  if (frame.language == Language::java) type.remove_prefix(type.rfind('.') + 1);
  return type.find(word) != std::string_view::npos;
}

bool is_named_for_waiting(const Frame& frame) {
  const std::string_view method = parts_of(frame).method;
  return starts_with_word(method,
                          {"wait", "await", "sleep", "park", "pause", "idle", "backoff", "back", "block"}) ||
         method.ends_with("Wait") || method.ends_with("Sleep");
}

bool is_named_for_dispatch(const Frame& frame) {
  return starts_with_word(parts_of(frame).method,
                          {"run", "call", "lambda", "invoke", "exec", "proceed", "intercept", "apply"});
}

// The code that has led to one wait.
class Approach {
 public:
  explicit Approach(const Place& place)
      : frames_(
            std::span(place.stack->frames).subspan(std::min(place.call_depth, place.stack->frames.size()))),
        shapes_(std::span(place.shapes).first(std::min(place.shapes.size(), frames_.size()))),
        is_whole_(!place.stack->truncated) {
    for (std::size_t depth = 0; depth < shapes_.size(); ++depth) {
      const bool passes_on =
          is_named_for_dispatch(frames_[depth]) || frames_[depth].origin == FrameOrigin::runtime;
      if (shapes_[depth].uses_result && !passes_on) first_without_result_ = depth + 1;
    }
    for (const Frame& frame : frames_) {
      if (frame.origin != FrameOrigin::runtime && callers_.size() < kMostCallers) callers_.push_back(&frame);
    }
  }

  [[nodiscard]] bool has_shapes() const { return !shapes_.empty(); }
  [[nodiscard]] bool is_runtime_only() const { return is_whole_ && callers_.empty(); }
  [[nodiscard]] bool is_deep() const { return frames_.size() >= 10; }
  [[nodiscard]] bool is_main_thread() const {
    return !frames_.empty() &&
           (parts_of(frames_.back()).method == "main" || frames_.back().function == "<module>");
  }
  [[nodiscard]] bool gives_back() const {
    return std::ranges::any_of(shapes_.first(std::min<std::size_t>(shapes_.size(), 2)),
                               &CallShape::gives_back);
  }
  [[nodiscard]] bool is_in(std::string_view word) const {
    return !callers_.empty() && type_has(*callers_.front(), word);
  }

  [[nodiscard]] bool is_named_for_fetching() const {
    return std::ranges::any_of(callers_, [](const Frame* frame) {
      return starts_with_word(parts_of(*frame).method,
                              {"take", "poll", "dequeue", "receive", "pop", "accept", "select", "idle"});
    });
  }

  // The class of the pool that it borrows from.
  [[nodiscard]] std::optional<std::string> pool() const {
    std::optional<std::string> found;
    for (const Frame* frame : callers_) {
      const auto [type, method] = parts_of(*frame);
      const bool is_pool =
          type_has(*frame, "Pool") && !type_has(*frame, "ThreadPool") && !type_has(*frame, "WorkerPool");
      const bool borrows = starts_with_word(method, {"borrow", "lease"}) || method == "getConnection" ||
                           (is_pool && !is_fetching() &&
                            starts_with_word(method, {"acquire", "get", "take", "checkout", "check", "obtain",
                                                      "reserve", "allocate"}));
      if (borrows && is_pool) return std::string(type);
      if (borrows && !found) found = type;
    }
    return found;
  }

  // Whether the wait is how a loop gets its next piece of work: between the two are only helpers that fetch.
  // `any_loop` is for a wait that needs no loop of its own.
  [[nodiscard]] bool is_fetching(bool any_loop = false) const {
    for (std::size_t depth = 0; depth < shapes_.size(); ++depth) {
      const CallShape& shape = shapes_[depth];
      if (serves(depth) || (any_loop && may_loop_forever(depth))) return true;
      if (!is_named_for_waiting(frames_[depth]) &&
          (is_named_for_dispatch(frames_[depth]) || !shape.uses_result || shape.uses_item))
        break;
    }
    return false;
  }

  // Whether the program has a loop that works not far out, with no request sent on the way from there.
  [[nodiscard]] bool listens() const {
    for (std::size_t depth = 0; depth < shapes_.size(); ++depth) {
      if (frames_[depth].origin == FrameOrigin::runtime) continue;
      if (shapes_[depth].uses_item || depth >= kFarthestLoop) return false;
      if (may_loop_forever(depth)) return true;
    }
    return false;
  }

  [[nodiscard]] bool asks_first() const {
    for (std::size_t depth = 0; depth < shapes_.size(); ++depth) {
      if (shapes_[depth].uses_item && frames_[depth].origin != FrameOrigin::runtime) return true;
      if (serves(depth)) break;
    }
    return false;
  }

  // The depth of a loop around the wait that ends once something has happened.
  [[nodiscard]] std::optional<std::size_t> guard() const {
    for (std::size_t depth = 0; depth < shapes_.size(); ++depth) {
      const CallShape& shape = shapes_[depth];
      if (shape.in_loop)
        return (shape.loop_can_end && !shape.loop_calls_more) || shape.uses_result ? std::optional(depth)
                                                                                   : std::nullopt;
      if (frames_[depth].origin != FrameOrigin::runtime && !is_named_for_waiting(frames_[depth])) break;
    }
    return std::nullopt;
  }

  // Whether it polls, and has work to do afterwards.
  [[nodiscard]] bool polls_before_work() const {
    const auto depth = guard();
    if (!depth || is_fetching()) return false;
    const auto rest = shapes_.subspan(*depth);
    return rest[0].uses_result || rest[0].goes_on ||
           (rest.size() > 1 && rest[1].goes_on && frames_[*depth + 1].origin != FrameOrigin::runtime);
  }

 private:
  static constexpr std::size_t kMostCallers = 4;
  static constexpr std::size_t kFarthestLoop = 12;

  // A loop whose callers wait for a result is part of one piece of work, as when a driver reads a reply.
  [[nodiscard]] bool may_loop_forever(std::size_t depth) const {
    return shapes_[depth].in_loop && depth >= first_without_result_;
  }
  [[nodiscard]] bool serves(std::size_t depth) const {
    return may_loop_forever(depth) && (shapes_[depth].loop_calls_more || !shapes_[depth].loop_can_end);
  }

  std::span<const Frame> frames_;
  std::span<const CallShape> shapes_;
  bool is_whole_;
  std::size_t first_without_result_ = 0;
  std::vector<const Frame*> callers_;  // the first few that are not the runtime's
};

constexpr std::uint32_t kIsIdle = 0;
constexpr std::uint32_t kFew = 2;
constexpr std::uint32_t kSeveral = 3;

std::uint32_t least_on_descriptor(const Actor& actor, const Approach& code, const Descriptor* descriptor) {
  if (actor.sends) return kSeveral;
  if (descriptor == nullptr) return Purpose::kNever;
  if (descriptor->inbound) return kIsIdle;
  if (descriptor->kind == WaitKind::file) return kSeveral;
  if (!code.has_shapes()) return descriptor->turn == Turn::theirs ? kSeveral : kIsIdle;
  if (code.is_fetching(/*any_loop=*/true) && !code.asks_first()) return kIsIdle;
  return descriptor->turn != Turn::theirs && code.listens() ? kIsIdle : kSeveral;
}

// Returns kIsIdle for a thread that waits for work.
std::uint32_t least_to_be_stuck(WaitKind kind, const Actor& actor, const Approach& code) {
  switch (kind) {
    case WaitKind::pool:
      return 1;
    case WaitKind::semaphore:
      if (code.gives_back()) return 1;
      return code.is_fetching(/*any_loop=*/true) || code.is_main_thread() ? kIsIdle : kFew;
    case WaitKind::latch:
      return (actor.timed && code.is_fetching()) || code.is_main_thread() ? kIsIdle : kFew;
    case WaitKind::future:
    case WaitKind::queue_room:
      return kFew;
    case WaitKind::thread:
      return code.is_main_thread() ? kIsIdle : Purpose::kNever;
    case WaitKind::queue:
      return !actor.timed && code.has_shapes() && code.is_deep() && !code.is_fetching(/*any_loop=*/true) &&
                     !code.listens()
                 ? kSeveral
                 : kIsIdle;
    case WaitKind::native:
      if (actor.place == 0) return Purpose::kNever;
      [[fallthrough]];
    case WaitKind::condition:
      return !code.has_shapes() || code.is_fetching() || code.is_named_for_fetching() ||
                     code.is_main_thread() || (actor.timed && !code.guard() && code.listens())
                 ? kIsIdle
                 : kSeveral;
    case WaitKind::sleep:
      return code.polls_before_work() && !code.is_main_thread() ? kSeveral : kIsIdle;
    case WaitKind::connection:
    case WaitKind::selector:
    case WaitKind::timer:
    case WaitKind::park:
      return kIsIdle;
    default:
      return Purpose::kNever;
  }
}

// A task's code is not read, so only a line for something that others have counts as work that waits.
std::uint32_t least_for_tasks(WaitKind kind, const Place& place, bool is_shared) {
  if (is_taken_in_turns(kind)) return is_owned(kind) || kind == WaitKind::pool ? 1 : kFew;
  const bool is_in_own_code = std::ranges::count(place.stack->frames, FrameOrigin::own, &Frame::origin) != 0;
  if (is_shared && is_in_own_code) return kFew;
  const bool waits_for_work =
      kind == WaitKind::sleep || kind == WaitKind::queue || kind == WaitKind::connection;
  return kind != WaitKind::carrier && kind != WaitKind::unknown && (waits_for_work || !is_in_own_code)
             ? kIsIdle
             : Purpose::kNever;
}

// Libraries build pools and futures out of plainer waits.
void name_wait(Purpose& purpose, const Approach& code) {
  const WaitKind kind = purpose.kind;
  const bool can_be_pool = kind == WaitKind::semaphore || kind == WaitKind::queue ||
                           kind == WaitKind::condition || kind == WaitKind::future ||
                           kind == WaitKind::park || (kind == WaitKind::sleep && code.guard());
  if (const auto pool = can_be_pool ? code.pool() : std::nullopt) {
    purpose.kind = WaitKind::pool;
    purpose.name = *pool;
  } else if (kind == WaitKind::queue && code.gives_back()) {
    purpose.kind = WaitKind::pool;
  } else if ((kind == WaitKind::park || kind == WaitKind::condition) &&
             (code.is_in("Future") || code.is_in("Promise")) && !code.is_main_thread()) {
    purpose.kind = WaitKind::future;
    purpose.name.clear();
  }
}

}  // namespace

Purpose purpose_of(const Actor& actor, const Place& place, const Descriptor* descriptor, bool is_shared) {
  const Approach code(place);
  Purpose purpose{.kind = actor.kind, .name = place.api, .polls = code.guard().has_value()};
  if (descriptor != nullptr) {
    purpose.kind = descriptor->kind;
    purpose.name = descriptor->name;
  } else if (actor.kind >= WaitKind::socket || actor.kind == WaitKind::carrier) {
    purpose.name.clear();
  }
  name_wait(purpose, code);
  // A library's records tell nothing of what an OS thread does between its calls.
  if (actor.kind == WaitKind::running && actor.activity == Activity::os_thread && actor.own_tid == 0)
    purpose.name = "outside the runtime";
  if (actor.is_task) {
    purpose.least = least_for_tasks(purpose.kind, place, is_shared);
  } else if (is_owned(purpose.kind)) {
    purpose.least = actor.timed && code.is_fetching() ? kFew : 1;
  } else if (code.is_runtime_only() && purpose.kind != WaitKind::carrier &&
             purpose.kind != WaitKind::running) {
    purpose.least = kIsIdle;
  } else if (purpose.kind == WaitKind::socket || purpose.kind == WaitKind::file) {
    purpose.least = least_on_descriptor(actor, code, descriptor);
  } else {
    purpose.least = least_to_be_stuck(purpose.kind, actor, code);
  }
  // Whatever a callback waits for, its loop has other work.
  purpose.idle = purpose.least == kIsIdle && !actor.holds_loop;
  if (purpose.least == kIsIdle) purpose.least = Purpose::kNever;
  return purpose;
}

bool is_past(const Stack& stack, const Stack& waiting) {
  constexpr std::size_t kMostTried = 3;
  std::size_t tried = 0;
  for (const Frame& frame : waiting.frames) {
    if (frame.origin != FrameOrigin::own) continue;
    const auto same = std::ranges::find(stack.frames, frame.function, &Frame::function);
    if (same != stack.frames.end()) return same->line > frame.line && frame.line > 0;
    if (++tried == kMostTried) break;
  }
  return false;
}

bool takes_turns_with(const Stack& waiting, const Stack& holder, WaitKind holder_waits_for) {
  const auto caller_in = [](const Stack& stack) {
    const auto found = std::ranges::find_if(
        stack.frames, [](const Frame& frame) { return frame.origin != FrameOrigin::runtime; });
    return found != stack.frames.end() ? std::string_view(found->function) : std::string_view();
  };
  return (holder_waits_for == WaitKind::connection || holder_waits_for == WaitKind::selector ||
          holder_waits_for == WaitKind::queue || holder_waits_for == WaitKind::socket) &&
         caller_in(waiting) == caller_in(holder);
}

}  // namespace pintrace
