// Evidence as a dump's short watch gives it: waits have ages, and clocks go on between its two snapshots.
#pragma once

#include "support/made_up_process.hpp"

namespace pintrace::made_up {

inline constexpr Nanos kShortWatch = std::chrono::seconds(1);
inline constexpr Nanos kLongAgo = std::chrono::seconds(30);
// `while (!is_ready) wait(); work();`
inline constexpr CallShape kPollingLoop{.in_loop = true, .loop_can_end = true, .goes_on = true};

// The references that it returns last until the next of their kind is added.
class Service : public Process {
 public:
  Service() { start.is_brief = true; }

  // One without a port.
  static Service batch_job() { return {}; }
  static Service listening() {
    Service service;
    service.snapshot.ports = {{.address = "tcp 0.0.0.0:8080", .is_listened_to = true}};
    return service;
  }

  Port& port() { return snapshot.ports.at(0); }

  // Its code is straight, with no loop.
  Actor& add_thread(const Code& code, WaitKind kind, Nanos age = kLongAgo) {
    Actor& thread = actor(add_waiter(code, kind, 0));
    thread.activity = Activity::os_thread;
    thread.own_tid = static_cast<std::uint32_t>(thread.key);
    thread.age = age;
    edit_place(thread).shapes.resize(1);
    return thread;
  }
  Actor& add_timed_thread(const Code& code, WaitKind kind, Nanos timeout, Nanos age = kLongAgo) {
    Actor& thread = add_thread(code, kind, age);
    thread.timed = true;
    thread.timeout = timeout;
    return thread;
  }
  // It looks idle, so only a sign that somebody is owed makes it a finding.
  Actor& add_sleeper(const Code& code, Nanos age = kLongAgo) {
    return add_timed_thread(code, WaitKind::sleep, std::chrono::hours(1), age);
  }
  // It has asked a database, and waits for the answer.
  Actor& add_query(const Code& code, Nanos age = kLongAgo) {
    Actor& thread = add_thread(code, WaitKind::socket, age);
    thread.fd = static_cast<std::int32_t>(thread.key);
    snapshot.descriptors[thread.fd] = {
        .kind = WaitKind::socket, .name = "tcp 10.0.0.7:5432", .turn = Turn::theirs, .silence = age};
    return thread;
  }

  // Its request has been read, and nobody listens to it.
  Connection& add_client(Nanos age = kLongAgo) {
    ++port().our_turn;
    return port().clients.emplace_back(
        Connection{.id = ++port().connections, .turn = Turn::ours, .taken = 100, .since_received = age});
  }
  void queue_clients(std::uint32_t count, Nanos oldest = kLongAgo) {
    port().unaccepted = count;
    port().first_in_queue = 1;
    port().oldest_unaccepted = oldest;
  }

  Place& edit_place(const Actor& of) {
    const auto copy = std::make_shared<Place>(*snapshot.places.at(of.place));
    snapshot.places[of.place] = copy;
    return *copy;
  }

  using Meanwhile = std::function<void(Snapshot&)>;
  [[nodiscard]] ProcessEvidence watch_for(Nanos length, const Meanwhile& meanwhile = {}) const {
    return watch(2, [&](Snapshot& later, int /*number*/) {
      later.time = start.began + length;
      advance_clocks(later, length);
      if (meanwhile) meanwhile(later);
    });
  }
  [[nodiscard]] Dump dump(const Meanwhile& meanwhile = {}) const {
    return judge({watch_for(kShortWatch, meanwhile)});
  }
  // A wait that is too young to tell gives "unknown", so none at all means that the watch may end.
  [[nodiscard]] std::vector<std::string> findings(const Meanwhile& meanwhile = {}) const {
    return findings_of(dump(meanwhile));
  }

 private:
  static void advance_clocks(Snapshot& later, Nanos by) {
    const auto advance = [&](std::optional<Nanos>& clock) {
      if (clock) *clock += by;
    };
    const auto advance_each = [&](std::vector<Connection>& connections) {
      for (Connection& connection : connections) {
        advance(connection.since_received);
        advance(connection.since_sent);
      }
    };
    for (Actor& one : later.actors) one.age += one.age > Nanos() ? by : Nanos();
    for (auto& [fd, descriptor] : later.descriptors) advance(descriptor.silence);
    for (Port& one : later.ports) {
      advance(one.oldest_unaccepted);
      advance(one.since_sent);
      advance_each(one.clients);
    }
    advance_each(later.peers);
  }
};

// What may happen during a watch.

inline void bytes_pass(Snapshot& later) {
  for (auto& [fd, descriptor] : later.descriptors) {
    ++descriptor.traffic;
    descriptor.silence = Nanos();
  }
}

inline void others_get_answers(Snapshot& later) {
  later.ports.at(0).sent += 1000;
  later.ports.at(0).since_sent = Nanos();
}

}  // namespace pintrace::made_up
