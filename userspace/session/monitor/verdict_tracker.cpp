#include "session/monitor/verdict_tracker.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr int kRoundsToBeSure = 3;

}  // namespace

void VerdictTracker::add_carrier_time(const std::optional<CarrierTime>& time) {
  const std::lock_guard held(mutex_);
  published_.lately = time;
  if (!time) return;
  CarrierTime total = published_.total.value_or(CarrierTime());
  for (const auto& [name, part] : kCarrierStates) total.*part += (*time).*part;
  published_.total = total;
}

// Any trace tells of holds, saturation and stalls without a dump.
bool VerdictTracker::is_worth_a_dump(Verdict verdict) const {
  return wants_every_verdict_ || (verdict != Verdict::unknown && verdict != Verdict::held &&
                                  verdict != Verdict::saturated && verdict != Verdict::starved);
}

bool VerdictTracker::follow(Verdict sign) {
  const auto is_about_load = [](Verdict one) {
    return one == Verdict::held || one == Verdict::saturated || one == Verdict::throttled;
  };
  const Verdict before = std::exchange(last_sign_, sign);
  same_signs_ = before == sign || (is_about_load(before) && is_about_load(sign)) ? same_signs_ + 1 : 1;
  if (sign > standing_ && monotonic_now() >= next_dump_ &&
      (!is_about_load(sign) || same_signs_ >= kRoundsToBeSure))
    wish_ = sign > Verdict::starved ? Wish::dump : Wish::dump_unless_stalled;
  better_rounds_ = sign < standing_ ? better_rounds_ + 1 : 0;
  if (better_rounds_ == 1) better_since_ = std::chrono::system_clock::now();
  return better_rounds_ >= std::max(rounds_to_recover_, kRoundsToBeSure);
}

std::optional<Recovery> VerdictTracker::go_round(DumpRequest request, bool is_last) {
  const Pid pid = request.start.pid;
  const bool is_stalled = request.is_stalled;
  if (first_round_ == Nanos()) first_round_ = monotonic_now();
  const bool is_young = monotonic_now() - first_round_ < request.start.stuck_after;
  auto [sign, carrier_time, awaits_age] =
      check_.go_round(std::move(request), is_last, [&](Verdict verdict) { return is_worth_a_dump(verdict); });
  add_carrier_time(carrier_time);
  blind_rounds_ = sign ? 0 : blind_rounds_ + 1;
  if (blind_rounds_ > kRoundsToBeSure && wants_every_verdict_) sign = Verdict::unknown;
  stalled_rounds_ = is_stalled ? stalled_rounds_ + 1 : 0;
  if (is_stalled && sign <= Verdict::starved) {
    better_rounds_ = 0;
    // Stalls that are each too short for a dump of their own may be all that the rounds ever meet.
    if (wants_every_verdict_ && stalled_rounds_ == kRoundsToBeSure && standing_ < Verdict::starved)
      wish_ = Wish::dump;
    last_sign_ = std::max(standing_, Verdict::starved);
    sign.reset();
  }
  const bool is_over = sign && follow(*sign);
  if (is_over) {
    standing_ = Verdict::healthy;
    recovered_at_ = monotonic_now();
    next_repeat_ = Nanos::max();
    if (*sign != Verdict::healthy) wish_ = Wish::dump_unless_stalled;
  }
  // The line to change can move while the verdict stays, as when a service has warmed up.
  if (monotonic_now() >= next_repeat_) {
    repeat_gap_ = std::min<Nanos>(2 * repeat_gap_, 1min);
    next_repeat_ = monotonic_now() + repeat_gap_;
    wish_ = Wish::dump;
  }
  // After a recovery into a lesser state, its dump decides.
  if (!is_over || *sign == Verdict::healthy)
    publish(/*is_sure=*/sign && *sign <= standing_ && !(awaits_age && is_young));
  return is_over ? std::optional(Recovery{better_since_, pid}) : std::nullopt;
}

// A state that keeps coming back takes longer to end, or no alert on it would ever get to fire.
void VerdictTracker::begin_state(Verdict verdict) {
  constexpr int kRoundsAfterRelapse = 20;
  const Nanos now = monotonic_now();
  const bool is_relapse = recovered_at_ != Nanos() && now - recovered_at_ < 1min;
  if (wants_every_verdict_ && verdict > standing_)
    rounds_to_recover_ = is_relapse && is_problem(verdict) ? kRoundsAfterRelapse : 0;
  standing_ = last_sign_ = verdict;
  began_at_ = monotonic_now();
  better_rounds_ = 0;
  if (!wants_every_verdict_) return;
  repeat_gap_ = 3s;
  next_repeat_ = now + repeat_gap_;
}

VerdictTracker::Novelty VerdictTracker::note_dump(Verdict verdict, bool follows_stall) {
  // A round can find a deadlock before its holds are old enough to be a stall.
  const bool was_just_told =
      verdict == standing_ && verdict > Verdict::starved && monotonic_now() - began_at_ < 2s;
  const bool is_news = (follows_stall && !was_just_told) || (verdict > standing_ && is_worth_a_dump(verdict));
  if (!is_news && wants_every_verdict_ && verdict == standing_ && verdict != Verdict::healthy)
    return Novelty::repeat;
  if (is_news) begin_state(verdict);
  false_signs_ = is_news ? 0 : std::min(false_signs_ + 1, 3);
  next_dump_ = is_news ? Nanos() : monotonic_now() + std::chrono::seconds(1 << false_signs_);
  publish(/*is_sure=*/true);
  return is_news ? Novelty::fresh : Novelty::none;
}

void VerdictTracker::publish(bool is_sure) {
  const std::lock_guard held(mutex_);
  if (is_sure) published_.verdict = standing_;
  published_.has_doubt = !published_.verdict || blind_rounds_ > 0 || last_sign_ < standing_ ||
                         (last_sign_ > standing_ && monotonic_now() >= next_dump_);
}

VerdictTracker::Standing VerdictTracker::standing() const {
  const std::lock_guard held(mutex_);
  return published_;
}

}  // namespace pintrace
