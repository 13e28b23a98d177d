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
  const Nanos start = monotonic_now();
  // A second's worth of searches may come in a row.
  next_search_ = std::max(next_search_, start - 1s);
  if (names_.contains(owner) || start < next_search_) return remembered(owner);
  if (names_.size() >= kMostRemembered) names_.clear();
  try {
    LiveJvm jvm(library_, live_, 20ms);
    if (owner == JVM_ANONYMOUS_OWNER) owner = jvm.find_hidden_owners({&monitor, 1})[monitor];
    std::optional<std::string> name;
    const auto outcome = jvm.for_each_virtual_thread([&](Address thread) {
      if (jvm.waits.id_of(thread) == owner) name = jvm.objects.heap().name_of(thread).require();
    });
    if (name && outcome == SteadyReader::Outcome::done) names_[owner] = *name;
  } catch (const Error&) {
    // The JVM has gone, and the name stays unknown.
  }
  next_search_ += kTimeDivisor * (monotonic_now() - start);
  return remembered(owner);
}

}  // namespace pintrace::hotspot
