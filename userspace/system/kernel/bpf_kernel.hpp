#pragma once

#include <memory>

#include "system/kernel/capture_source.hpp"
#include "system/kernel/kernel_features.hpp"
#include "system/kernel/parallel_load.hpp"
#include "system/kernel/rings.hpp"

struct tracer_bpf;
struct bpf_object_open_opts;

namespace pintrace {

// The BPF programs and their maps, and perf's news of processes.
class BpfKernel final : public CaptureSource {
 public:
  explicit BpfKernel(const KernelSettings& settings);
  BpfKernel(const BpfKernel&) = delete;
  BpfKernel& operator=(const BpfKernel&) = delete;
  ~BpfKernel() override;

  [[nodiscard]] const KernelSettings& settings() const override { return settings_; }
  void attach_probe(const Probe& probe, const MappedFile& file, std::optional<Pid> pid,
                    Links& links) override;
  void store_layout(const Fd& process, const process_layout& layout) override;
  void drop_layout(const Fd& process) noexcept override;
  std::vector<Address> thread_pointers_of(Pid pid) override;
  void register_carriers(Pid pid, std::span<const CarrierSeed> carriers) override;

  void follow(const Fd& process) override;
  [[nodiscard]] bool is_followed(const Fd& process) const override;
  [[nodiscard]] std::vector<int> fds() const override;
  News drain() override;
  std::vector<Capture> open_events() override;
  std::vector<Capture> take_open_waits(const std::function<bool(Pid)>& of, Nanos until) override;
  Read<awaited_object> describe_descriptor(Pid tid, int fd) override;
  ProcessTables tables_of(Pid pid) override;
  [[nodiscard]] std::span<const board_entry> board() const override;
  std::string function_at(Address address) override;
  [[nodiscard]] KernelCounts counts() const override;
  void stop_new_events() override;
  std::vector<Capture> close_open_events() override { return scan(SCAN_CLOSE); }
  void detach() override { hooks_.detach(); }

 private:
  struct Destroy {
    void operator()(tracer_bpf* programs) const;
  };

  void open(const bpf_object_open_opts& options);
  void load();
  void start_ticks();
  std::vector<Capture> scan(scan_mode mode);
  bool find_polled_descriptor(const Capture& capture);

  KernelSettings settings_;
  std::optional<KernelTypes> types_;  // only until the programs are loaded, since it is large
  KernelFeatures features_;
  int cpus_;
  Rings rings_;
  std::unique_ptr<tracer_bpf, Destroy> programs_;
  std::optional<ParallelLoad> loaded_;
  Links hooks_;
  bpf_link* scan_ = nullptr;
  std::optional<ProcessWatcher> watcher_;  // made last, so that a refusal of BPF is what gets reported
  Nanos horizon_{};
};

}  // namespace pintrace
