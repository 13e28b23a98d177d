#include "runtimes/hotspot/owner_names.hpp"

namespace pintrace::hotspot {

std::optional<ThreadName> OwnerNames::remembered(std::uint64_t id) const {
  const auto found = names_.find(id);
  return found != names_.end() ? std::optional(ThreadName{id, found->second}) : std::nullopt;
}

std::optional<ThreadName> OwnerNames::find(Address monitor, std::uint64_t owner) {
  using namespace std::chrono_literals;
  constexpr std::size_t kMostRemembered = 4096;
  constexpr int kTimeDivisor = 10;
  thread_local Nanos next_search{};
  const Nanos start = monotonic_now();
  // A second's worth of searches may come in a row.
  next_search = std::max(next_search, start - 1s);
  if (names_.contains(owner) || start < next_search) return remembered(owner);
  if (names_.size() >= kMostRemembered) names_.clear();
  try {
    LiveJvm jvm(library_, live_, {20ms, 300ms});
    if (owner == JVM_ANONYMOUS_OWNER) owner = jvm.find_hidden_owners({&monitor, 1})[monitor].id;
    if (owner == 0) throw ReadError();
    std::optional<std::string> name;
    const auto outcome = jvm.for_each_virtual_thread([&](Address thread) {
      if (jvm.waits.id_of(thread) == owner) name = jvm.objects.heap().name_of(thread).require();
    });
    if (name && outcome == SteadyReader::Outcome::done) names_[owner] = *name;
  } catch (const Error&) {
    // The owner or the JVM has gone, and the name stays unknown.
  }
  next_search += kTimeDivisor * (monotonic_now() - start);
  return remembered(owner);
}

}  // namespace pintrace::hotspot
