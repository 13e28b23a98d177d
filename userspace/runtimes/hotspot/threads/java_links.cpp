#include "runtimes/hotspot/threads/java_links.hpp"

namespace pintrace::hotspot {

// The head of a synchronizer's queue changes only when a waiter gets through. A condition's first waiter also
// changes when one times out.
std::uint64_t JavaLinks::mark_of(Address blocker, bool timed) {
  if (blocker == 0 || !objects_.class_name(blocker).starts_with("java.util.concurrent.")) return 0;
  if (objects_.has(blocker, "exclusiveOwnerThread") && objects_.has(blocker, "head"))
    return objects_.follow(blocker, "head");
  return !timed && objects_.has(blocker, "firstWaiter") ? objects_.follow(blocker, "firstWaiter") : 0;
}

Address JavaLinks::thread_behind(Address blocker, WaitKind kind) {
  if (blocker == 0) return 0;
  if (kind == WaitKind::thread) return objects_.has(blocker, "eetop") ? blocker : 0;
  return kind == WaitKind::future && objects_.has(blocker, "runner") ? objects_.follow(blocker, "runner") : 0;
}

Address JavaLinks::blocker_of_joiners(Address thread) {
  const bool can_have_any =
      objects_.class_of(thread) == vm_.virtual_thread_class && objects_.has(thread, "termination");
  return can_have_any ? objects_.follow(objects_.follow(thread, "termination"), "sync") : 0;
}

// A future lists its waiters, and the stages that depend on it.
bool JavaLinks::add_blockers(Address future, std::vector<Address>& blockers, int& steps_left) {
  for (Address node = objects_.follow(future, "stack"); node != 0 && --steps_left > 0;
       node = objects_.follow(node, "next")) {
    if (objects_.class_name(node).ends_with("$Signaller")) blockers.push_back(node);
    const Address function = objects_.has(node, "fn") ? objects_.follow(node, "fn") : 0;
    if (function != 0 && objects_.class_name(function).ends_with("$Canceller")) return false;
    // Either of two futures completes such a stage.
    if (!objects_.has(node, "dep") || objects_.class_name(node).find("$Or") != std::string::npos ||
        objects_.class_name(node).ends_with("$AnyOf"))
      continue;
    std::vector<Address> further;
    if (add_blockers(objects_.follow(node, "dep"), further, steps_left))
      std::ranges::copy(further, std::back_inserter(blockers));
  }
  return true;
}

// The task has given up its own pointer to the future, so only its frame has one. A compiled frame may also
// have stale words, so it must lead to exactly one future.
std::vector<Address> JavaLinks::blockers_behind_completer(Address start, Address end) {
  Address future = 0;
  for (const Address object : objects_.among_words(start, end)) {
    const auto is_open_future = [&] {
      return objects_.class_name(object) == "java.util.concurrent.CompletableFuture" &&
             objects_.follow(object, "result") == 0;
    };
    if (try_read(is_open_future) != true) continue;
    if (future != 0) return {};
    future = object;
  }
  std::vector<Address> blockers;
  int steps_left = 256;
  return add_blockers(future, blockers, steps_left) ? blockers : std::vector<Address>();
}

bool JavaLinks::is_pending(Address blocker) {
  if (objects_.has(blocker, "runner")) return objects_.number<std::int32_t>(blocker, "state") == 0;
  return !objects_.class_name(blocker).ends_with("$Signaller") || objects_.follow(blocker, "thread") != 0;
}

}  // namespace pintrace::hotspot
