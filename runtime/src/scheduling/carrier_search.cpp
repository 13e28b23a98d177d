// How a carrier finds its next thread.
#include <algorithm>

#include "scheduling/carrier.hpp"

namespace green::detail {
namespace {

using namespace std::chrono_literals;

// A carrier that always has work still checks timers, sockets and other carriers about this often.
constexpr auto kRoundInterval = 100us;
constexpr std::uint32_t kMostSwitchesBetweenChecks = 128;

constexpr int kSearchRounds = 4;
// A carrier steals the only thread in another's queue if that carrier makes no switch for this long.
constexpr auto kStealDelay = 2us;
constexpr int kNapMs = 1;
constexpr std::size_t kMostSharedAtOnce = 128;

void spin_for(Clock::duration length) noexcept {
  for (const auto end = Clock::now() + length; Clock::now() < end;) cpu_relax();
}

}  // namespace

// Checks for work outside this carrier's queue. Reading the clock costs more than a switch, so this runs only
// every few switches, and their number adapts to how fast they come.
void Carrier::check_other_work() noexcept {
  const auto now = Clock::now();
  const bool switching_fast = now - std::exchange(last_check_, now) < kRoundInterval;
  switches_between_checks_ =
      switching_fast ? std::min(2 * switches_between_checks_, kMostSwitchesBetweenChecks) : 1;
  switches_until_check_ = switches_between_checks_;

  if (group_.shared_size() > 0) take_shared();
  if (now - last_round_ < kRoundInterval) return;
  last_round_ = now;
  if (group_.idle().any_resting()) return;  // a resting carrier will do what follows
  if (group_.timers().may_be_due(now)) group_.timers().ring_due(&wake);
  if (group_.poller().has_sockets()) poll(0, IdleCarriers::kWorking);
  steal_from_neighbour();
}

void Carrier::take_shared() noexcept {
  const std::size_t share = group_.shared_size() / group_.carriers().size() + 1;
  const std::size_t room = RunQueue::kCapacity - queue_.size();
  // With no room, the oldest thread here trades places with the oldest there, so that neither queue starves.
  if (room == 0) {
    if (Task* oldest = queue_.pop()) group_.push_shared(*oldest);
  }
  Task* chain = group_.pop_shared(std::min({share, std::max<std::size_t>(room, 1), kMostSharedAtOnce}));
  while (chain != nullptr) enqueue(*std::exchange(chain, chain->next));
}

// When no carrier is idle, a working one steals from a neighbour that has stopped switching or has a much
// longer queue.
void Carrier::steal_from_neighbour() noexcept {
  neighbour_ = (neighbour_ + 1) % group_.carriers().size();
  Carrier& neighbour = *group_.carriers()[neighbour_];
  if (&neighbour == this) return;
  const std::uint64_t mounts = neighbour.mounts();
  const bool stuck = std::exchange(neighbour_mounts_[neighbour_], mounts) == mounts;
  const std::uint32_t theirs = neighbour.queue_.size();
  const std::uint32_t ours = queue_.size();
  if (!stuck && theirs <= 2 * ours + 1) return;
  if (queue_.steal_from(neighbour.queue_, stuck ? (theirs + 1) / 2 : (theirs - ours) / 2)) {
    group_.idle().announce_work(/*urgent=*/true);
  }
}

void Carrier::poll(int timeout_ms, IdleCarriers::Activity activity) noexcept {
  const std::size_t count = group_.poller().wait(events_, timeout_ms);
  const bool rested = activity >= IdleCarriers::kSleeping;
  if (rested) group_.idle().change(activity, IdleCarriers::kSearching);
  const Poller::Result result = group_.poller().dispatch(events_, count);
  if (result.timer_due) group_.timers().ring_due(&wake);
  if (result.called) {
    group_.idle().call_answered();
    // the call was for an idle carrier
    if (activity == IdleCarriers::kWorking) group_.idle().announce_work(/*urgent=*/true);
  }
}

// Returns null when the group has stopped.
Task* Carrier::search() noexcept {
  IdleCarriers& idle = group_.idle();
  idle.change(IdleCarriers::kWorking, IdleCarriers::kSearching);
  for (;;) {
    const std::uint64_t mounts_before = mounts_in_group();
    for (int round = 0; round < kSearchRounds; ++round) {
      if (queue_.size() == 0 && group_.shared_size() > 0) take_shared();
      if (queue_.size() == 0 && round == 0 && group_.poller().has_sockets())
        poll(0, IdleCarriers::kSearching);
      if (queue_.size() == 0 && !steal()) {
        if (group_.carriers().size() == 1) break;
        spin_for(kStealDelay);
      } else if (Task* task = queue_.pop()) {
        // Producers wake nobody while a carrier is searching. So the last carrier to stop searching must wake
        // another if there is more work.
        if (!idle.change(IdleCarriers::kSearching, IdleCarriers::kWorking) && idle.any_resting() &&
            any_work()) {
          idle.announce_work(/*urgent=*/true);
        }
        return task;
      }
    }

    const bool handing_off = mounts_in_group() - mounts_before > kSearchRounds;
    const auto rest = handing_off ? IdleCarriers::kNapping : IdleCarriers::kSleeping;
    idle.change(IdleCarriers::kSearching, rest);
    if (group_.should_stop()) return nullptr;
    if (handing_off ? group_.shared_size() > 0 : any_work()) {
      idle.change(rest, IdleCarriers::kSearching);
    } else {
      poll(handing_off ? kNapMs : -1, rest);
    }
  }
}

bool Carrier::steal() noexcept {
  const auto& carriers = group_.carriers();
  for (std::size_t step = 1; step < carriers.size(); ++step) {
    Carrier& victim = *carriers[(index_ + step) % carriers.size()];
    const std::uint32_t size = victim.queue_.size();
    if (size == 0) continue;
    if (size == 1) {
      const std::uint64_t mounts = victim.mounts();
      spin_for(kStealDelay);
      if (victim.mounts() != mounts) continue;
    }
    if (queue_.steal_from(victim.queue_, (size + 1) / 2)) return true;
  }
  return false;
}

bool Carrier::any_work() const noexcept {
  return group_.shared_size() > 0 || std::ranges::any_of(group_.carriers(), [](const auto& carrier) {
           return carrier->queue_.size() > 0;
         });
}

std::uint64_t Carrier::mounts_in_group() const noexcept {
  std::uint64_t sum = 0;
  for (const auto& carrier : group_.carriers()) sum += carrier->mounts();
  return sum;
}

}  // namespace green::detail
