#pragma once

#include <map>

#include "runtimes/hotspot/threads/netty.hpp"
#include "runtimes/hotspot/vm/steady_reader.hpp"

namespace pintrace::hotspot {

// Keeps track of which of a JVM's threads run Netty's loops. Netty starts each with its first task, so new
// threads are looked at within a few milliseconds, or within a second if the JVM has long started none. For
// the capture thread.
class LoopWatch {
 public:
  struct Change {
    enum class Kind { began, changed, ended };

    Kind kind = Kind::began;
    Pid own_tid = 0;
    netty_layout layout{};
  };

  LoopWatch(const Vm& vm, const Memory& live) : vm_(vm), live_(live) {}

  // Whether update() has something to do.
  bool is_due();
  std::vector<Change> update();
  // Whether each thread that was there at first has been looked at.
  [[nodiscard]] bool has_seen_all() const { return has_seen_all_; }
  // Their JavaThreads.
  [[nodiscard]] std::vector<Address> loops() const;
  [[nodiscard]] bool has_unknown_transport() const { return has_unknown_transport_; }

 private:
  struct Thread {
    Pid own_tid = 0;
    Nanos met_at{}, next_look{};
    std::optional<netty_layout> layout{};
  };

  // These two throw ReadError.
  void list_threads(Nanos now);
  [[nodiscard]] Pid own_tid_of(Address java_thread) const;
  // Returns false if it could not be read.
  bool look_at(Address java_thread, Thread& thread, SteadyReader& steady, std::vector<Change>& changes);

  const Vm& vm_;
  const Memory& live_;
  ClassCache classes_;
  std::map<Address, Thread> threads_;
  Address list_ = 0;
  Nanos lively_until_{}, next_poll_{}, next_listing_{}, next_look_{};
  Nanos paid_until_{};  // each update moves this on, which bounds their share of our time
  bool has_seen_all_ = false;
  bool has_unknown_transport_ = false;
};

}  // namespace pintrace::hotspot
