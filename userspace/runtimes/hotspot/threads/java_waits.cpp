#include "runtimes/hotspot/threads/java_waits.hpp"

#include "bpf/runtimes/hotspot_waits.h"
#include "system/process/copier.hpp"

namespace pintrace::hotspot {
namespace {

// Bits of a platform thread's status, as JVMTI defines them. A carrier's speaks for the thread that is pinned
// to it.
constexpr std::uint32_t kWaitsWithTimeout = 0x20;
constexpr std::uint32_t kBlockedOnMonitor = 0x400;
constexpr Address kOldDeflaterMark = ~Address{0};

}  // namespace

Address JavaWaits::holder_of(Address thread) {
  return vm_.layout.thread_holder != 0 ? objects_.follow(thread, "holder") : thread;
}

std::uint64_t JavaWaits::id_on(Address java_thread) {
  return java_thread != 0 ? id_of(objects_.follow_handle(java_thread + vm_.layout.vthread)) : 0;
}

Awaited JavaWaits::read_monitor(Address monitor) {
  if (monitor == 0) return {};
  const Address object = objects_.follow_handle(monitor + vm_.layout.monitor_object);
  objects_.class_of(object);
  return {WaitKind::monitor, object, monitor};
}

Awaited JavaWaits::lock_behind(Address blocker) {
  const bool is_lock =
      blocker != 0 && objects_.class_name(blocker).starts_with("java.util.concurrent.locks.Reentrant");
  return {WaitKind::lock, is_lock ? blocker : 0};
}

// The thread waits on the class's own lock. Each JavaThread has the class that it is initializing right after
// the one that it waits for. That is only its innermost, so an outer one counts as unread.
Awaited JavaWaits::class_awaited_by(Address thread) {
  const Address lock = read_monitor(virtual_.monitor_awaited_by(thread)).address;
  for (const Address java_thread :
       vm_.layout.awaited_class != 0 ? vm_.threads(objects_.memory()) : std::vector<Address>()) {
    const Address klass = objects_.memory().require(java_thread + vm_.layout.awaited_class + sizeof(Address));
    if (klass != 0 &&
        objects_.follow(objects_.follow_handle(klass + vm_.offsets.mirror), "init_lock") == lock)
      return {WaitKind::class_init, klass};
  }
  throw ReadError();
}

std::optional<JavaThreadState> JavaWaits::read_java_thread(Address java_thread) {
  const jvm_layout& layout = vm_.layout;
  const Memory& memory = objects_.memory();
  const Address thread = objects_.follow_handle(java_thread + layout.vthread);
  const Address holder = holder_of(objects_.follow_handle(java_thread + layout.thread_object));
  const std::uint64_t id = thread != 0 && holder != 0 ? id_of(thread) : 0;
  if (id == 0) return std::nullopt;
  const auto status = objects_.number<std::uint32_t>(holder, "threadStatus");

  Copier reader(memory);
  const capture_operation operation =
      java_operation_of(&reader, &layout, java_thread, /*in_page_fault=*/false);
  if (reader.has_failed()) throw ReadError();
  Awaited awaited;
  Address blocker = 0;
  WaitKind kind = memory.require<std::uint32_t>(java_thread + layout.thread_state) == JVM_BLOCKED
                      ? WaitKind::runtime
                  : operation == OPERATION_NATIVE ? WaitKind::native
                                                  : WaitKind::running;
  if (operation == OPERATION_CLASS_INIT) {
    awaited = {WaitKind::class_init, memory.require(java_thread + layout.awaited_class)};
  } else if (operation == OPERATION_MONITOR_WAIT && (status & kBlockedOnMonitor) != 0) {
    awaited = read_monitor(memory.require(java_thread + layout.waiting_monitor));
  } else if (operation == OPERATION_MONITOR_ENTER) {
    awaited = read_monitor(memory.require(java_thread + layout.pending_monitor));
  } else if (operation == OPERATION_MONITOR_WAIT) {
    kind = WaitKind::condition;
    blocker = read_monitor(memory.require(java_thread + layout.waiting_monitor)).address;
  } else if (operation == OPERATION_PARK) {
    kind = WaitKind::park;
    blocker = objects_.follow(thread, "parkBlocker");
    awaited = lock_behind(blocker);
  }
  const bool is_virtual = objects_.class_of(thread) == vm_.virtual_thread_class;
  return JavaThreadState{
      {.key = id,
       .id = id,
       .handle = java_thread,
       .resource = awaited.address != 0 ? awaited.address : blocker,
       .own_tid = memory.require<Pid>(memory.require(java_thread + layout.os_thread) + vm_.offsets.own_tid),
       .kind = awaited.address != 0 ? awaited.kind : kind,
       .activity = is_virtual ? Activity::mounted : Activity::os_thread,
       .timed = (status & kWaitsWithTimeout) != 0},
      thread,
      awaited,
      blocker};
}

std::optional<JavaThreadState> JavaWaits::read_unmounted(Address thread) {
  using State = VirtualThreads::State;
  const State doing = virtual_.state_of(thread);
  if (doing == State::none || doing == State::ended) return std::nullopt;
  const std::uint64_t id = id_of(thread);
  JavaThreadState found{{.key = id, .id = id, .handle = thread}, thread, {}};
  Actor& state = found.state;
  if (doing == State::running) {
    state.kind = WaitKind::running;
    state.activity = Activity::mounted;
    return found;
  }
  const Awaited monitor =
      doing != State::parked ? read_monitor(virtual_.monitor_awaited_by(thread)) : Awaited();
  if (doing == State::blocked || doing == State::runnable) found.awaited = monitor;
  if (doing == State::in_object_wait && virtual_.awaits_initializer(thread))
    found.awaited = class_awaited_by(thread);
  if (found.awaited.address == 0) {
    found.blocker = monitor.address != 0 ? monitor.address : objects_.follow(thread, "parkBlocker");
    if (monitor.address == 0) found.awaited = lock_behind(found.blocker);
  }
  state.resource = found.awaited.address;
  state.timed = doing == State::timed;
  state.activity = doing == State::runnable ? Activity::runnable : Activity::unmounted;
  state.kind = doing == State::runnable ? WaitKind::carrier : found.awaited.kind;
  if (doing == State::runnable || state.resource != 0) return found;
  state.resource = found.blocker;
  state.kind = monitor.address != 0 ? WaitKind::condition : WaitKind::park;
  return found;
}

bool JavaWaits::has_ended(Address thread) {
  constexpr std::uint32_t kTerminated = 2;
  const Address holder = holder_of(thread);
  return holder != 0 ? objects_.number<std::uint32_t>(holder, "threadStatus") == kTerminated
                     : virtual_.state_of(thread) == VirtualThreads::State::ended;
}

JavaResourceState JavaWaits::read_monitor_owner(const Awaited& awaited) {
  JavaResourceState found{{WaitKind::monitor, objects_.class_name(awaited.address)}, {}};
  const Address owner = objects_.memory().require(awaited.monitor + vm_.layout.monitor_owner);
  found.state.free = owner == 0 || owner == JVM_LAST_OWNER_MARK || owner == kOldDeflaterMark;
  if (found.state.free) return found;
  if (vm_.layout.owner_id != 0 && owner != JVM_ANONYMOUS_OWNER) {
    found.state.holder.actor = owner;
    return found;
  }
  Copier reader(objects_.memory());
  found.state.holder.actor =
      id_on(reader.outcome(find_monitor_owner(&reader, &vm_.layout, awaited.monitor, awaited.address))
                .or_if_absent(0));
  found.owner_is_hidden = found.state.holder.actor == 0;
  return found;
}

JavaResourceState JavaWaits::read_lock_owner(Address synchronizer) {
  const std::string& name = objects_.class_name(synchronizer);
  Address owner = objects_.follow(synchronizer, "exclusiveOwnerThread");
  // Of several readers, only the first is on record.
  if (owner == 0 && objects_.has(synchronizer, "firstReader"))
    owner = objects_.follow(synchronizer, "firstReader");
  const Address first =
      objects_.follow(objects_.follow(objects_.follow(synchronizer, "head"), "next"), "waiter");
  const std::size_t start = name.rfind('.') + 1;
  JavaResourceState found{{.kind = WaitKind::lock,
                           .name = name.substr(start, name.find('$') - start),
                           .holder = {owner != 0 ? id_of(owner) : 0},
                           .free = owner == 0 && objects_.number<std::uint32_t>(synchronizer, "state") == 0},
                          {owner, first}};
  std::erase(found.threads, 0);
  if (owner != 0 && has_ended(owner))
    found.state.ended_holder = {found.state.holder.actor, objects_.heap().name_of(owner).require()};
  return found;
}

JavaResourceState JavaWaits::read_resource(const Awaited& awaited) {
  if (awaited.kind == WaitKind::monitor) return read_monitor_owner(awaited);
  if (awaited.kind == WaitKind::lock) return read_lock_owner(awaited.address);
  const auto name = Metadata(vm_.offsets, objects_.memory()).class_name(awaited.address);
  if (!name) throw ReadError();
  const Address initializer = objects_.memory().require(awaited.address + vm_.layout.class_init_thread);
  return {{WaitKind::class_init, *name, {id_on(initializer)}}, {}};
}

}  // namespace pintrace::hotspot
