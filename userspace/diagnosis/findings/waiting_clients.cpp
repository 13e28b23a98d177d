// Clients are kept waiting on a port. The kernel does not record which thread serves a connection, so the
// threads are told by when they fell asleep, or else by their number.
#include <algorithm>
#include <tuple>

#include "diagnosis/findings/stillness.hpp"
#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace {
namespace {

using Sign = WaitingClient::Sign;
using Use = Purpose::Use;

// The ages of some clients, the youngest first.
using Ages = std::vector<Nanos>;

bool is_like_count(std::size_t left, std::size_t right) {
  return static_cast<double>(std::min(left, right)) >=
         threshold::kLikeCount * static_cast<double>(std::max(left, right));
}

bool awaits_news(WaitKind kind) {
  return kind == WaitKind::future || kind == WaitKind::condition || kind == WaitKind::queue ||
         kind == WaitKind::latch || kind == WaitKind::park;
}

class PortJudge {
 public:
  PortJudge(const Case& of, const Stillness& stillness, const PortDemand& demand)
      : of_(of), stillness_(stillness), demand_(demand) {}

  [[nodiscard]] std::optional<Finding> judge() const {
    std::optional<Finding> best;
    for (const auto look : {&PortJudge::judge_unanswered, &PortJudge::judge_unserved,
                            &PortJudge::judge_unattended, &PortJudge::judge_on_loop}) {
      std::optional<Finding> found = (this->*look)();
      const auto rank_of = [](const Finding& one) {
        return std::tuple(one.is_settled, one.verdict, !one.chain.empty());
      };
      if (found && (!best || rank_of(*found) > rank_of(*best))) best = std::move(found);
    }
    return best;
  }

 private:
  [[nodiscard]] Ages ages_of(Sign sign) const {
    Ages ages;
    for (auto client = demand_.clients.rbegin(); client != demand_.clients.rend(); ++client) {
      if (client->sign == sign) ages.push_back(client->age);
    }
    return ages;
  }

  [[nodiscard]] bool have_most_given_up() const {
    return 2 * std::ranges::count(demand_.clients, true, &WaitingClient::gave_up) >
           std::ssize(demand_.clients);
  }

  // One that slept before a request came has not read it.
  [[nodiscard]] bool may_serve(Node node, const Ages& ages) const {
    return scene_.actor(node).age <= ages.back() + threshold::kClockSlack || ages.back() == Nanos();
  }

  // Whether the group fell asleep as the requests came, or without ages, whether it is of their number.
  [[nodiscard]] bool mirrors(const StillGroup& group, const Ages& ages) const {
    const auto count = std::ranges::count_if(group.members, [&](Node node) {
      const Nanos age = scene_.actor(node).age;
      const auto request = std::ranges::lower_bound(ages, age - threshold::kClockSlack);
      return age == Nanos() || (request != ages.end() && *request - age <= threshold::kHandlerDelay);
    });
    return count > 0 && is_like_count(static_cast<std::size_t>(count), ages.size());
  }

  [[nodiscard]] bool serves_long_poll(Node node, const Ages& ages) const {
    const Actor& actor = scene_.actor(node);
    const Purpose& purpose = scene_.cluster_of(node).purpose;
    if (scene_.snapshot(of_.process).places[actor.place]->is_allowed) return true;
    if (!actor.timed || !awaits_news(purpose.kind) || purpose.use == Use::idle_by_kind) return false;
    const bool is_in_time =
        actor.timeout == Nanos() || (actor.timeout <= threshold::kLongestLongPoll &&
                                     ages.back() <= actor.timeout + threshold::kHandlerDelay);
    // Its timeout must be short, if the wait is so much younger than any request.
    const bool has_woken = actor.timeout == Nanos() && actor.age > Nanos() &&
                           2 * (actor.age + threshold::kHandlerDelay) < ages.front();
    return is_in_time && !has_woken && (!purpose.is_idle() || has_own_code(scene_.stack_of(node)));
  }

  // The oldest wait of a cluster speaks for it, since a signal can wake any one thread.
  [[nodiscard]] std::size_t count_long_polls(const Ages& ages) const {
    std::size_t count = 0;
    for (const Cluster& cluster : scene_.clustering(of_.process).clusters()) {
      std::optional<Node> oldest;
      std::size_t serving = 0;
      for (const std::uint32_t member : cluster.members) {
        const Node node{of_.process, member};
        if (!may_serve(node, ages)) continue;
        ++serving;
        if (!oldest || scene_.actor(node).age > scene_.actor(*oldest).age) oldest = node;
      }
      count += oldest && serves_long_poll(*oldest, ages) ? serving : 0;
    }
    return count;
  }

