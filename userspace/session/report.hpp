// What the capturing thread hands to the decoding one.
#pragma once

#include "analysis/pressure.hpp"
#include "model/summary.hpp"
#include "runtimes/decoder.hpp"

namespace pintrace {

// A process as of one moment.
struct Context {
  std::shared_ptr<const AddressSpace> space;
  std::shared_ptr<Decoder> decoder;  // null if its events cannot be decoded
  std::string name;
  std::optional<Pid> namespace_pid;
};

// A capture with all that decoding it needs, as of the moment when it happened.
struct Report {
  std::uint64_t id = 0;
  Capture capture;
  Context context;
  std::shared_ptr<const Stack> kernel_stack;
};

struct DumpRequest {
  Pid pid = 0;
  RuntimeKind runtime = RuntimeKind::green;
  Context context;
  std::vector<Report> pins;  // the events past their thresholds that hold its carriers
};

// The parts take effect in this order.
struct Batch {
  std::vector<CarrierHold> finished;
  std::vector<CarrierHold> open;
  std::vector<LoadSample> loads;
  std::vector<Report> reports;
  std::vector<DumpRequest> dumps;
  std::optional<Status> status;
  bool ends_epoch = false;
};

}  // namespace pintrace
