#include "runtimes/hotspot/stacks/names.hpp"

#include "runtimes/hotspot/vm/heap.hpp"

namespace pintrace::hotspot {

Names::Names(const Vm& vm, const Memory& live)
    : vm_(vm), live_(live), paged_(live), metadata_(vm.offsets, paged_), code_(vm.offsets, paged_) {}

void Names::begin(const Memory& capture) {
  constexpr std::size_t kMostRemembered = 65'536;
  paged_.forget();
  // Loading an agent takes far longer.
  if (const Nanos now = monotonic_now(); !methods_can_change_ && now >= next_agent_check_) {
    methods_can_change_ = live_.read_or_zero<std::uint8_t>(vm_.offsets.can_redefine) != 0;
    next_agent_check_ = now + std::chrono::milliseconds(1);
  }
  paused_.reset();
  if (methods_can_change_ && vm_.pause_time != 0) {
    if (const auto paused = live_.read<std::uint64_t>(vm_.pause_time)) paused_ = *paused;
  }
  unloads_ = capture.read_or_zero<std::uint32_t>(vm_.layout.unloads);
  collections_ = capture.read_or_zero<std::uint32_t>(vm_.layout.collections);
  if (methods_.size() + classes_.size() + sites_.size() < kMostRemembered) return;
  methods_.clear();
  classes_.clear();
  sites_.clear();
}

bool Names::is_never_unloaded(Address klass) const {
  // A hidden class can go on its own, whatever its loader.
  const auto handle = metadata_.loader_of(klass);
  if (!handle || *handle == 0) return handle.has_value();
  const Heap heap(vm_, paged_);
  const Address object = heap.follow_pointer(paged_.read_or_zero(*handle)).value_or(0);
  const auto loader = metadata_.class_name(heap.class_of(object).value_or(0));
  return loader && loader->starts_with("jdk.internal.loader.ClassLoaders$");
}

template <class Value, class Fetch, class ClassOf>
const Value* Names::look_up(Table<Value>& table, Address address, Fetch read, ClassOf class_of) {
  Remembered<Value>& known = table[address];
  if (known.count != unloads_) {
    std::optional<Value> now = read(address);
    // If classes were unloaded since the capture, this may be a newcomer at the same address, unless it was
    // here before as well or its loader is one of the JDK's own.
    const bool undisturbed = live_.read<std::uint32_t>(vm_.layout.unloads) == unloads_;
    if (!now ||
        !(undisturbed || (known.value == now && known.count < unloads_) || is_never_unloaded(class_of(*now))))
      return nullptr;
    known = {std::move(now), unloads_};
  }
  return known.value ? &*known.value : nullptr;
}

void Names::forget_if_replaced(Address method) {
  Remembered<Method>& known = methods_[method];
  if (!known.value || (paused_ && known.checked_at == paused_)) return;
  const auto now = metadata_.fingerprint_of(method);
  if (!now) return;
  if (known.value->fingerprint == *now) {
    known.checked_at = paused_;
  } else {
    known = {};
  }
}

const Method* Names::method(Address address) {
  if (methods_can_change_) forget_if_replaced(address);
  const auto read = [&](Address at) {
    std::optional<Method> found = metadata_.method(at);
    if (found) found->serial = ++methods_read_;
    return found;
  };
  return look_up(methods_, address, read, [](const Method& found) { return found.holder; });
}

std::optional<std::string> Names::class_name(Address klass) {
  const std::string* name = look_up(
      classes_, klass, [&](Address at) { return metadata_.class_name(at); },
      [&](const std::string&) { return klass; });
  return name != nullptr ? std::optional(*name) : std::nullopt;
}

// Other code in the place of collected code would need a call that returns to the very same address, and a
// frame of the same size, for the walk to go on to the thread's first frame.
const CodeSite* Names::site(Address pc) {
  Remembered<CodeSite>& known = sites_[pc];
  if (known.count != collections_) {
    std::optional<CodeSite> now = code_.site_at(pc);
    if (!now) return nullptr;
    known = {std::move(now), collections_};
  }
  return known.value ? &*known.value : nullptr;
}

std::pair<Address, Address> Names::constant_object(Address slot) {
  const Heap heap(vm_, live_);
  const auto pointer = live_.read_or_zero(slot);
  const Address object = heap.follow_locked(pointer);
  const Address klass = heap.class_of(object).value_or(0);
  return {object, live_.read_or_zero(slot) == pointer ? klass : 0};
}

}  // namespace pintrace::hotspot
