#pragma once

#include <map>
#include <set>
#include <variant>

#include "analysis/gate/patience.hpp"
#include "session/capture/carrier_watch.hpp"
#include "session/capture/dump_thread.hpp"
#include "session/capture/open_events.hpp"
#include "session/capture/timeline.hpp"

namespace pintrace {

struct DumpSettings {
  std::vector<NamePattern> own;
  Monitoring monitoring = Monitoring::none;
  bool names_all_waiters = true;
  Patience patience{};
  MayGoOn may_go_on{};
};

// The capture thread's loop. It takes each stage's results to the next, and no stage calls back:
//
//     kernel -> Timeline (order) -> OpenEvents (ids, counts) -> Reporter (decoding, sinks)
//            -> CarrierWatch (stalls), CheckSchedule (other states) -> DumpThread -> Reporter
class Collector {
 public:
  // The arguments must outlive it. It detaches the runtimes.
  Collector(CaptureSource& kernel, const Runtimes& runtimes, Scope scope, Reporter& reporter,
            DumpThread& dump_thread, DumpSettings dumps = {});
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector();

  ProcessTable& processes() { return processes_; }

  // Closes the descriptors once everything that their processes have mapped is attached.
  void release_when_attached(std::vector<Fd> gates);
  // One turn of the loop. It fills in the counts of `so_far` for the sink.
  void collect(const Summary& so_far);
  // Reads the carriers of one process now, for a dump.
  CarrierWatch::Tally tally(Pid pid);
  // The dump is taken at once, or else as soon as the process's last one has been written.
  void request_dump(Pid pid, std::vector<std::string> not_checked = {});
  // The same in the middle of a trace: the dump is written whatever it finds.
  void show(Pid pid);
  // Whether no carrier has been held for a while, so that their load need not be sampled.
  [[nodiscard]] bool is_calm() const { return carriers_.is_calm(); }
  // The kernel does not call for the rest of a burst.
  [[nodiscard]] bool expects_more() const { return expects_more_; }
  [[nodiscard]] bool has_unwritten_dumps();
  // Reports what is still open, detaches, and fills in the counts.
  void finish(Summary& summary);

 private:
  using Item = std::variant<Capture, ProcessChange, ProcessCheck, std::vector<Fd>>;
  struct WantedDump {
    std::vector<std::string> not_checked;
    bool follows_stall = false;
    bool is_awaited = false;
  };

  void add_to_timeline(Capture capture);
  Nanos take_news();
  void advance_to(Nanos horizon);
  void apply(const ProcessChange& change);
  void check_processes(Nanos now);
  void survey_if_possible(const Summary& so_far);
  void survey(const Summary& so_far);
  std::optional<DumpRequest> prepare_dump(Pid pid);
  void begin_dumps();
  void begin_rounds(const std::vector<Pid>& pids, bool is_last);
  void follow_wishes();
  void count(Summary& summary) const;

  CaptureSource& kernel_;
  const Runtimes& runtimes_;
  Reporter& reporter_;
  DumpThread& dump_thread_;
  ProcessTable processes_;
  CarrierWatch carriers_;
  OpenEvents events_;
  Timeline<Item> timeline_;
  Batch batch_;
  DumpSettings dumps_;
  CheckSchedule checks_;
  std::map<Pid, WantedDump> wanted_dumps_;
  std::map<Pid, std::weak_ptr<DumpJob>> unwritten_dumps_;
  Nanos released_{};  // the timeline, up to here
  Nanos next_scan_{};
  Nanos next_epoch_{};
  bool expects_more_ = false;
  bool has_descriptors_ = true;
};

}  // namespace pintrace