  // A main thread that sleeps is a handler only if it is also the one that should accept.
  [[nodiscard]] bool only_stays_alive(const StillGroup& group) const {
    const auto is_at_work = [](const Cluster& cluster) {
      return !cluster.purpose.is_idle() && cluster.purpose.kind != WaitKind::runtime;
    };
    return group.cluster->purpose.use == Use::keeps_alive ||
           (scene_.actor(group.start).duty == Duty::main &&
            (demand_.port->is_listened_to ||
             std::ranges::any_of(scene_.clustering(of_.process).clusters(), is_at_work)));
  }

  // A process that waits for its child has handed work to it, whose progress it does not show.
  [[nodiscard]] bool may_await_child(const StillGroup& handlers) const {
    return scene_.cluster_of(handlers.end).purpose.kind == WaitKind::future && !have_most_given_up() &&
           std::ranges::count(scene_.snapshot(of_.process).actors, WaitKind::child, &Actor::kind) != 0;
  }

  // Work that stands still, or else the user's code that only looks idle.
  [[nodiscard]] const StillGroup* find_handlers(const Ages& ages) const {
    const bool excuses_long_polls = !have_most_given_up();
    const StillGroup* best = nullptr;
    std::tuple<bool, bool> best_rank;
    for (const StillGroup& group : stillness_.groups()) {
      const Purpose& purpose = group.cluster->purpose;
      if (std::ranges::none_of(group.members, [&](Node node) { return may_serve(node, ages); }) ||
          (excuses_long_polls && serves_long_poll(group.start, ages)))
        continue;
      const std::tuple rank(mirrors(group, ages), !purpose.is_idle());
      const bool is_candidate = !purpose.is_idle() || (std::get<0>(rank) && !only_stays_alive(group) &&
                                                       has_own_code(scene_.stack_of(group.start)));
      // At a limit, a server's own threads only wait for that.
      if (!scene_.snapshot(of_.process).limits.empty() && !has_own_code(scene_.stack_of(group.start)))
        continue;
      if (!is_candidate || (best != nullptr && rank <= best_rank)) continue;
      best = &group;
      best_rank = rank;
    }
    return best;
  }

  [[nodiscard]] Nanos patience() const {
    return std::max(of_.evidence().stuck_after, threshold::kTimesUsual * demand_.habit.usual_wait);
  }
  [[nodiscard]] Jam jam() const { return {.owed = Jam::Owed::clients, .demand = &demand_}; }

  // `still_for` is for how long both the clients and the group have stood still.
  [[nodiscard]] Finding blame(StillGroup group, Verdict verdict, Nanos still_for) const {
    group.still_for = std::max(still_for, watched_);
    Finding finding = stillness_.finding_on(group, verdict, jam());
    finding.is_settled &= group.still_for >= patience();
    finding.chain.front().inferred = true;
    return finding;
  }

  [[nodiscard]] Finding blame_nobody(Verdict verdict, Nanos still_for) const {
    Finding finding = of_.begin_finding(verdict);
    finding.detail = jam();
    std::get<Jam>(finding.detail).still_for = still_for = std::max(still_for, watched_);
    finding.is_settled = of_.evidence().snapshots.size() > 1 && still_for >= patience();
    return finding;
  }

  // For work that moves, and gets its clients nowhere.
  [[nodiscard]] Finding blame_busy(Node node, std::size_t count, Verdict verdict, Nanos waited) const {
    const StillGroup group{.cluster = &scene_.cluster_of(node), .start = node, .end = node, .waiting = count};
    Finding finding = blame(group, verdict, waited);
    std::get<Jam>(finding.detail).is_busy = true;
    finding.is_settled &= watched_ >= threshold::kTimeToJudgeSpell;
    return finding;
  }

  [[nodiscard]] std::vector<Node> find_spinners() const {
    std::vector<Node> spinners;
    for (Node node{of_.process, 0}; node.actor < scene_.snapshot(of_.process).actors.size(); ++node.actor) {
      const Actor& actor = scene_.actor(node);
      if (actor.kind != WaitKind::running || actor.own_tid == 0) continue;
      const auto runs_in = [&](const Clustering& sorted) {
        const auto found = sorted.find(actor.key, node.actor);
        return found && sorted.snapshot().actors[*found].kind == WaitKind::running;
      };
      if (std::ranges::all_of(of_.study.series(of_.process), runs_in)) spinners.push_back(node);
    }
    std::ranges::stable_sort(spinners, {}, [&](Node node) {
      return std::pair(!has_own_code(scene_.stack_of(node)), scene_.actor(node).id);
    });
    return spinners;
  }

