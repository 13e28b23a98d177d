#include "runtimes/hotspot/threads/java_places.hpp"

#include <cstring>

namespace pintrace::hotspot {
namespace {

// Below a chunk's first frame are the return address into it and its frame pointer.
constexpr Address kBelowFrames = 2 * sizeof(Address);

std::uint64_t hash_of(const JavaStack& java) {
  const std::hash<std::string> of_text;
  std::uint64_t hash = java.stack.truncated ? 1 : 0;
  for (const CodePosition& position : java.positions)
    hash = mix(mix(hash, position.method), position.bytecode);
  // Another method may come to have the same address.
  for (const Frame& frame : java.stack.frames) hash = mix(hash, of_text(frame.function));
  for (const HeldMonitor& held : java.monitors)
    hash = mix(mix(hash, of_text(held.class_name)), static_cast<std::uint64_t>(held.depth));
  return hash;
}

std::optional<std::uint32_t> offset_among(std::span<const Chunk> chunks, Address address) {
  Address before = 0;
  for (const Chunk& chunk : chunks) {
    const Address start = chunk.start - kBelowFrames;
    if (address >= start && address < chunk.end) return static_cast<std::uint32_t>(before + address - start);
    before += chunk.end - start;
  }
  return std::nullopt;
}

// A thread as a sample has it. The frames beyond the sample are read as they are now, and change far less
// often.
class SampledThread final : public Memory {
 public:
  SampledThread(const Memory& live, const ThreadSample& sample, Address anchor) : live_(live) {
    const Address none = 0;
    sampled_.add(anchor, std::as_bytes(std::span(&none, 1)));
    sampled_.add(sample.registers.sp, sample.stack);
  }

  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const override {
    return sampled_.read_some(address, into) == into.size() ? into.size() : live_.read_some(address, into);
  }

