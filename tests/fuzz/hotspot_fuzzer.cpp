// The memory is an image of the hung JVMs in PINTRACE_FUZZ_PIDS, and the input says which of the words that
// the decoder reads there to overwrite, and with what.

#include "formats/text/event_text.hpp"
#include "image.hpp"
#include "inspect.hpp"
#include "runtimes/hotspot/hotspot_attachment.hpp"
#include "runtimes/hotspot/hotspot_decoder.hpp"

namespace pintrace::hotspot {
namespace {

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

  void fuzz(Part part, std::span<const std::uint8_t> input) {
    const Corruption corruption(*image_, words_.at(part), input);
    try {
      run(part);
    } catch (const Error&) {
      if (part == dump) throw;  // the others begin with an attach, which may refuse
    }
  }

 private:
  void decode_every_thread(HotspotAttachment& attachment) {
    const Vm& vm = attachment.vm();
    std::ignore = attachment.read_loads();
    LoopWatch(vm, *image_).update();
    const auto threads = try_read([&] { return vm.threads(*image_); }).value_or({});
    HotspotDecoder decoder(library_, {std::shared_ptr<void>(), &vm}, image_);
    for (const Address thread : threads) {
      if (vm.has_virtual_threads() && vm.entry_or_zero(*image_, thread) == 0) continue;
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
    if (part == dump) return inspect_threads(*attachment_, image_, RuntimeKind::hotspot);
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

}  // namespace
}  // namespace pintrace::hotspot

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using pintrace::hotspot::Jvm;
  static const auto& jvms = *new std::vector(pintrace::targets_in<Jvm>("PINTRACE_FUZZ_PIDS"));
  if (size < 2) return 0;
  // The slow parts get fewer turns.
  const Jvm::Part part = data[1] == 1 ? Jvm::discovery : data[1] % 8 == 7 ? Jvm::dump : Jvm::events;
  jvms.at(data[0] % jvms.size())->fuzz(part, {data + 2, size - 2});
  return 0;
}
