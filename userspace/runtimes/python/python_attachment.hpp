#pragma once

#include <set>

#include "runtimes/python/python_decoder.hpp"
#include "runtimes/python/python_program.hpp"
#include "runtimes/runtime.hpp"
#include "system/process/identity.hpp"

namespace pintrace::python {

// Reads one Python process. The kernel tells a loop's thread by itself, once it has the layout.
class PythonAttachment final : public Attachment {
 public:
  PythonAttachment(const ProcessView& process, const Symbols& symbols, Kernel& kernel);
  PythonAttachment(const PythonAttachment&) = delete;
  PythonAttachment& operator=(const PythonAttachment&) = delete;
  ~PythonAttachment() override { kernel_.drop_layout(process_); }

  bool add_code(const ProcessView& process) override;
  [[nodiscard]] bool is_late() const override { return false; }
  [[nodiscard]] std::string program() const override { return program_in(read_command_line(pid_)); }
  FoundCarriers find_carriers() override;
  bool has_news() override { return monotonic_now() >= next_look_; }
  [[nodiscard]] bool is_dormant() const override { return asyncio_ == 0; }
  [[nodiscard]] bool survives_fork() const override { return true; }
  Read<std::vector<Load>> read_loads() override;
  [[nodiscard]] bool copy_open_event(Capture& capture) override;
  [[nodiscard]] std::optional<int> awaited_descriptor(const Capture& /*capture*/) override { return {}; }
  [[nodiscard]] const Capture* first_copy_of(const capture_header& header) const override;
  [[nodiscard]] std::shared_ptr<Decoder> decoder() override { return decoder_; }
  [[nodiscard]] std::unique_ptr<ThreadReader> thread_reader(const ProcessView& process) const override;

 private:
  struct Loop {
    Pid own_tid = 0;
    Address object = 0;
    bool is_seeded = false;  // with what it was doing when the kernel began to watch it
    Capture first_copy{};
  };

  // These throw ReadError.
  void find_interpreter();
  void look_for_asyncio();
  void add_loops(FoundCarriers& found);
  CarrierSeed seed_of(Address thread, Loop& loop, Objects& objects);

  void publish();
  void copy(Capture& capture) const;

  Pid pid_;
  Symbols symbols_;
  std::shared_ptr<const Memory> live_;
  Kernel& kernel_;
  Fd process_;
  std::shared_ptr<Findings> findings_ = std::make_shared<Findings>();
  std::shared_ptr<Decoder> decoder_ = std::make_shared<PythonDecoder>(findings_, live_);
  std::optional<Interpreter> python_;
  std::pair<Address, Address> libuv_;
  Address asyncio_ = 0;  // the module _asyncio
  std::uint64_t modules_seen_ = 0;
  std::set<Address> other_modules_;  // their names' objects
  std::map<Address, Loop> loops_;    // by PyThreadState
  bool knows_loops_ = false;
  Nanos attached_at_ = monotonic_now();
  Nanos next_look_{};
};

}  // namespace pintrace::python
