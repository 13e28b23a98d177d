#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/fd.hpp"
#include "bpf/hotspot_layout.h"
#include "capture/capture.hpp"
#include "capture/links.hpp"
#include "capture/rings.hpp"
#include "target/mapped_file.hpp"

struct tracer_bpf;

namespace pintrace {

struct KernelSettings {
  Nanos threshold{};
  bool all_processes = false;
  bool follow_children = false;
  bool pins = true;
  bool blocks = true;
  bool monitor_enters = false;
  bool monitor_waits = false;
  std::size_t ring_size = 0;  // for each CPU; 0 chooses
  bool verbose = false;
  bool copy_early = false;  // as on a kernel without the hook for copying late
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

  // Pins that are open now.
  std::vector<capture_header> open_pins() { return scan(SCAN_LIST); }
  // Takes open monitor enters and waits away from the programs, for the processes that `of` accepts.
  std::vector<std::pair<wait_key, open_wait>> take_open_waits(const std::function<bool(Pid)>& of);

  // The end of tracing comes in three steps: no event begins, no open pin is reported, no program runs.
  void stop_new_events();
  std::vector<capture_header> close_open_pins() { return scan(SCAN_CLOSE); }
  void detach() { hooks_.detach(); }

  [[nodiscard]] KernelCounts counts() const;

 private:
  struct Destroy {
    void operator()(tracer_bpf* programs) const;
  };

  void load();
  std::vector<capture_header> scan(scan_mode mode);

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
