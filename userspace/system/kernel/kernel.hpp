#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/fd.hpp"
#include "bpf/hotspot_layout.h"
#include "system/kernel/capture.hpp"
#include "system/kernel/links.hpp"
#include "system/kernel/rings.hpp"
#include "system/process/mapped_file.hpp"

struct tracer_bpf;

namespace pintrace {

struct KernelSettings {
  Nanos threshold{};
  Nanos busy_threshold{};
  std::uint32_t kinds = 0;  // a bit for each capture_kind
  bool all_processes = false;
  std::uint64_t cgroup = 0;  // the id of the one that narrows that
  bool follow_children = false;
  bool probes = true;         // without them, a pin is known only as of its carrier's last adoption
  bool jvms = true;           // without them, the programs load much sooner
  std::size_t ring_size = 0;  // for each CPU; 0 chooses
  bool verbose = false;
  bool copy_early = false;  // as on a kernel without the hook for copying late

  [[nodiscard]] bool wants(capture_kind kind) const { return (kinds >> kind & 1U) != 0; }
  [[nodiscard]] bool wants_monitor_events() const {
    return wants(KIND_MONITOR_ENTER) || wants(KIND_MONITOR_WAIT);
  }
  [[nodiscard]] Nanos threshold_of(std::uint8_t kind) const {
    return kind == KIND_BUSY ? busy_threshold : threshold;
  }
};

struct KernelCounts {
  std::uint64_t lost = 0;
  std::uint64_t classes_unloaded = 0;
  std::uint64_t below_threshold = 0;
  Nanos below_threshold_bound{};
};

// The BPF programs and their maps.
class Kernel {
 public:
  explicit Kernel(const KernelSettings& settings);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  [[nodiscard]] const KernelSettings& settings() const { return settings_; }

  // Puts a process, given by its pidfd, in scope.
  void follow(const Fd& process);
  [[nodiscard]] bool is_followed(const Fd& process) const;

  // Attaches to the probes of pintrace/probes.h, in one process or in all that map the file.
  [[nodiscard]] Links attach_probes(const MappedFile& file, std::optional<Pid> pid);
  // From now on, the kernel looks at every sleep of this JVM's threads.
  void watch_jvm(const Fd& process, const jvm_layout& layout);
  // Tells the kernel of a carrier that was there before its probes were attached. It takes effect at the next
  // adopt_offered().
  void offer_carrier(const adoption_key& key, const adoption& carrier);
  void adopt_offered();

  [[nodiscard]] std::vector<int> fds() const { return rings_.fds(); }
  // Returns the horizon: every capture that ends before it has now been taken.
  Nanos drain(const std::function<void(Capture)>& take);

  // The events that are open now, without user memory. Monitor events are among them only for JVMs.
  std::vector<Capture> open_events();
  // What holds each carrier. It changes as it is read.
  [[nodiscard]] std::span<const board_entry> board() const;
  // Returns the name of a function of the kernel's.
  std::string function_at(Address address);
  // Takes away the monitor enters and waits that began by `until`, in the processes that `of` accepts.
  std::vector<std::pair<wait_key, open_wait>> take_open_waits(const std::function<bool(Pid)>& of,
                                                              Nanos until);

  // The end of tracing comes in three steps: no event begins, no open pin is reported, no program runs.
  void stop_new_events();
  std::vector<Capture> close_open_events() { return scan(SCAN_CLOSE); }
  void detach() { hooks_.detach(); }

  [[nodiscard]] KernelCounts counts() const;

 private:
  struct Destroy {
    void operator()(tracer_bpf* programs) const;
  };

  void open(const Fd& types);
  void load();
  void start_ticks();
  std::vector<Capture> scan(scan_mode mode);
  bool find_polled_descriptor(const Capture& capture);

  KernelSettings settings_;
  int cpus_;
  Rings rings_;
  std::unique_ptr<tracer_bpf, Destroy> programs_;
  Links hooks_;
  bpf_link* scan_ = nullptr;
  std::vector<adoption_key> offered_;
  Nanos horizon_{};
};

}  // namespace pintrace
