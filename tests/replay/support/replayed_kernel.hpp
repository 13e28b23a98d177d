#pragma once

#include <utility>

#include "system/kernel/capture_source.hpp"

namespace pintrace {

// Plays back what a kernel has said, or what a test has it say, and remembers what it was asked.
class ReplayedKernel final : public CaptureSource {
 public:
  ReplayedKernel();

  // Has a carrier be held since then, on the board and in every scan.
  void hold(Pid pid, Pid tid, Nanos since);

  [[nodiscard]] const KernelSettings& settings() const override { return chosen; }
  void attach_probe(const Probe& probe, const MappedFile& file, std::optional<Pid> pid,
                    Links& links) override;
  void store_layout(const Fd& /*process*/, const process_layout& /*layout*/) override { ++layouts; }
  void drop_layout(const Fd& /*process*/) noexcept override { --layouts; }
  std::vector<Address> thread_pointers_of(Pid pid) override;
  void register_carriers(Pid pid, std::span<const CarrierSeed> carriers) override;

  void follow(const Fd& /*process*/) override {}
  [[nodiscard]] bool is_followed(const Fd& process) const override;
  [[nodiscard]] std::vector<int> fds() const override { return {}; }
  News drain() override;
  std::vector<Capture> open_events() override;
  std::vector<Capture> take_open_waits(const std::function<bool(Pid)>& /*of*/, Nanos /*until*/) override {
    return {};
  }
  Read<awaited_object> describe_descriptor(Pid /*tid*/, int /*fd*/) override { return Failed(); }
  ProcessTables tables_of(Pid /*pid*/) override { return {}; }
  [[nodiscard]] std::span<const board_entry> board() const override { return board_; }
  std::string function_at(Address /*address*/) override { return "schedule"; }
  [[nodiscard]] KernelCounts counts() const override { return {}; }
  void stop_new_events() override {}
  std::vector<Capture> close_open_events() override;
  void detach() override {}

  KernelSettings chosen;
  News next;                     // for the next drain
  std::optional<Nanos> horizon;  // otherwise the present
  int attaches_to_refuse = 0;
  Pid followed = 0;

  std::vector<std::string> probes;
  std::vector<CarrierSeed> seeds;
  int layouts = 0;

 private:
  std::vector<board_entry> board_;
  std::vector<Capture> open_;
};

}  // namespace pintrace
