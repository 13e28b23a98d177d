// The memory is an image of the hung JVMs in PINTRACE_FUZZ_PIDS, and the input says which of the words that
// the decoder reads there to overwrite, and with what.
#include <cstring>
#include <map>
#include <set>
#include <sstream>

#include "formats/text/event_text.hpp"
#include "inspect.hpp"
#include "runtimes/hotspot/hotspot_attachment.hpp"
#include "runtimes/hotspot/hotspot_decoder.hpp"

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
    const auto old = read_or_zero(address);
    std::memcpy(bytes_at(address).data(), &word, kWord);
    return old;
  }

  // The words that are not zero in the pages read since the last call.
  std::vector<Address> take_words() {
    std::vector<Address> words;
    for (const Address page : std::set(touched_)) {
      for (Address word = page; word < page + kPageSize; word += kWord) {
        if (read_or_zero(word) != 0) words.push_back(word);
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
      library_.symbols = find_table_symbols(*file);
      library_.bias = file->load_bias(entry).value();
    }
    attachment_.emplace(pid, library_, image_);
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
          patch.value, image_->read_or_zero(words[index]) ^ (Address{1} << patch.value % 64), words[index],
          image_->read_or_zero(words[(index + patch.value % 64) % words.size()])};
      undo.emplace_back(words[index], image_->exchange(words[index], values.at(patch.way % values.size())));
    }
    try {
      run(part);
    } catch (const Error&) {
      if (part == dump) throw;  // the others begin with an attach, which may refuse
    }
    for (; !undo.empty(); undo.pop_back()) image_->exchange(undo.back().first, undo.back().second);
  }

 private:
  void decode_every_thread(HotspotAttachment& attachment) {
    const Vm& vm = attachment.vm();
    std::ignore = attachment.read_loads();
    const auto threads = try_read([&] { return vm.threads(*image_); }).value_or({});
    HotspotDecoder decoder(library_, {std::shared_ptr<void>(), &vm}, image_);
    for (const Address thread : threads) {
      if (image_->read_or_zero(thread + vm.layout.continuation_entry) == 0) continue;
      for (const capture_operation wait :
           {OPERATION_PARK, OPERATION_MONITOR_ENTER, OPERATION_CLASS_INIT, OPERATION_NATIVE}) {
        Capture capture;
        capture.header.subject = thread;
        capture.header.operation = static_cast<std::uint16_t>(wait);
        capture.header.kind = wait == OPERATION_NATIVE ? KIND_BLOCKED : KIND_PINNED;
        attachment.copy(capture);
        Event event = event_from_header(capture.header);
        decoder.decode(capture, space_, symbolizer_, event);
        describe_event(event, Style(false), "");
      }
    }
  }

  void run(Part part) {
    if (part == dump) return inspect_threads(*attachment_, image_);
    if (part == events) return decode_every_thread(*attachment_);
    HotspotAttachment discovered(pid_, library_, image_);
    decode_every_thread(discovered);
  }

  Pid pid_;
  std::shared_ptr<Image> image_;
  Library library_;
  std::optional<HotspotAttachment> attachment_;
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
