#include "formats/recording/migrations/old_dumps.hpp"

#include <cmath>
#include "analysis/frames/blame.hpp"
#include "formats/recording/encoding/chunk_decoder.hpp"
#include "formats/recording/encoding/limits.hpp"
#include "formats/recording/migrations/old_events.hpp"
#include "wording/phrases.hpp"

namespace pintrace::recording {
namespace {

using Part = retired::DumpPart;

// By their stored numbers.
constexpr std::array kOldVerdicts{Verdict::healthy,    Verdict::saturated, Verdict::starved,
                                  Verdict::deadlocked, Verdict::unknown,   Verdict::contended,
                                  Verdict::throttled,  Verdict::stuck,     Verdict::paused};
constexpr std::array kOldWaitKinds{
    WaitKind::monitor,   WaitKind::lock,    WaitKind::class_init, WaitKind::carrier, WaitKind::semaphore,
    WaitKind::latch,     WaitKind::future,  WaitKind::thread,     WaitKind::queue,   WaitKind::queue_room,
    WaitKind::condition, WaitKind::pool,    WaitKind::socket,     WaitKind::file,    WaitKind::connection,
    WaitKind::selector,  WaitKind::timer,   WaitKind::sleep,      WaitKind::park,    WaitKind::native,
    WaitKind::runtime,   WaitKind::running, WaitKind::unknown};
constexpr std::array kOldActivities{Activity::mounted, Activity::runnable, Activity::unmounted,
                                    Activity::os_thread};

template <class Table>
auto numbered(const Table& table, std::size_t number) {
  return number < table.size() ? table[number] : throw Damage();
}

ThreadName restore(const Part::Thread& message) { return {message.id(), message.name()}; }

ResourceView restore(const Part::Resource& message) {
  ResourceView resource{numbered(kOldWaitKinds, message.kind()),
                        message.name(),
                        message.address(),
                        {},
                        {},
                        message.holder_has_ended(),
                        message.is_queued()};
  if (message.has_holder()) resource.holder = restore(message.holder());
  if (message.has_next_in_line()) resource.next_in_line = restore(message.next_in_line());
  return resource;
}

template <class Message>
std::vector<HeldMonitor> restore_monitors(const Message& message) {
  std::vector<HeldMonitor> monitors;
  for (const Part::Monitor& held : message.held_monitors())
    monitors.push_back({held.class_name(), held.address(), held.depth()});
  return monitors;
}

std::optional<Frame> restore_frame(const std::string& bytes) {
  Stack stack = parse_stack(bytes);
  return stack.frames.empty() ? std::nullopt : std::optional(std::move(stack.frames.front()));
}

Dump restore(const Part::Head& head) {
  Dump dump;
  if (head.has_namespace_pid()) dump.namespace_pid = head.namespace_pid();
  if (head.has_build()) dump.build = read_build(head.build());
  dump.threads = head.threads();
  if (!head.without_runnable()) dump.runnable = head.runnable();
  if (head.has_switches_per_second()) dump.switches_per_second = head.switches_per_second();
  dump.findings = {{.blame = restore_frame(head.blame()), .advice = head.advice()}};
  dump.watched = Nanos(head.watched());
  if (const auto& parts = head.carrier_time(); parts.size() >= 6) {
    dump.carrier_time = {Nanos(parts[0]), Nanos(parts[1]), Nanos(parts[2]),
                         Nanos(parts[3]), Nanos(parts[4]), Nanos(parts[5])};
  }
  return dump;
}

}  // namespace

void OldDumpAssembler::add_weight(std::size_t weight) {
  weight_ += weight;
  if (weight_ > kHeaviestDump) throw Damage();
}

std::shared_ptr<const Stack> OldDumpAssembler::read_stack(const std::string& bytes) {
  auto stack = std::make_shared<const Stack>(parse_stack(bytes));
  add_weight(weight_of(*stack, 0));
  return stack;
}

void OldDumpAssembler::add_hold(const Part::Hold& hold, Dump& dump) {
  schema::Block block;
  if (!block.ParseFromString(hold.block()) || block.events_size() != 1 ||
      !(hold.share() >= 0 && hold.share() < 1000))
    throw Damage();
  migrate_events(2, block);
  ChunkDecoder().decode(block, [&](const Event& event, std::size_t weight) {
    add_weight(weight);
    if (hold.has_share()) {
      dump.recent.push_back({event, static_cast<std::uint32_t>(std::lround(100 * hold.share()))});
    } else {
      dump.pins.push_back(event);
    }
  });
}

void OldDumpAssembler::add(const Part& part) {
  if (part.has_head()) {
    dump_ = restore(part.head());
    weight_ = 0;
  }
  if (!dump_) throw Damage();
  Dump& dump = *dump_;
  add_weight(part.ByteSizeLong() +
             sizeof(Waiter) * static_cast<std::size_t>(part.waiters_size() + part.not_checked_size()) +
             sizeof(Group) * static_cast<std::size_t>(part.groups_size() + part.chain_size() +
                                                      part.holders_size() + part.free_carriers_size()));
  for (const std::string& gap : part.not_checked()) dump.not_checked.push_back(gap);
  for (const Part::Step& step : part.chain())
    dump.findings.front().chain.push_back({step.text(), restore_frame(step.frame())});
  for (const Part::Hold& hold : part.holds()) add_hold(hold, dump);
  for (const Part::Group& message : part.groups()) {
    Group& group = dump.groups.emplace_back(Group{message.count(),
                                                  {},
                                                  restore(message.waits_for()),
                                                  message.idle(),
                                                  message.moving(),
                                                  message.is_cause(),
                                                  {},
                                                  {},
                                                  false,
                                                  {},
                                                  {},
                                                  read_stack(message.stack()),
                                                  restore_monitors(message)});
    if (const auto depth = own_frame_from(*group.stack)) group.blame = group.stack->frames[*depth];
    for (const Part::Thread& thread : message.threads()) group.threads.push_back(restore(thread));
    if (message.has_silence()) group.silence = Nanos(message.silence());
    add_weight(sizeof(HeldMonitor) * (group.threads.size() + group.held_monitors.size()));
  }
  for (const Part::FreeCarrier& message : part.free_carriers()) {
    dump.free_carriers.push_back(
        {{message.tid(), message.name()},
         message.has_thread() ? std::optional(restore(message.thread())) : std::nullopt});
  }
  for (const Part::Holder& message : part.holders()) {
    dump.holders.push_back({restore(message.thread()), numbered(kOldActivities, message.state()),
                            read_stack(message.stack()), restore_monitors(message)});
    add_weight(sizeof(HeldMonitor) * dump.holders.back().held_monitors.size());
  }
  for (const Part::Waiter& message : part.waiters()) {
    if (message.has_resource()) {
      add_weight(sizeof(WaitGroup));
      dump.waits.push_back({restore(message.resource()), {}});
    }
    if (dump.waits.empty()) throw Damage();
    dump.waits.back().waiters.push_back({restore(message.thread()), message.timed(), message.in_deadlock()});
  }
}

Dump OldDumpAssembler::finish(const retired::Diagnosis& message) {
  Dump dump = std::exchange(dump_, std::nullopt).value_or(Dump());
  Diagnosis& diagnosis =
      dump.diagnosis = {.time = {},
                        .pid = message.pid(),
                        .process_name = message.process_name(),
                        .scheduler = old_scheduler(message.runtime(), message.on_loop()),
                        .verdict = numbered(kOldVerdicts, static_cast<std::size_t>(message.verdict())),
                        .carriers = message.carriers(),
                        .held = message.held(),
                        .sentence = message.sentence(),
                        .follows_stall = !message.without_stall()};
  diagnosis.runtime = static_cast<RuntimeKind>(message.runtime());
  set_bits(diagnosis.time, bits_of(message.unix_time()));

  dump.findings.resize(1);
  FindingView& finding = dump.findings.front();
  finding.verdict = diagnosis.verdict;
  finding.pid = diagnosis.pid;
  finding.sentence = diagnosis.sentence;
  for (Step& step : finding.chain)
    step = {std::move(step.text), step.frame, diagnosis.pid, diagnosis.process_name};
  if (diagnosis.verdict == Verdict::unknown && diagnosis.carriers == 0) dump.runnable.reset();
  // Their verdict left out the stall that the dump was taken for, if it came too late to see that.
  if (diagnosis.follows_stall && diagnosis.verdict < Verdict::starved) {
    diagnosis.verdict = Verdict::starved;
    diagnosis.sentence = kUnexplainedStall;
    dump.findings.insert(dump.findings.begin(), {diagnosis.verdict, diagnosis.pid, diagnosis.sentence});
  } else if (diagnosis.verdict == Verdict::healthy && !finding.blame) {
    dump.findings.clear();
  }
  dump.processes = {{diagnosis.pid, diagnosis.process_name, diagnosis.runtime, diagnosis.verdict}};
  return dump;
}

}  // namespace pintrace::recording
