// What the judge finds. A finding has figures, and points into the evidence; it has no words.
#pragma once

#include <optional>
#include <set>
#include <variant>
#include <vector>

#include "base/time.hpp"
#include "diagnosis/load/clients.hpp"
#include "diagnosis/load/schedulers.hpp"
#include "diagnosis/waits/scene.hpp"
#include "model/dump.hpp"

namespace pintrace {

// One actor in the chain from those who wait to the cause.
struct Link {
  // How it keeps the one before it waiting.
  enum class Tie : std::uint8_t { start, holds, completes, borrows };
  // What of its own wait is part of the story.
  enum class Wait : std::uint8_t { none, resource, carrier };

  Node node;
  Tie tie = Tie::start;
  Wait wait = Wait::resource;
  bool inferred = false;  // the tie is a guess
};

struct LineToChange {
  std::optional<Frame> frame{};
  const Event* hold = nullptr;  // if the frame is that of a hold
  std::optional<Node> actor{};  // whose code it is
};

enum class Advice : std::uint8_t {
  none,
  of_hold,  // that of `Finding::advised_hold`
  lock_order,
  wait_under_lock,
  own_loop,
  suspended_holder,
  ended_holder,
  second_borrow,
  let_go_first,
  silent_peer,
  full_heap
};

// What holds a scheduler's carriers. With neither an open hold nor a recent site, no stack was caught.
struct HoldCause {
  const Event* open = nullptr;  // if it waits for another thread, the finding's chain leads on from it
  std::size_t alike = 0;        // other open holds of its site
  const RecentSite* recent = nullptr;
};

struct Deadlock {
  std::vector<Node> members;
  bool blames_holder = false;  // of one through the carriers: the line is where the holder left its carrier
};

struct Paused {
  enum class By : std::uint8_t { signal, freezer, memory_limit, runtime, collector, safepoints };

  By by = By::signal;
  std::uint64_t held_back = 0;  // by the runtime, in every snapshot
  std::optional<Node> largest_group{};
};

// Carriers that are starved, or only held.
struct Holding {
  HoldCause cause;
};

// A trace saw every carrier held, and the dump that followed did not.
struct EarlierStall {};

// Work that is stuck, waiting or contended. Its chain is empty if clients wait, and no thread is to blame.
struct Jam {
  enum class Owed : std::uint8_t { turn, clients, queued_work, messages, shutdown, kernel, only_job, nobody };
  // What is at the end of the chain.
  enum class End : std::uint8_t { nothing, leak, ended_holder, second_borrow, borrowers, blocker };

  Owed owed = Owed::turn;
  // That which is owed, where it applies.
  const PortDemand* demand = nullptr;
  const WorkQueue* queue = nullptr;
  const Connection* pile = nullptr;

  std::uint64_t waiting = 0;  // for what the first link waits for
  Nanos still_for{};
  bool is_busy = false;  // the threads compute or retry, and get nowhere
  End end = End::nothing;
  std::vector<std::uint32_t> clusters{};  // of those that wait
};

struct Throttling {
  enum class By : std::uint8_t { quota, neighbours, runtime };

  By by = By::quota;
  double wanted = 0, got = 0;  // in CPUs
  bool is_of_carriers = false;
};

struct Saturation {
  std::optional<Node> yielders;  // the largest group of a storm of yields
  std::optional<HoldCause> holds;
  bool has_free_cpu = false;
};

struct Unread {};

struct Finding {
  Verdict verdict = Verdict::healthy;
  std::uint32_t process = 0;
  const Scene* scene = nullptr;  // that its nodes are in
  std::variant<Unread, Deadlock, Paused, Holding, EarlierStall, Jam, Throttling, Saturation> detail{};
  const Schedulers* schedulers = nullptr;  // if it is about some

  std::vector<Link> chain{};
  LineToChange line{};
  Advice advice = Advice::none;
  const Event* advised_hold = nullptr;

  // Stands for the waits that it explains. A lesser finding about one of them is the same problem.
  std::set<std::uint64_t> involved{};
  // Otherwise it is only a suspicion, which a longer watch would settle.
  bool is_settled = true;
};

}  // namespace pintrace
