#include "runtimes/hotspot/threads/running_stacks.hpp"

#include <algorithm>

#include "system/process/cpu_supply.hpp"
#include "system/process/proc.hpp"
#include "system/process/thread_sampler.hpp"

namespace pintrace::hotspot {
namespace {

using namespace std::chrono_literals;

struct Runner {
  Actor* actor = nullptr;
  Pid tid = 0;
  Nanos cpu{};
};

// Those that have used the most CPU.
std::vector<Runner> choose_runners(Snapshot& snapshot, Pid pid) {
  constexpr std::size_t kMostCompared = 256, kMostSampled = 8;
  std::vector<Runner> runners;
  for (Actor& actor : snapshot.actors) {
    if (actor.kind == WaitKind::running && actor.activity == Activity::os_thread && actor.place == 0 &&
        runners.size() < kMostCompared)
      runners.push_back({&actor, actor.own_tid});
  }
  if (!runners.empty() && find_namespace_pid(pid)) {
    std::map<Pid, Pid> tids = tids_by_own_tid(pid);
    for (Runner& runner : runners) runner.tid = tids[runner.tid];
  }
  // The id comes from the process's memory, so only /proc shows that the thread is its own.
  for (Runner& runner : runners) runner.cpu = read_thread_times(pid, runner.tid).value_or({}).cpu;
  std::erase_if(runners, [](const Runner& runner) { return runner.cpu == Nanos(); });
  std::ranges::sort(runners, std::greater(), &Runner::cpu);
  runners.resize(std::min(runners.size(), kMostSampled));
  return runners;
}

// Returns false if no sample has given a whole stack yet.
bool place_by_samples(Actor& actor, ThreadSampler& sampler, LiveJvm& jvm, JavaPlaces& places) {
  for (const ThreadSample& sample : sampler.take()) {
    std::uint32_t place = 0;
    const auto outcome = jvm.steady.attempt([&] {
      places.begin_attempt(jvm.steady.memory());
      place = places.read_sample(actor.handle, sample);
    });
    if (outcome != SteadyReader::Outcome::done || place == 0) continue;
    actor.place = place;
    if (places.known_at(place).shuts_down) actor.duty = Duty::shutdown;
    return true;
  }
  return false;
}

}  // namespace

void add_running_stacks(Snapshot& snapshot, Pid pid, LiveJvm& jvm, JavaPlaces& places) {
  constexpr Nanos kPeriod = 500us, kLongestWait = 40ms;
  struct Sampled {
    Actor* actor;
    ThreadSampler sampler;
  };
  std::vector<Sampled> pending;
  for (const Runner& runner : choose_runners(snapshot, pid)) {
    if (auto sampler = ThreadSampler::open(runner.tid, kPeriod))
      pending.push_back({runner.actor, *std::move(sampler)});
  }
  for (const Nanos end = monotonic_now() + kLongestWait; !pending.empty() && monotonic_now() < end;) {
    jvm.steady.live().wait(2 * kPeriod);
    for (auto one = pending.begin(); one != pending.end();) {
      // One that has gone to sleep is not waited for.
      const bool is_done = place_by_samples(*one->actor, one->sampler, jvm, places) ||
                           jvm.steady.live().read<std::uint32_t>(one->actor->handle +
                                                                 jvm.vm.layout.thread_state) == JVM_BLOCKED;
      one = is_done ? pending.erase(one) : one + 1;
    }
  }
}

}  // namespace pintrace::hotspot
