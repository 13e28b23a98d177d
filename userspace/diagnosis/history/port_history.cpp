#include "diagnosis/history/port_history.hpp"

#include <utility>

#include <unordered_map>

namespace pintrace {

void PortHistory::learn(const Port& before, const Port& now, const Interval& interval) {
  note_traffic(before, now, interval);
  if (!interval.is_outage) note_answers(before, now, interval);
}

void PortHistory::note_answers(const Port& before, const Port& now, const Interval& interval) {
  std::unordered_map<std::uint64_t, std::uint64_t> sent_now;
  for (const Connection& client : now.clients) sent_now.emplace(client.id, client.sent);
  bool leaves_one_waiting = false;
  for (const Connection& client : before.clients) {
    if (client.turn != Turn::ours || client.peer_has_left) continue;
    const auto later = sent_now.find(client.id);
    const Nanos age = client.since_received.value_or(Nanos());
    if (later != sent_now.end() && later->second == client.sent) {
      leaves_one_waiting = true;
    } else if (age + interval.length >= interval.stuck_after) {
      wait_.note_end(age, interval.end);
    }
  }
  if (!now.since_sent || *now.since_sent > interval.length || now.sent == 0) return;
  ++answering_checks_;
  waiting_checks_ += leaves_one_waiting ? 1 : 0;
}

// The counts are of the connections that are open, so they can be compared only while those stay.
void PortHistory::note_traffic(const Port& before, const Port& now, const Interval& interval) {
  const bool is_steady =
      now.connections == before.connections && now.received > before.received && now.sent >= before.sent;
  const Nanos was_mute_for = std::exchange(mute_for_, Nanos());
  if (!is_steady) return;
  const auto received = static_cast<double>(now.received - before.received),
             sent = static_cast<double>(now.sent - before.sent);
  const double seconds = std::chrono::duration<double>(interval.length).count();
  if (steady_checks_ >= threshold::kTimesToBeUsual &&
      sent * received_ < threshold::kMute * sent_ * received) {
    const double times_usual = received / seconds / (received_ / seconds_);
    if (times_usual > threshold::kOnlyPings && times_usual < threshold::kUpload)
      mute_for_ = was_mute_for + interval.length;
    return;
  }
  if (interval.is_outage) return;
  ++steady_checks_;
  received_ += received;
  sent_ += sent;
  seconds_ += seconds;
}

PortHabit PortHistory::habit() const {
  return {.usual_wait = wait_.value(),
          .answers_promptly = answering_checks_ >= threshold::kTimesToBeUsual &&
                              static_cast<double>(waiting_checks_) <
                                  threshold::kSeldomWaiting * static_cast<double>(answering_checks_),
          .mute_for = mute_for_};
}

}  // namespace pintrace
