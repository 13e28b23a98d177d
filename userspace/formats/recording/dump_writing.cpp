#include "formats/recording/dump_writing.hpp"

#include "formats/recording/chunk_encoder.hpp"
#include "formats/recording/limits.hpp"

namespace pintrace::recording {
namespace {

using Part = schema::DumpPart;

void store(const ThreadName& thread, Part::Thread& message) {
  message.set_id(thread.id);
  message.set_name(thread.name);
}

void store(const Resource& resource, Part::Resource& message) {
  message.set_kind(static_cast<std::uint32_t>(resource.kind));
  message.set_name(resource.name);
  message.set_address(resource.address);
  if (resource.holder) store(*resource.holder, *message.mutable_holder());
  if (resource.next_in_line) store(*resource.next_in_line, *message.mutable_next_in_line());
  message.set_holder_has_ended(resource.holder_has_ended);
  message.set_is_queued(resource.is_queued);
}

template <class Message>
void store_stack(const Stack& stack, const std::vector<HeldMonitor>& monitors, Message& message) {
  message.set_stack(serialize_stack(stack));
  for (const HeldMonitor& held : monitors) {
    Part::Monitor& added = *message.add_held_monitors();
    added.set_class_name(held.class_name);
    added.set_address(held.address);
    added.set_depth(held.depth);
  }
}

void store(const Dump& dump, Part::Head& head) {
  if (dump.namespace_pid) head.set_namespace_pid(*dump.namespace_pid);
  if (dump.build) write_build(*dump.build, *head.mutable_build());
  head.set_threads(dump.threads);
  head.set_runnable(dump.runnable.value_or(0));
  head.set_without_runnable(!dump.runnable);
  if (dump.switches_per_second) head.set_switches_per_second(*dump.switches_per_second);
  if (dump.blame) head.set_blame(serialize_stack({{*dump.blame}}));
  head.set_advice(dump.advice);
  head.set_watched(dump.watched.count());
  if (const auto& time = dump.carrier_time) {
    for (const Nanos part :
         {time->pinned, time->blocked, time->cpu, time->runqueue, time->paused, time->idle})
      head.add_carrier_time(part.count());
  }
}

void store(const Step& step, Part::Step& message) {
  message.set_text(step.text);
  if (step.frame) message.set_frame(serialize_stack({{*step.frame}}));
}

void store(const Event& event, Part::Hold& message) {
  ChunkEncoder encoder({}, {});
  encoder.add(event);
  message.set_block(encoder.take_block({}));
}

void store(const RecentSite& site, Part::Hold& message) {
  store(site.example, message);
  message.set_share(site.share);
}

void store(const Group& group, Part::Group& message) {
  message.set_count(group.count);
  for (const ThreadName& thread : group.threads) store(thread, *message.add_threads());
  store(group.waits_for, *message.mutable_waits_for());
  message.set_idle(group.idle);
  message.set_moving(group.moving);
  message.set_is_cause(group.is_cause);
  if (group.silence) message.set_silence(group.silence->count());
  store_stack(*group.stack, group.held_monitors, message);
}

void store(const FreeCarrier& carrier, Part::FreeCarrier& message) {
  message.set_tid(carrier.os_thread.tid);
  message.set_name(carrier.os_thread.name);
  if (carrier.thread) store(*carrier.thread, *message.mutable_thread());
}

void store(const ThreadView& view, Part::Holder& message) {
  store(view.thread, *message.mutable_thread());
  message.set_state(static_cast<std::uint32_t>(view.activity));
  store_stack(*view.stack, view.held_monitors, message);
}

class PartFiller {
 public:
  PartFiller(std::size_t most_bytes, const std::function<void(Part&)>& take)
      : room_(most_bytes), take_(take) {}

  template <class Item, class Message>
  void add(const std::vector<Item>& items, Message* (Part::*add_message)()) {
    for (const Item& item : items) {
      if (!has_room()) return;
      Message& message = *(part.*add_message)();
      store(item, message);
      count(message.ByteSizeLong());
    }
  }

  void add(const WaitGroup& group) {
    for (const Waiter& waiter : group.waiters) {
      if (!has_room()) return;
      Part::Waiter& message = *part.add_waiters();
      if (&waiter == group.waiters.data()) store(group.resource, *message.mutable_resource());
      store(waiter.thread, *message.mutable_thread());
      message.set_timed(waiter.timed);
      message.set_in_deadlock(waiter.in_deadlock);
      count(message.ByteSizeLong());
    }
  }

  Part part;
  bool has_left_out = false;

 private:
  bool has_room() {
    has_left_out |= room_ == 0;
    return room_ > 0;
  }

  void count(std::size_t bytes) {
    constexpr std::size_t kTagAndLength = 4;
    room_ -= std::min(room_, bytes + kTagAndLength);
    size_ += bytes + kTagAndLength;
    if (size_ < kLargestBlock / 8) return;
    take_(part);
    part.Clear();
    size_ = 0;
  }

  std::size_t room_;
  std::size_t size_ = 0;
  const std::function<void(Part&)>& take_;
};

}  // namespace

void write_dump(const Dump& dump, std::size_t most_bytes,
                const std::function<void(schema::DumpPart&)>& take) {
  PartFiller filler(most_bytes, take);
  store(dump, *filler.part.mutable_head());
  for (const std::string& gap : dump.not_checked) filler.part.add_not_checked(gap);
  filler.add(dump.chain, &Part::add_chain);
  filler.add(dump.groups, &Part::add_groups);
  filler.add(dump.pins, &Part::add_holds);
  filler.add(dump.recent, &Part::add_holds);
  filler.add(dump.free_carriers, &Part::add_free_carriers);
  filler.add(dump.holders, &Part::add_holders);
  for (const WaitGroup& group : dump.waits) filler.add(group);
  if (filler.has_left_out)
    filler.part.add_not_checked("the ends of this dump's lists, for which the recording had no room");
  take(filler.part);
}

}  // namespace pintrace::recording
