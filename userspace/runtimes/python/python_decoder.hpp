#pragma once

#include <mutex>

#include "runtimes/decoder.hpp"
#include "runtimes/python/asyncio.hpp"

namespace pintrace::python {

// What the capture thread has found out about a process by now.
class Findings {
 public:
  void set(const Interpreter& python) {
    const std::lock_guard held(mutex_);
    latest_ = python;
  }
  [[nodiscard]] std::optional<Interpreter> read() const {
    const std::lock_guard held(mutex_);
    return latest_;
  }

 private:
  mutable std::mutex mutex_;
  std::optional<Interpreter> latest_;
};

class PythonDecoder final : public Decoder {
 public:
  PythonDecoder(std::shared_ptr<const Findings> findings, std::shared_ptr<const Memory> live)
      : findings_(std::move(findings)), live_(std::move(live)) {}

  void decode(const Capture& capture, const AddressSpace& space, Symbolizer& symbolizer,
              Event& event) override;

 private:
  // Of a PyThreadState in the capture.
  ThreadName name_thread(const Interpreter& python, const Memory& capture, Address thread);

  std::shared_ptr<const Findings> findings_;
  std::shared_ptr<const Memory> live_;
  std::map<std::uint64_t, std::string> thread_names_;  // by tid
  std::shared_ptr<const Stack> last_stack_;
};

}  // namespace pintrace::python