 private:
  const Memory& live_;
  MemoryImage sampled_;
};

bool is_whole(const Stack& stack) {
  return !stack.truncated || stack.frames.size() == JavaStack::kMostFrames;
}

}  // namespace

// Compiled code may have made room for other code since the last attempt.
void JavaPlaces::begin_attempt(const Memory& memory) {
  memory_ = &memory;
  names_.begin(memory);
  walked_.clear();
}

Standing JavaPlaces::keep(JavaStack java, Address awaited) {
  if (awaited != 0) java.point_at_enter(awaited);
  std::erase_if(java.monitors,
                [&](const HeldMonitor& held) { return awaited != 0 && held.address == awaited; });
  Standing standing{.is_whole = is_whole(java.stack),
                    .fd = java.polled_fd.value_or(-1),
                    .monitors = java.monitors,
                    .completer_start = java.completer_start,
                    .completer_end = java.completer_end};
  const std::uint64_t hash = hash_of(java);
  if (const auto known = table_.find(hash)) {
    standing.place = *known;
  } else {
    const std::size_t frames = java.stack.frames.size();
    KnownFrames told = find_known_frames(java.stack);
    standing.place = table_.add(hash, frames, {nullptr, {std::move(java), std::move(told)}});
  }
  return standing;
}

Standing JavaPlaces::read_java_thread(Address java_thread, Address awaited) {
  const Address anchor = memory_->require(java_thread + vm_.layout.anchor);
  // The JVM's own threads have no Java frames.
  JavaStack java = anchor != 0 ? walk_java_stack(vm_, names_, *memory_, java_thread) : JavaStack();
  if (live_.require(java_thread + vm_.layout.anchor) != anchor) throw ReadError();
  return keep(std::move(java), awaited);
}

std::uint32_t JavaPlaces::read_sample(Address java_thread, const ThreadSample& sample) {
  const SampledThread memory(*memory_, sample, java_thread + vm_.layout.anchor);
  JavaStack java =
      find_java_frames(vm_, names_, memory, java_thread, {sample.registers, sample.interpreter_position});
  const bool has_doubts = std::ranges::count(java.classes, Address{0}) != 0;
  java.name_frames();
  return is_whole(java.stack) && !has_doubts ? keep(std::move(java), 0).place : 0;
}

std::vector<FrameWords> JavaPlaces::read_words(Address java_thread, Address thread) {
  if (java_thread != 0 && memory_->require(java_thread + vm_.layout.anchor) == 0) return {};
  auto words = find_frame_words(
      vm_, names_, *memory_, java_thread,
      java_thread == 0 ? Heap(vm_, *memory_).frozen_frames_of(thread) : std::vector<Chunk>());
  if (!words) throw ReadError();
  return *std::move(words);
}

bool JavaPlaces::copy_frozen(std::span<const Chunk> chunks) {
  constexpr Address kMostWords = 16'384;
  frozen_.clear();
  for (const Chunk& chunk : chunks) {
    const std::size_t words = (chunk.end - chunk.start + kBelowFrames) / sizeof(Address);
    if (frozen_.size() + words > kMostWords) return false;
    frozen_.resize(frozen_.size() + words);
    const auto bytes = std::as_writable_bytes(std::span(frozen_).last(words));
    if (memory_->read_some(chunk.start - kBelowFrames, bytes) != bytes.size()) return false;
  }
  return !chunks.empty();
}

// Most threads stand where thousands of others do, so a stack is first compared with those that were walked.
Standing JavaPlaces::read_unmounted(Address thread, Address awaited, bool exact) {
  constexpr std::size_t kMostAlike = 128;
  const std::vector<Chunk> chunks = Heap(vm_, *memory_).frozen_frames_of(thread);
  std::vector<Address> decisive;
  if (!copy_frozen(chunks)) return keep(walk_frozen_stack(vm_, names_, *memory_, chunks, decisive), awaited);
  std::uint64_t key = frozen_[1];
  for (const Chunk& chunk : chunks) key = mix(key, chunk.end - chunk.start);
  std::vector<Walked>& alike = walked_[key];
  const auto same = std::ranges::find_if(alike, [&](const Walked& walked) {
    return std::ranges::all_of(walked.decisive, [&](const auto& word) {
      return frozen_[word.first / sizeof(Address)] == word.second;
    });
  });
  if (same != alike.end() && !(exact && same->differs_by_thread)) {
    Standing standing{.place = same->place, .is_whole = true, .monitors = {}};
    if (same->fd_at) std::memcpy(&standing.fd, &std::as_bytes(std::span(frozen_))[*same->fd_at], sizeof(int));
    return standing;
  }

  JavaStack java = walk_frozen_stack(vm_, names_, *memory_, chunks, decisive);
  Walked walked{
      {}, java.polled_fd_at % sizeof(int) == 0 ? offset_among(chunks, java.polled_fd_at) : std::nullopt};
  Standing standing = keep(std::move(java), awaited);
  if (!standing.is_whole || same != alike.end() || alike.size() == kMostAlike) return standing;
  std::ranges::sort(decisive);
  decisive.erase(std::unique(decisive.begin(), decisive.end()), decisive.end());
  for (const Address address : decisive) {
    if (const auto offset = offset_among(chunks, address))
      walked.decisive.emplace_back(*offset, frozen_[*offset / sizeof(Address)]);
  }
  walked.place = standing.place;
  walked.differs_by_thread = !standing.monitors.empty() || standing.completer_end != 0;
  alike.push_back(std::move(walked));
  return standing;
}

std::shared_ptr<const Place> JavaPlaces::describe(Known& entry, CallShapes& shapes) {
  JavaStack java = std::exchange(entry.java, {});
  origins_.mark(java);
  Place place{.monitors = std::move(java.monitors),
              .call_depth = entry.frames.wait.depth,
              .shapes = {},
              .api = entry.frames.wait.api,
              .awaits_work = entry.frames.awaits_work};
  for (HeldMonitor& held : place.monitors) held.address = 0;
  const bool needs_shapes = std::ranges::any_of(
      java.stack.frames, [](const Frame& frame) { return frame.origin != FrameOrigin::runtime; });
  const std::size_t end =
      needs_shapes ? std::min(java.positions.size(), place.call_depth + Place::kMostShapes) : 0;
  for (std::size_t depth = place.call_depth; depth < end; ++depth) {
    const CodePosition& at = java.positions[depth];
    const auto shape = try_read([&] { return shapes.at(at.method, at.bytecode); });
    if (!shape) break;
    place.shapes.push_back(*shape);
  }
  entry.lacks_shapes = place.call_depth + place.shapes.size() < end && !java.stack.truncated;
  place.stack = std::make_shared<const Stack>(std::move(java.stack));
  return std::make_shared<const Place>(std::move(place));
}

void JavaPlaces::complete(Snapshot& snapshot) {
  const PagedMemory paged(live_);
  const Metadata metadata(vm_.offsets, paged);
  CallShapes shapes(metadata);
  bool lacks_shapes = false;
  for (const Actor& actor : snapshot.actors) {
    auto& [place, known] = table_[actor.place];
    if (!place) place = describe(known, shapes);
    lacks_shapes |= known.lacks_shapes;
  }
  if (lacks_shapes) snapshot.note_gap("what some threads wait for, since their code could not be read");
  table_.give_to(snapshot);
}

}  // namespace pintrace::hotspot
