#include "system/process/copier.hpp"

#include <cstring>

namespace pintrace {

std::uint64_t Copier::read_word(Address address) {
  const auto word = source_.read<std::uint64_t>(address);
  failed_ |= !word;
  return word ? *word : 0;
}

std::uint64_t Copier::copy_word(Address address) {
  const auto word = source_.read<std::uint64_t>(address);
  failed_ |= word.has_failed();
  if (!word) return 0;
  keep(address, std::as_bytes(std::span(&*word, 1)));
  return *word;
}

std::uint32_t Copier::keep(Address address, std::span<const std::byte> bytes) {
  constexpr std::size_t kLargestCopy = std::size_t{2} * 1024 * 1024;
  if (copy_ == nullptr || bytes.empty() || copy_->size() + bytes.size() > kLargestCopy) return 0;
  const auto place = static_cast<std::uint32_t>(copy_->size() + sizeof(capture_region));
  copy_->add(address, bytes);
  return place;
}

std::uint32_t Copier::copy_region(Address address, std::size_t size) {
  std::array<std::byte, LARGEST_REGION> buffer;
  if (address == 0 || size > buffer.size()) return 0;
  const auto bytes = std::span(buffer).first(size);
  if (source_.read_some(address, bytes) == size) return keep(address, bytes);
  failed_ = true;
  return 0;
}

bool Copier::copy_text(Address address) {
  const auto text = source_.read_text(address);
  failed_ |= text.has_failed();
  return text && keep(address, std::as_bytes(std::span(text->c_str(), text->size() + 1))) != 0;
}

std::span<const std::byte> Copier::copied() const {
  return copy_ != nullptr ? copy_->packed() : std::span<const std::byte>();
}

}  // namespace pintrace

uint64_t read_word(copy_target to, uint64_t address) { return to->read_word(address); }

uint64_t copy_word(copy_target to, uint64_t address) { return to->copy_word(address); }

uint32_t copy_region(copy_target to, uint64_t address, uint64_t size) {
  return to->copy_region(address, size);
}

int copy_text(copy_target to, uint64_t address) { return to->copy_text(address) ? 1 : 0; }

uint64_t copied_word(copy_target to, uint32_t place, uint32_t offset) {
  const std::span<const std::byte> copy = to->copied();
  const std::size_t at = std::size_t{place} + offset;
  uint64_t word = 0;
  if (place != 0 && at + sizeof word <= copy.size()) std::memcpy(&word, &copy[at], sizeof word);
  return word;
}

uint32_t copied_size(copy_target to) { return static_cast<uint32_t>(to->copied().size()); }
