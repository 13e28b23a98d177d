#pragma once

#include <map>
#include <set>

#include "runtimes/hotspot/loop_watch.hpp"
#include "runtimes/hotspot/stacks/names.hpp"
#include "runtimes/hotspot/vm/objects.hpp"
#include "runtimes/hotspot/vm/steady_reader.hpp"
#include "runtimes/runtime.hpp"

namespace pintrace::hotspot {

// Reads one JVM.
class HotspotAttachment : public Attachment {
 public:
  // Throws if it cannot be read with confidence.
  HotspotAttachment(Pid pid, Library library, std::shared_ptr<const Memory> live, bool with_loops = true);

  [[nodiscard]] const Vm& vm() const { return *vm_; }

  [[nodiscard]] bool is_late() const override;
  [[nodiscard]] std::vector<std::string> limits() const override;
  [[nodiscard]] std::optional<RuntimeBuild> build() const override { return vm_->build; }
  [[nodiscard]] std::string program() const override;
  FoundCarriers find_carriers() override;
  bool has_news() override { return loops_ && loops_->is_due(); }
  Read<std::vector<Load>> read_loads() override;
  [[nodiscard]] bool copy_open_event(Capture& capture) override;
  [[nodiscard]] std::optional<int> awaited_descriptor(const Capture& capture) override;
  [[nodiscard]] const Capture* first_copy_of(const capture_header& header) const override;
  [[nodiscard]] std::shared_ptr<Decoder> decoder() override { return decoder_; }
  [[nodiscard]] std::unique_ptr<ThreadReader> thread_reader(const ProcessView& process) const override;

  // For a capture whose header has a JavaThread that is asleep, and its operation. Returns false if a
  // collection was in the way.
  bool copy(Capture& capture) const;

 private:
  void check_object_headers();
  // These throw ReadError if it cannot be read just now.
  std::optional<CarrierSeed> read_carrier(Address java_thread, Pid own_tid, Pid tid, bool on_loop);
  std::optional<CarrierSeed> seed_of(Address java_thread, std::map<Pid, Pid>& tids, bool on_loop);
  void add_carriers(FoundCarriers& found);
  void add_loops(FoundCarriers& found);

  Pid pid_;
  Library library_;
  std::shared_ptr<const Memory> live_;
  std::shared_ptr<const Vm> vm_;
  std::shared_ptr<Decoder> decoder_;
  ClassCache classes_;
  std::optional<Names> names_;  // the decoder's belong to another thread
  std::set<Address> seeded_;    // JavaThreads
  bool has_all_carriers_ = false;
  std::optional<LoopWatch> loops_;
  std::vector<LoopWatch::Change> new_loops_;  // the kernel watches them, but not a wait that they were in
  std::map<Address, Capture> first_copies_;   // by JavaThread
  std::size_t copied_bytes_ = 0;
};

}  // namespace pintrace::hotspot
