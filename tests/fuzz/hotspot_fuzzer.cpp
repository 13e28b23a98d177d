// The memory is an image of the hung JVMs in PINTRACE_FUZZ_PIDS, and the input says which of the words that
// the decoder reads there to overwrite, and with what.
#include <cstring>
#include <map>
#include <set>
#include <sstream>

#include "formats/text/event_text.hpp"
#include "inspect.hpp"
#include "runtimes/hotspot/hotspot_decoder.hpp"
#include "runtimes/hotspot/live_wait.hpp"

namespace pintrace::hotspot {
namespace {

constexpr Address kWord = sizeof(Address);

// Takes each page from the JVM when it is first needed.
class Image final : public Memory {
 public:
  explicit Image(Pid pid) : live_(pid) {}

  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const override {
    std::size_t done = 0;
    for (std::span<std::byte> rest; done < into.size() && !(rest = bytes_at(address + done)).empty();) {
      const std::size_t size = std::min(rest.size(), into.size() - done);
      std::memcpy(&into[done], rest.data(), size);
      done += size;
    }
    return done;
  }

  // Returns what was there.
  Address exchange(Address address, Address word) {
    const auto old = value<Address>(address);
    std::memcpy(bytes_at(address).data(), &word, kWord);
    return old;
  }

  // The words that are not zero in the pages read since the last call.
  std::vector<Address> take_words() {
    std::vector<Address> words;
    for (const Address page : std::set(touched_)) {
      for (Address word = page; word < page + kPageSize; word += kWord) {
        if (value<Address>(word) != 0) words.push_back(word);
      }
    }
    touched_.clear();
    return words;
  }

 private:
  std::span<std::byte> bytes_at(Address address) const {
    const Address start = address - address % kPageSize;
    auto page = pages_.find(start);
    if (page == pages_.end()) {
      std::vector<std::byte> bytes(kPageSize);
      if (live_.read_some(start, bytes) != kPageSize) return {};
      page = pages_.emplace(start, std::move(bytes)).first;
    }
    touched_.insert(start);
    return std::span(page->second).subspan(address - start);
  }

  LiveMemory live_;
  mutable std::map<Address, std::vector<std::byte>> pages_;
  mutable std::set<Address> touched_;
};

class Jvm {
 public:
  enum Part { events, dump, discovery };

  explicit Jvm(Pid pid) : pid_(pid), image_(std::make_shared<Image>(pid)) {
    FileRegistry files;
    const std::vector<MapEntry> maps = read_executable_maps(pid).value();
    for (const MapEntry& entry : maps) {
      if (!entry.path.ends_with("/libjvm.so")) continue;
      const auto file = files.open(pid, entry);
      symbols_ = find_table_symbols(*file);
      bias_ = file->load_bias(entry).value();
    }
    vm_ = discover();
    for (const Part part : {discovery, events, dump}) {
      run(part);
      words_.at(part) = image_->take_words();
    }
  }

  // Each patch is the number of a word, a way to change it, and a value.
  void fuzz(Part part, std::span<const std::uint8_t> input) {
    struct Patch {
      std::uint32_t word, way;
      std::uint64_t value;
    } patch{};
    const std::vector<Address>& words = words_.at(part);
    std::vector<std::pair<Address, Address>> undo;
    for (; input.size() >= sizeof patch; input = input.subspan(sizeof patch)) {
      std::memcpy(&patch, input.data(), sizeof patch);
      const std::size_t index = patch.word % words.size();
      const std::array values{
          patch.value, image_->value<Address>(words[index]) ^ (Address{1} << patch.value % 64), words[index],
          image_->value<Address>(words[(index + patch.value % 64) % words.size()])};
      undo.emplace_back(words[index], image_->exchange(words[index], values.at(patch.way % values.size())));
    }
    try {
      run(part);
    } catch (const Error&) {
      if (part != discovery) throw;  // the one part that may refuse
    }
    for (; !undo.empty(); undo.pop_back()) image_->exchange(undo.back().first, undo.back().second);
  }

 private:
  [[nodiscard]] std::shared_ptr<const Vm> discover() const {
    return std::make_shared<const Vm>(VmTables(*image_, symbols_, bias_), *image_);
  }

  void decode_every_thread(HotspotDecoder& decoder) {
    std::ignore = decoder.read_loads(*image_);
    for (const Address thread : decoder.vm().threads(*image_)) {
      if (mounted_on(decoder.vm(), *image_, thread) == 0) continue;
      for (const jvm_wait wait : {JVM_PARK, JVM_MONITOR_ENTER, JVM_CLASS_INIT, JVM_NATIVE}) {
        Capture capture;
        capture.header.subject = thread;
        capture.header.operation = static_cast<std::uint16_t>(wait);
        capture.header.kind = wait == JVM_NATIVE ? KIND_BLOCKED : KIND_PINNED;
        copy_live_wait(decoder.vm(), *image_, capture);
        Event event = event_from_header(capture.header);
        decoder.decode(capture, space_, symbolizer_, event);
        describe_event(event, Style(false), "");
      }
    }
  }

  void run(Part part) {
    HotspotDecoder decoder(pid_, part == discovery ? discover() : vm_, image_);
    if (part != dump) return decode_every_thread(decoder);
    inspect_threads(*decoder.read_threads(*image_, space_, symbolizer_), Verdict::saturated);
  }

  Pid pid_;
  std::shared_ptr<Image> image_;
  NameTable symbols_;
  Address bias_ = 0;
  std::shared_ptr<const Vm> vm_;
  std::array<std::vector<Address>, 3> words_;
  AddressSpace space_;
  Symbolizer symbolizer_;
};

std::vector<std::unique_ptr<Jvm>> find_jvms() {
  const char* list = std::getenv("PINTRACE_FUZZ_PIDS");
  if (list == nullptr) throw Error("run this with scripts/fuzz.sh, which starts the JVMs");
  std::vector<std::unique_ptr<Jvm>> jvms;
  std::istringstream pids(list);
  for (Pid pid = 0; pids >> pid;) jvms.push_back(std::make_unique<Jvm>(pid));
  return jvms;
}

}  // namespace
}  // namespace pintrace::hotspot

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using pintrace::hotspot::Jvm;
  static const auto& jvms = *new std::vector(pintrace::hotspot::find_jvms());
  if (size < 2) return 0;
  // The slow parts get fewer turns.
  const Jvm::Part part = data[1] == 1 ? Jvm::discovery : data[1] % 8 == 7 ? Jvm::dump : Jvm::events;
  jvms.at(data[0] % jvms.size())->fuzz(part, {data + 2, size - 2});
  return 0;
}