  // The requests have been read, and no thread that stands still can be theirs.
  [[nodiscard]] std::optional<Finding> judge_without_handlers(const Ages& ages) const {
    const Nanos waited = ages.back() + watched_;
    const std::vector<Node> spinners = find_spinners();
    if (!spinners.empty() && (ages.size() <= spinners.size() || !demand_.answers_others))
      return blame_busy(spinners.front(), spinners.size(), Verdict::stuck, waited);
    const Cluster* largest = nullptr;
    for (const Cluster& cluster : scene_.clustering(of_.process).clusters()) {
      const bool may_be_theirs =
          cluster.site != 0 && (!cluster.purpose.is_idle() || cluster.purpose.use == Use::polls);
      if (may_be_theirs && (largest == nullptr || cluster.members.size() > largest->members.size()))
        largest = &cluster;
    }
    if (largest == nullptr) return blame_nobody(Verdict::waiting, waited);
    // A line that moves while the port answers is only slow, and not worth a long watch.
    if (demand_.answers_others && is_taken_in_turns(largest->purpose.kind) && waited < patience())
      return std::nullopt;
    // One long export moves too, but its client stays, and no others take turns with it.
    const bool gets_nowhere =
        !demand_.answers_others && (have_most_given_up() || is_taken_in_turns(largest->purpose.kind) ||
                                    demand_.unaccepted > 0 || !ages_of(Sign::unread).empty());
    return blame_busy({of_.process, largest->members.front()}, largest->members.size(),
                      gets_nowhere ? Verdict::stuck : Verdict::waiting, waited);
  }

  [[nodiscard]] std::optional<Finding> judge_unanswered() const {
    const Ages ages = ages_of(Sign::unanswered);
    if (ages.empty()) return std::nullopt;
    const StillGroup* handlers = find_handlers(ages);
    const bool are_long_polls = !have_most_given_up() && count_long_polls(ages) >= ages.size();
    if (handlers == nullptr) return are_long_polls ? std::nullopt : judge_without_handlers(ages);
    const bool is_mirrored = mirrors(*handlers, ages);
    if (are_long_polls && (!is_mirrored || handlers->cluster->purpose.is_idle())) return std::nullopt;
    const Purpose& purpose = handlers->cluster->purpose;
    // A loop that polls for news is how some serve a long poll.
    const bool may_be_long_poll =
        (purpose.use == Use::polls ||
         (purpose.waits_again && scene_.actor(handlers->start).timed && awaits_news(purpose.kind))) &&
        !have_most_given_up() && demand_.answers_others;
    const Nanos waited = ages.back() + watched_;
    const bool has_no_age = is_mirrored && scene_.age_of(handlers->start) == Nanos() &&
                            !is_taken_in_turns(handlers->cluster->purpose.kind);
    return blame(*handlers,
                 may_be_long_poll || may_await_child(*handlers) ? Verdict::waiting : Verdict::stuck,
                 has_no_age ? waited : std::min(waited, handlers->still_for));
  }

  // If nobody is in accept, and just one thread of the program's naps again and again, that one is failing
  // to.
  [[nodiscard]] const StillGroup* find_retrying_acceptor() const {
    const auto naps = [&](const StillGroup& group) {
      const Nanos timeout = scene_.actor(group.start).timeout;
      return group.cluster->purpose.kind == WaitKind::sleep && timeout > Nanos() &&
             timeout <= threshold::kLongestPoll && has_own_code(scene_.stack_of(group.start));
    };
    const auto& groups = stillness_.groups();
    return !demand_.port->is_listened_to && std::ranges::count_if(groups, naps) == 1
               ? &*std::ranges::find_if(groups, naps)
               : nullptr;
  }

  // Unaccepted or unread. The first of a slow queue is old too, so all work must have stood still for as
  // long.
  [[nodiscard]] std::optional<Finding> judge_unserved() const {
    const Ages unread = ages_of(Sign::unread);
    if (demand_.unaccepted == 0 && (unread.empty() || demand_.answers_others)) return std::nullopt;
    const Nanos waited =
        std::max(demand_.oldest_unaccepted, unread.empty() ? Nanos() : unread.back()) + watched_;
    const Nanos still_for =
        of_.evidence().workers.empty() ? std::min(waited, stillness_.quiet_for()) : watched_;
    const auto& groups = stillness_.groups();
    const auto blocker = std::ranges::find_if(groups, [](const StillGroup& group) {
      const Purpose& purpose = group.cluster->purpose;
      return !purpose.is_idle() && purpose.kind != WaitKind::thread && !purpose.supervises;
    });
    // Sockets that a working server has forgotten to close look the same.
    const bool may_be_leak =
        demand_.unaccepted == 0 && std::ranges::all_of(demand_.clients, &WaitingClient::gave_up);
    if (may_be_leak && blocker == groups.end()) return std::nullopt;
    // With a limit reached, the threads only wait for that.
    if (!scene_.snapshot(of_.process).limits.empty()) {
      const StillGroup* acceptor = find_retrying_acceptor();
      return acceptor != nullptr ? blame(*acceptor, Verdict::stuck, waited)
                                 : blame_nobody(Verdict::stuck, waited);
    }
    if (blocker != groups.end()) return blame(*blocker, Verdict::stuck, still_for);
    const std::vector<Node> spinners = find_spinners();
    return spinners.empty() ? blame_nobody(Verdict::stuck, still_for)
                            : blame_busy(spinners.front(), spinners.size(), Verdict::stuck, still_for);
  }

