// What a runtime may ask of the kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/fd.hpp"
#include "system/kernel/capture.hpp"
#include "system/kernel/links.hpp"
#include "system/process/mapped_file.hpp"

namespace pintrace {

struct KernelSettings {
  Nanos threshold{};
  Nanos busy_threshold{};
  bool every_pin = false;   // the threshold does not apply to pins
  std::uint32_t kinds = 0;  // a bit for each capture_kind
  bool all_processes = false;
  std::uint64_t cgroup = 0;  // the id of the one that narrows that
  bool follow_children = false;
  bool probes = true;               // without them, a pin is known only as of its carrier's last registration
  bool probes_per_process = false;  // then other processes that run the same file do not even hit them
  std::uint32_t layouts = ~0U;      // a bit for each runtime that may store one; each makes loading slower
  bool loops = true;                // whether event loops are traced
  std::size_t ring_size = 0;        // for each CPU; 0 chooses
  bool verbose = false;
  bool copy_early = false;       // as on a kernel without the hook for copying late
  bool fewest_features = false;  // as on one that has only what we cannot do without

  [[nodiscard]] bool wants(capture_kind kind) const { return (kinds >> kind & 1U) != 0; }
  [[nodiscard]] bool wants_monitor_events() const {
    return wants(KIND_MONITOR_ENTER) || wants(KIND_MONITOR_WAIT);
  }
  [[nodiscard]] Nanos threshold_of(std::uint8_t kind) const {
    if (kind == KIND_BUSY || kind == KIND_LONG_TURN) return busy_threshold;
    return kind == KIND_PINNED && every_pin ? Nanos() : threshold;
  }
  // Whether a runtime that can sum its shortest pins is left to do so.
  [[nodiscard]] bool leaves_short_pins() const { return threshold_of(KIND_PINNED) >= Nanos(SHORT_PIN_NS); }
};

// A USDT probe, and what its firing means.
struct Probe {
  enum class Meaning { carrier_start, pin_end, wait_start, wait_end, class_unload };

  const char* provider = "";
  const char* name = "";
  Meaning meaning = Meaning::pin_end;
  capture_kind kind = KIND_PINNED;  // of the event that it starts
};

// A carrier that the kernel has not seen start, as userspace has found it.
struct CarrierSeed {
  Pid own_tid = 0;  // as the process's namespace sees it
  carrier_seed state{};
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  [[nodiscard]] virtual const KernelSettings& settings() const = 0;
  // In one process, or in all that map the file. The probe is attached for as long as `links` keeps it.
  virtual void attach_probe(const Probe& probe, const MappedFile& file, std::optional<Pid> pid,
                            Links& links) = 0;
  // From now on, the kernel asks the layout's runtime about every sleep in the process, given by its pidfd.
  virtual void store_layout(const Fd& process, const process_layout& layout) = 0;
  virtual void drop_layout(const Fd& process) noexcept = 0;
  // Of each of its threads.
  virtual std::vector<Address> thread_pointers_of(Pid pid) = 0;
  virtual void register_carriers(Pid pid, std::span<const CarrierSeed> carriers) = 0;
};

}  // namespace pintrace
