#include "session/patrol.hpp"

#include "analysis/hangs/jam.hpp"

namespace pintrace {

Usage Patrol::measure(Surroundings& surroundings, const Read<Pause>& pause) {
  const Surroundings::Reading before = std::exchange(reading_, surroundings.read());
  const Pause earlier = std::exchange(pause_, pause ? *pause : Pause());
  if (before.time == Nanos()) return {.stop = surroundings.stop()};
  Usage usage =
      surroundings.usage_between(before, reading_, looks_.empty() ? Census() : looks_.back().census);
  if (earlier.total && pause_.total) usage.paused = *pause_.total - *earlier.total;
  if (earlier.is_collecting && pause_.is_collecting) usage.paused = usage.span;
  return usage;
}

Verdict Patrol::find_sign(DumpRequest& request, bool is_last) {
  const Read<Pause> pause = reader_->read_pause();
  const Usage usage = measure(*request.surroundings, pause);
  if (usage.is_paused()) return Verdict::paused;
  if (pause && pause->is_collecting) return Verdict::unknown;

  const Nanos time = monotonic_now();
  Census census = reader_->look_again({});
  if (!WaitGraph(census).find_deadlock().empty()) return Verdict::deadlocked;
  if (census.threads.empty() && !census.not_checked.empty()) return Verdict::unknown;
  Look look = make_look(request, time, std::move(census), looks_.empty() ? nullptr : &looks_.back());
  if (looks_.size() > 1) looks_.erase(looks_.begin());
  looks_.push_back(std::move(look));
  if (looks_.size() > 1 && count_held_by_runtime(looks_) > 0) return Verdict::paused;
  const std::optional<Jam> jam = looks_.size() > 1 ? find_jam(looks_) : std::nullopt;
  if (is_last && !jam && has_suspects(looks_.back())) return Verdict::stuck;
  if (looks_.size() == 1 || looks_.front().census.not_checked != looks_.back().census.not_checked)
    return Verdict::unknown;
  return std::max(jam ? jam->verdict : Verdict::healthy,
                  usage.is_throttled() ? Verdict::throttled : Verdict::healthy);
}

std::optional<Recovery> Patrol::go_round(DumpRequest request, std::unique_ptr<ThreadReader> reader,
                                         bool is_last) {
  constexpr int kRoundsToBeSure = 3;
  if (!reader_) reader_ = std::move(reader);
  const Verdict sign = find_sign(request, is_last);
  if (sign == Verdict::unknown) return std::nullopt;
  same_signs_ = std::exchange(last_sign_, sign) == sign ? same_signs_ + 1 : 1;
  if (sign > standing_ && monotonic_now() >= next_dump_ &&
      (sign != Verdict::throttled || same_signs_ >= kRoundsToBeSure))
    wants_dump_ = true;
  better_rounds_ = sign < standing_ ? better_rounds_ + 1 : 0;
  if (better_rounds_ == 1) better_since_ = std::chrono::system_clock::now();
  if (better_rounds_ < kRoundsToBeSure) return std::nullopt;
  standing_ = Verdict::healthy;
  return Recovery{better_since_, request.pid};
}

bool Patrol::note_dump(const Diagnosis& diagnosis) {
  const Verdict verdict =
      diagnosis.follows_stall ? std::max(diagnosis.verdict, Verdict::starved) : diagnosis.verdict;
  // The carriers' own watch tells of saturation and of stalls.
  const bool is_news =
      diagnosis.follows_stall || (verdict > standing_ && verdict != Verdict::unknown &&
                                  verdict != Verdict::saturated && verdict != Verdict::starved);
  if (is_news) {
    standing_ = verdict;
    better_rounds_ = 0;
  }
  false_signs_ = is_news ? 0 : std::min(false_signs_ + 1, 3);
  next_dump_ = is_news ? Nanos() : monotonic_now() + std::chrono::seconds(1 << false_signs_);
  return is_news;
}

}  // namespace pintrace
