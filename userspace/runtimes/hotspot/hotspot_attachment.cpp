#include "runtimes/hotspot/hotspot_attachment.hpp"

#include "runtimes/hotspot/vm/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bpf/runtimes/hotspot_copy.h"
#include "runtimes/hotspot/hotspot_decoder.hpp"
#include "runtimes/hotspot/stacks/stack_walker.hpp"
#include "runtimes/hotspot/threads/java_threads.hpp"
#include "runtimes/hotspot/threads/scheduler.hpp"
#include "system/process/copier.hpp"

namespace pintrace::hotspot {
namespace {

// The capture thread never waits for a collector. Whoever asked will ask again.
constexpr Patience kNoPatience{{}, std::chrono::milliseconds(200)};

}  // namespace

HotspotAttachment::HotspotAttachment(Pid pid, Library library, std::shared_ptr<const Memory> live,
                                     bool with_loops)
    : pid_(pid),
      library_(std::move(library)),
      live_(std::move(live)),
      vm_(std::make_shared<const Vm>(library_, PagedMemory(*live_))),
      decoder_(std::make_shared<HotspotDecoder>(library_, vm_, live_)) {
  if (!with_loops && !vm_->has_virtual_threads())
    throw NothingToTrace(fmt::format(
        "JDK {} has no virtual threads; leave out --no-loops to check Netty's loops", vm_->major));
  check_object_headers();
  if (with_loops) loops_.emplace(*vm_, *live_);
}

// If a collection is or may be in the way, a failure proves nothing, and is left to each later read of an
// object.
void HotspotAttachment::check_object_headers() {
  using namespace std::chrono_literals;
  SteadyReader steady(*vm_, *live_, {4ms, 200ms});
  const auto outcome = steady.run([&] {
    const Address oldest = vm_->threads(steady.memory()).front();
    Objects objects(*vm_, steady.memory(), classes_);
    const Address thread = objects.follow_handle(oldest + vm_->layout.thread_object);
    if (thread != 0 && !objects.has(thread, "tid")) throw ReadError();
  });
  if (outcome == SteadyReader::Outcome::failed && vm_->layout.forwarding == JVM_NO_FORWARDING)
    throw unknown_layout("its objects have other headers");
}

bool HotspotAttachment::is_late() const {
  return try_read([&] { return vm_->is_initialized(*live_, vm_->virtual_thread_class); }) != false;
}

std::optional<CarrierSeed> HotspotAttachment::read_carrier(Address java_thread, Pid own_tid, Pid tid,
                                                           bool on_loop) {
  const jvm_layout& layout = vm_->layout;
  // Read first: if the kernel later finds the same count, all that follows was read during this one sleep.
  const auto sleeps = count_of_sleeps(pid_, tid);
  if (sleeps.has_failed()) throw ReadError();
  Copier reader(*live_);
  carrier_seed seed{};
  const bool is_mounted = on_loop || has_virtual_thread(&reader, &layout, java_thread, &seed.thread_id);
  if (on_loop) seed.thread_id = java_thread_id(&reader, &layout, java_thread);
  // Java code, which has no anchor, sleeps in nothing but a page fault.
  const bool in_page_fault = read_word(&reader, java_thread + layout.anchor) == 0;
  capture_operation operation =
      sleeps ? java_operation_of(&reader, &layout, java_thread, in_page_fault) : OPERATION_NONE;
  if (on_loop && sleeps && operation == OPERATION_NONE &&
      is_in_thread_sleep(&reader, &layout, java_thread) != 0)
    operation = OPERATION_SLEEP;
  seed.subject = java_thread;
  seed.sleeps = sleeps ? *sleeps : 0;
  seed.identity = identify_java_wait(&reader, &layout, java_thread, operation, seed.thread_id);
  seed.operation = operation;
  seed.runtime = RUNTIME_HOTSPOT;
  if (reader.has_failed()) throw ReadError();
  return is_mounted ? std::optional(CarrierSeed{own_tid, seed}) : std::nullopt;
}

std::optional<CarrierSeed> HotspotAttachment::seed_of(Address java_thread, std::map<Pid, Pid>& tids,
                                                      bool on_loop) {
  constexpr std::size_t kMostCopiedBytes = std::size_t{64} * 1024 * 1024;
  const jvm_layout& layout = vm_->layout;
  const auto own_tid =
      live_->require<Pid>(live_->require(java_thread + layout.os_thread) + vm_->offsets.own_tid);
  if (tids.empty())
    tids = find_namespace_pid(pid_) ? tids_by_own_tid(pid_) : std::map<Pid, Pid>{{pid_, pid_}};
  const Pid tid = tids.contains(own_tid) ? tids[own_tid] : own_tid;
  std::optional<CarrierSeed> carrier;
  Capture capture;
  // Each carrier by itself, so that it fits between two collections.
  const auto outcome = SteadyReader(*vm_, *live_, kNoPatience).attempt([&] {
    carrier = read_carrier(java_thread, own_tid, tid, on_loop);
    if (!carrier || carrier->state.operation == OPERATION_NONE || copied_bytes_ > kMostCopiedBytes) return;
    capture.header.subject = java_thread;
    capture.header.operation = static_cast<std::uint16_t>(carrier->state.operation);
    if (!copy(capture)) throw ReadError();
  });
  if (outcome != SteadyReader::Outcome::done) throw ReadError();
  if (const auto old = first_copies_.extract(java_thread)) copied_bytes_ -= old.mapped().memory.size();
  copied_bytes_ += capture.memory.size();
  if (capture.header.subject != 0) first_copies_.emplace(java_thread, std::move(capture));
  return carrier;
}

void HotspotAttachment::add_carriers(FoundCarriers& found) {
  const auto threads = try_read([&] { return vm_->threads(*live_); });
  found.complete = static_cast<bool>(threads);
  std::map<Pid, Pid> tids;
  for (const Address java_thread : threads ? *threads : std::vector<Address>()) {
    try {
      if (seeded_.contains(java_thread) || live_->require(java_thread + vm_->layout.continuation_entry) == 0)
        continue;
      if (const auto carrier = seed_of(java_thread, tids, /*on_loop=*/false)) found.seeds.push_back(*carrier);
      seeded_.insert(java_thread);
    } catch (const ReadError&) {
      found.complete = false;
    }
  }
}

// What a loop is doing is read once the kernel watches it, so that no sleep can slip in between.
void HotspotAttachment::add_loops(FoundCarriers& found) {
  using Kind = LoopWatch::Change::Kind;
  const std::vector<Address> alive = loops_->loops();
  std::map<Pid, Pid> tids;
  std::erase_if(new_loops_, [&](const LoopWatch::Change& loop) {
    if (std::ranges::count(alive, loop.layout.java_thread) == 0) return true;
    const auto seed =
        try_read([&] { return seed_of(loop.layout.java_thread, tids, /*on_loop=*/true).value(); });
    if (!seed) return false;
    carrier_seed& state = found.seeds.emplace_back(*seed).state;
    state.role = ROLE_LOOP;
    state.loop.netty = loop.layout;
    return true;
  });
  for (const LoopWatch::Change& change : loops_->update()) {
    carrier_seed& state = found.seeds.emplace_back(CarrierSeed{change.own_tid, {}}).state;
    state.subject = change.layout.java_thread;
    state.runtime = RUNTIME_HOTSPOT;
    state.role = change.kind == Kind::ended ? ROLE_FORMER_LOOP : ROLE_KNOWN_LOOP;
    state.loop.netty = change.layout;
    if (change.kind == Kind::began) new_loops_.push_back(change);
  }
  found.complete &= loops_->has_seen_all() && new_loops_.empty();
}

FoundCarriers HotspotAttachment::find_carriers() {
  FoundCarriers found;
  if (!has_all_carriers_ && vm_->has_virtual_threads()) add_carriers(found);
  has_all_carriers_ = found.complete;
  if (loops_) add_loops(found);
  return found;
}

std::vector<std::string> HotspotAttachment::limits() const {
  std::vector<std::string> limits = vm_->limits;
  if (loops_ && loops_->has_unknown_transport()) limits.emplace_back(kUnknownTransport);
  return limits;
}

std::string HotspotAttachment::program() const {
  return program_in_java_command(live_->read_text(live_->read_or_zero(vm_->offsets.command)).value_or(""));
}

Read<std::vector<Load>> HotspotAttachment::read_loads() {
  std::vector<Load> loads;
  SteadyReader steady(*vm_, *live_, kNoPatience);
  Objects objects(*vm_, steady.memory(), classes_);
  if (steady.attempt([&] { loads = hotspot::read_loads(*vm_, objects); }) != SteadyReader::Outcome::done)
    return Failed();
  for (const Address java_thread : loops_ ? loops_->loops() : std::vector<Address>())
    loads.push_back(Load::of_loop(SchedulerKind::netty, java_thread, /*is_idle=*/false));
  return loads;
}

bool HotspotAttachment::copy(Capture& capture) const {
  constexpr Address kNativeFramesSize = Address{64} * 1024;
  SteadyReader steady(*vm_, *live_, kNoPatience);
  const auto outcome = steady.attempt([&] {
    capture_header header = capture.header;
    // Before the kernel watches a thread, we do not know where its native frames start.
    if (header.registers.sp == 0)
      header.registers.sp = steady.memory().require(header.subject + vm_->layout.anchor) - kNativeFramesSize;
    Copier copier(steady.memory(), capture.memory);
    copy_java_event(&copier, &vm_->layout, &header);
    capture.header.thread = header.thread;
  });
  return outcome == SteadyReader::Outcome::done;
}

bool HotspotAttachment::copy_open_event(Capture& capture) {
  Capture filled = capture;
  if (!copy(filled) || count_of_sleeps(pid_, capture.header.tid) != capture.header.sequence) return false;
  capture = std::move(filled);
  return true;
}

std::optional<int> HotspotAttachment::awaited_descriptor(const Capture& capture) try {
  if (capture.header.operation != OPERATION_PARK) return std::nullopt;
  if (!names_) names_.emplace(*vm_, *live_);
  names_->begin(capture.memory);
  return find_java_frames(*vm_, *names_, capture.memory, capture.header.subject).polled_fd;
} catch (const ReadError&) {
  return std::nullopt;
}

const Capture* HotspotAttachment::first_copy_of(const capture_header& header) const {
  const auto found = first_copies_.find(header.subject);
  return found != first_copies_.end() ? &found->second : nullptr;
}

std::unique_ptr<ThreadReader> HotspotAttachment::thread_reader(const ProcessView& process) const {
  return make_thread_reader(process.pid, library_, live_);
}

}  // namespace pintrace::hotspot
