#include "session/patrol.hpp"

#include "analysis/hangs/jam.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr int kRoundsToBeSure = 3;

Verdict sign_in_load(const DumpRequest& request, const Usage& usage) {
  const bool is_saturated = std::ranges::any_of(request.occupancy, [](const auto& pool) {
    return pool.second.has_backlog && !pool.second.is_mostly_held();
  });
  if (usage.is_throttled() || (is_saturated && usage.keeps_carriers_from_cpu())) return Verdict::throttled;
  return is_saturated ? Verdict::saturated : Verdict::healthy;
}

}  // namespace

Usage Patrol::measure(Surroundings& surroundings, const Read<Pause>& pause) {
  const Surroundings::Reading before =
      std::exchange(reading_, looks_.empty() ? surroundings.read()
                                             : surroundings.read_again(reading_, looks_.back().census));
  const Pause earlier = std::exchange(pause_, pause ? *pause : Pause());
  if (before.time == Nanos()) return {.stop = surroundings.stop()};
  Usage usage =
      surroundings.usage_between(before, reading_, looks_.empty() ? Census() : looks_.back().census);
  if (earlier.total && pause_.total) usage.paused = *pause_.total - *earlier.total;
  if (earlier.is_collecting && pause_.is_collecting) usage.paused = usage.span;
  return usage;
}

void Patrol::add_carrier_time(const Usage& usage) {
  if (looks_.empty()) return;
  std::uint32_t carriers = 0;
  for (const Load& load : looks_.back().census.loads) carriers += load.carriers;
  const std::optional<CarrierTime> time = split_time(usage, carriers);
  const std::lock_guard held(mutex_);
  findings_.lately = time;
  if (!time) return;
  CarrierTime total = findings_.total.value_or(CarrierTime());
  for (const auto& [name, part] : kCarrierStates) total.*part += (*time).*part;
  findings_.total = total;
}

std::optional<Verdict> Patrol::find_sign(DumpRequest& request, bool is_last) {
  const Read<Pause> pause = reader_->read_pause();
  const Usage usage = measure(*request.surroundings, pause);
  add_carrier_time(usage);
  if (usage.is_paused()) return Verdict::paused;
  if (pause && pause->is_collecting) return std::nullopt;

  const Nanos time = monotonic_now();
  Census census = reader_->look_again({});
  if (census.threads.empty() && !census.not_checked.empty()) return std::nullopt;
  const bool has_cycle = !WaitGraph(census).find_deadlock().empty();
  Look look = make_look(request, time, std::move(census), looks_.empty() ? nullptr : &looks_.back());
  if (looks_.size() > 1) looks_.erase(looks_.begin());
  looks_.push_back(std::move(look));
  if (has_cycle) return Verdict::deadlocked;
  if (looks_.size() > 1 && count_held_by_runtime(looks_) > 0) return Verdict::paused;
  const std::optional<Jam> jam = looks_.size() > 1 ? find_jam(looks_) : std::nullopt;
  if (is_last && !jam && has_suspects(looks_.back())) return Verdict::stuck;
  const std::vector<std::string>& gaps = looks_.back().census.not_checked;
  if (looks_.size() == 1 || looks_.front().census.not_checked != gaps) return std::nullopt;
  Verdict sign = jam ? jam->verdict : Verdict::healthy;
  const bool has_gaps = !gaps.empty() || !request.not_checked.empty();
  for (const Verdict other : {sign_in_load(request, usage), has_gaps ? Verdict::unknown : Verdict::healthy}) {
    if (is_worth_a_dump(other)) sign = std::max(sign, other);
  }
  return sign;
}

// The carriers' own watch tells any trace of saturation and of stalls.
bool Patrol::is_worth_a_dump(Verdict verdict) const {
  return wants_every_verdict_ ||
         (verdict != Verdict::unknown && verdict != Verdict::saturated && verdict != Verdict::starved);
}

bool Patrol::follow(Verdict sign) {
  const auto is_about_load = [](Verdict one) {
    return one == Verdict::saturated || one == Verdict::throttled;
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

std::optional<Recovery> Patrol::go_round(DumpRequest request, std::unique_ptr<ThreadReader> reader,
                                         bool is_last) {
  if (!reader_) reader_ = std::move(reader);
  std::optional<Verdict> sign = find_sign(request, is_last);
  blind_rounds_ = sign ? 0 : blind_rounds_ + 1;
  if (blind_rounds_ > kRoundsToBeSure && wants_every_verdict_) sign = Verdict::unknown;
  stalled_rounds_ = request.is_stalled ? stalled_rounds_ + 1 : 0;
  if (request.is_stalled && sign <= Verdict::starved) {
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
  if (!is_over || *sign == Verdict::healthy) publish(/*is_sure=*/sign && *sign <= standing_);
  return is_over ? std::optional(Recovery{better_since_, request.pid}) : std::nullopt;
}

// A state that keeps coming back takes longer to end, or no alert on it would ever get to fire.
void Patrol::begin_state(Verdict verdict) {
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

bool Patrol::note_dump(Diagnosis& diagnosis) {
  const Verdict verdict = diagnosis.state();
  // A round can find a deadlock before its holds are old enough to be a stall.
  const bool was_just_told =
      verdict == standing_ && verdict > Verdict::starved && monotonic_now() - began_at_ < 2s;
  const bool is_news =
      (diagnosis.follows_stall && !was_just_told) || (verdict > standing_ && is_worth_a_dump(verdict));
  diagnosis.is_repeat =
      !is_news && wants_every_verdict_ && verdict == standing_ && verdict != Verdict::healthy;
  if (diagnosis.is_repeat) return true;
  if (is_news) begin_state(verdict);
  false_signs_ = is_news ? 0 : std::min(false_signs_ + 1, 3);
  next_dump_ = is_news ? Nanos() : monotonic_now() + std::chrono::seconds(1 << false_signs_);
  publish(/*is_sure=*/true);
  return is_news;
}

void Patrol::publish(bool is_sure) {
  const std::lock_guard held(mutex_);
  if (is_sure) findings_.verdict = standing_;
  findings_.has_doubt = !findings_.verdict || blind_rounds_ > 0 || last_sign_ < standing_ ||
                        (last_sign_ > standing_ && monotonic_now() >= next_dump_);
}

Patrol::Findings Patrol::findings() const {
  const std::lock_guard held(mutex_);
  return findings_;
}

}  // namespace pintrace
