#pragma once

#include "model/snapshot.hpp"
#include "runtimes/hotspot/code/call_shape.hpp"
#include "runtimes/hotspot/libraries/known_frames.hpp"
#include "runtimes/hotspot/stacks/origins.hpp"
#include "runtimes/place_table.hpp"
#include "system/process/thread_sampler.hpp"

namespace pintrace::hotspot {

// Where one thread stands.
struct Standing {
  std::uint32_t place = 0;
  bool is_whole = false;  // its stack could be read to the end
  int fd = -1;
  std::vector<HeldMonitor> monitors;
  Address completer_start = 0, completer_end = 0;  // see JavaStack
};

// Reads the stacks of a live JVM's threads, and keeps each distinct one once.
class JavaPlaces {
 public:
  // Throws ReadError.
  JavaPlaces(const Vm& vm, const Memory& live) : vm_(vm), live_(live), names_(vm, live), origins_(vm, live) {}

  // Call it before a snapshot, and before each attempt to read the heap through `memory`.
  void begin_snapshot() { table_.make_room(); }
  void begin_attempt(const Memory& memory);

  // `awaited` is the object whose monitor the thread does not own, although its frames have it.
  Standing read_java_thread(Address java_thread, Address awaited);
  // Unless it is `exact`, the result may have no monitors and no completer.
  Standing read_unmounted(Address thread, Address awaited, bool exact);
  // Returns the place, or 0 if the sample is not of a whole stack of Java frames.
  std::uint32_t read_sample(Address java_thread, const ThreadSample& sample);
  // Of the thread that a JavaThread runs, or if that is 0, of an unmounted one. Throws ReadError.
  std::vector<FrameWords> read_words(Address java_thread, Address thread);
  [[nodiscard]] const KnownFrames& known_at(std::uint32_t place) const { return table_[place].extra.frames; }
  [[nodiscard]] const JdkWait& wait_at(std::uint32_t place) const { return known_at(place).wait; }

  // Gives the snapshot the places of its threads. It reads their classes and code, so call it between
  // attempts.
  void complete(Snapshot& snapshot);

 private:
  struct Known {
    JavaStack java;  // until it has its place
    KnownFrames frames;
    bool lacks_shapes = false;
  };
  // A frozen stack that has been walked. Offsets are into the frames of all its chunks, laid end to end.
  struct Walked {
    std::vector<std::pair<std::uint32_t, Address>> decisive;
    std::optional<std::uint32_t> fd_at;
    std::uint32_t place = 0;
    bool differs_by_thread = false;
  };

  Standing keep(JavaStack java, Address awaited);
  bool copy_frozen(std::span<const Chunk> chunks);
  std::shared_ptr<const Place> describe(Known& entry, CallShapes& shapes);

  const Vm& vm_;
  const Memory& live_;
  const Memory* memory_ = &live_;
  Names names_;
  Origins origins_;
  PlaceTable<Known> table_;
  std::unordered_map<std::uint64_t, std::vector<Walked>>
      walked_;  // by their sizes and innermost return address
  std::vector<Address> frozen_;
};

}  // namespace pintrace::hotspot