  [[nodiscard]] std::optional<Finding> judge_unattended() const {
    const Ages ages = ages_of(Sign::unattended);
    const StillGroup* handlers = ages.empty() ? nullptr : find_handlers(ages);
    if (handlers == nullptr || handlers->cluster->purpose.is_idle() || !mirrors(*handlers, ages))
      return std::nullopt;
    return blame(*handlers, Verdict::stuck, std::min(ages.back() + watched_, handlers->still_for));
  }

  // Whether the process has asked a peer just as a request came, and is still owed the answer.
  [[nodiscard]] bool has_asked_peer(const Ages& ages) const {
    return std::ranges::any_of(scene_.snapshot(of_.process).peers, [&](const Connection& peer) {
      if (peer.turn != Turn::theirs || !peer.since_sent || *peer.since_sent < patience()) return false;
      const auto request = std::ranges::lower_bound(ages, *peer.since_sent - threshold::kClockSlack);
      return request != ages.end() && *request - *peer.since_sent <= threshold::kHandlerDelay;
    });
  }

  [[nodiscard]] std::optional<Finding> judge_on_loop() const {
    const PortHabit& habit = demand_.habit;
    const Ages ages = ages_of(Sign::on_loop);
    const auto& groups = stillness_.groups();
    const auto tasks = std::ranges::find_if(groups, [&](const StillGroup& group) {
      return !ages.empty() && !group.cluster->purpose.is_idle() &&
             group.cluster->purpose.kind != WaitKind::thread && may_serve(group.start, ages) &&
             !serves_long_poll(group.start, ages) &&
             (scene_.actor(group.start).is_task ||
              (group.cluster->purpose.kind != WaitKind::file && mirrors(group, ages)));
    });
    if (tasks != groups.end()) {
      const Nanos waited = ages.back() + watched_;
      return blame(
          *tasks, Verdict::stuck,
          has_asked_peer(ages) && !demand_.answers_others ? waited : std::min(waited, tasks->still_for));
    }
    // Without a thread or a task to go by, only what the port has done before tells a hang from a long poll.
    const auto regular = std::ranges::find_if(demand_.clients, [](const WaitingClient& client) {
      return client.sign == Sign::on_loop && client.was_answered_before;
    });
    const bool has_stopped =
        habit.answers_promptly && !demand_.answers_others && regular != demand_.clients.end();
    const Nanos silent_for = std::max(habit.mute_for, has_stopped ? regular->age + watched_ : Nanos());
    if (silent_for >= patience()) return blame_nobody(Verdict::stuck, silent_for);
    return lack_tasks(ages) ? std::optional(blame_nobody(Verdict::waiting, ages.front() + watched_))
                            : std::nullopt;
  }

  // Where requests get tasks, a long poll or a websocket has one. Here every client of the port has asked
  // again long ago, and there are too few tasks to go round.
  [[nodiscard]] bool lack_tasks(const Ages& ages) const {
    const auto tasks = std::ranges::count(scene_.snapshot(of_.process).actors, true, &Actor::is_task);
    return tasks > 0 && std::ssize(ages) > tasks && ages.size() == demand_.port->connections &&
           !demand_.answers_others && ages.front() >= patience() &&
           std::ranges::all_of(demand_.clients, &WaitingClient::was_answered_before);
  }

  const Case& of_;
  const Stillness& stillness_;
  const PortDemand& demand_;
  const Scene& scene_ = of_.study.scene();
  Nanos watched_ = of_.evidence().watched();
};

}  // namespace

std::vector<Finding> find_waiting_clients(const Case& of, const Stillness& stillness) {
  constexpr std::size_t kMostFindings = 8;
  std::vector<Finding> findings;
  for (const PortDemand& demand : of.facts().demand) {
    if (auto finding = PortJudge(of, stillness, demand).judge()) findings.push_back(*std::move(finding));
    if (findings.size() == kMostFindings) break;
  }
  return findings;
}

}  // namespace pintrace
