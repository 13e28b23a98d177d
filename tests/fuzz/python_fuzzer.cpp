// The memory is an image of the hung programs in PINTRACE_FUZZ_PYTHONS, and the input says which of the words
// that are read there to overwrite, and with what.

#include "bpf/runtimes/python_copy.h"
#include "formats/text/event_text.hpp"
#include "image.hpp"
#include "inspect.hpp"
#include "runtimes/python/python_decoder.hpp"
#include "runtimes/python/python_threads.hpp"
#include "system/process/copier.hpp"

namespace pintrace::python {
namespace {

class Program {
 public:
  enum Part { events, dump };

  explicit Program(Pid pid) : image_(std::make_shared<Image>(pid)) {
    FileRegistry files;
    const std::vector<MapEntry> maps = read_executable_maps(pid).value();
    for (const MapEntry& entry : maps) {
      const auto file = files.open(pid, entry);
      if (const auto found = file ? Symbols::find(*file) : std::nullopt)
        symbols_ = found->moved_by(file->load_bias(entry).value());
    }
    for (const Pid tid : list_threads(pid)) waits_.emplace(tid, read_os_wait(pid, tid));
    for (const Part part : {events, dump}) {
      run(part);
      words_.at(part) = image_->take_words();
    }
  }

  void fuzz(Part part, std::span<const std::uint8_t> input) {
    const Corruption corruption(*image_, words_.at(part), input);
    try {
      run(part);
    } catch (const Error&) {
      if (part == dump) throw;  // the other begins with an attach, which may refuse
    }
  }

 private:
  void decode(const Interpreter& python, PythonDecoder& decoder, Address thread,
              capture_operation operation) {
    Capture capture;
    capture.header.subject = thread;
    capture.header.operation = static_cast<std::uint16_t>(operation);
    capture.header.kind = KIND_BLOCKED;
    Copier copier(*image_, capture.memory);
    copy_python_event(&copier, &python.layout, &capture.header);
    Event event = event_from_header(capture.header);
    try {
      decoder.decode(capture, space_, symbolizer_, event);
    } catch (const Error&) {
      std::abort();  // it would end a trace
    }
    describe_event(event, Style(false), "");
  }

  void run(Part part) {
    if (part == dump) {
      const auto wait_of = [&](Pid tid) { return waits_.contains(tid) ? waits_.at(tid) : Failed(); };
      return inspect_threads(make_thread_reader(symbols_, image_, wait_of), RuntimeKind::python);
    }
    auto python = Interpreter::discover(symbols_, *image_);
    if (!python) return;
    Objects objects(*python, *image_);
    python->layout.running_tasks =
        objects.variable_of(objects.find_item(objects.modules(), "_asyncio"), "_current_tasks");
    const auto findings = std::make_shared<Findings>();
    findings->set(*python);
    PythonDecoder decoder(findings, image_);
    for (const Address thread : python->threads(*image_)) {
      for (const capture_operation operation : {OPERATION_NATIVE, OPERATION_GLOBAL_LOCK})
        decode(*python, decoder, thread, operation);
    }
  }

  std::shared_ptr<Image> image_;
  Symbols symbols_;
  std::map<Pid, Read<OsWait>> waits_;
  std::array<std::vector<Address>, 2> words_;
  AddressSpace space_;
  Symbolizer symbolizer_;
};

}  // namespace
}  // namespace pintrace::python

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using pintrace::python::Program;
  static const auto& programs = *new std::vector(pintrace::targets_in<Program>("PINTRACE_FUZZ_PYTHONS"));
  if (size < 2) return 0;
  // A dump is slow, so it gets fewer turns.
  programs.at(data[0] % programs.size())
      ->fuzz(data[1] % 4 == 3 ? Program::dump : Program::events, {data + 2, size - 2});
  return 0;
}
