// The input is the memory of a process with the records of probes.h. Nearly every pointer leads somewhere
// into it.
#include <pintrace/probes.h>

#include <cstring>

#include "formats/text/event_text.hpp"
#include "inspect.hpp"
#include "runtimes/green/green_attachment.hpp"
#include "session/capture/kernel_side.hpp"

namespace pintrace {
namespace {

constexpr Address kRoot = Address{1} << 40U;

class FoldedMemory final : public Memory {
 public:
  explicit FoldedMemory(std::span<const std::byte> bytes) : bytes_(bytes) {}

  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const override {
    if (address % 64 == 63) return 0;
    const auto rest = bytes_.subspan(address == kRoot ? 0 : address % bytes_.size());
    const std::size_t size = std::min(rest.size(), into.size());
    std::copy_n(rest.begin(), size, into.begin());
    if (const std::uint64_t magic = PINTRACE_MAGIC; address == kRoot && size >= sizeof magic)
      std::memcpy(into.data(), &magic, sizeof magic);
    return size;
  }

 private:
  std::span<const std::byte> bytes_;
};

void decode(Decoder& decoder, const Capture& capture, Symbolizer& symbolizer) {
  Event event = event_from_header(capture.header);
  decoder.decode(capture, AddressSpace(), symbolizer, event);
  read_kernel_side(capture, event);
  describe_event(event, Style(false), "");
}

void fuzz(std::span<const std::byte> bytes) {
  const auto folded = std::make_shared<const FoldedMemory>(bytes);
  const Memory& memory = *folded;
  green::GreenAttachment attachment(folded);
  attachment.set_roots({kRoot});
  attachment.find_carriers();
  Decoder& decoder = *attachment.decoder();
  Symbolizer symbolizer;
  for (std::uint8_t kind = 0; kind <= KIND_MONITOR_WAIT; ++kind) {
    Capture capture{{}, MemoryImage(bytes)};
    capture.header.kind = kind;
    capture.header.subject = capture.header.thread = memory.read_or_zero<Address>(8);
    capture.header.registers = memory.read_or_zero<Registers>(16);
    decode(decoder, capture, symbolizer);
    capture.memory = {};
    capture.header.sequence =
        memory.read_or_zero<std::uint64_t>(capture.header.subject + offsetof(pintrace_carrier, pin_sequence));
    if (kind != KIND_BLOCKED && attachment.copy_open_event(capture)) decode(decoder, capture, symbolizer);
  }
  inspect_threads(attachment, folded, RuntimeKind::green);
}

}  // namespace
}  // namespace pintrace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size > 0) pintrace::fuzz(std::as_bytes(std::span(data, size)));
  return 0;
}
