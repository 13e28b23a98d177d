#include "system/process/memory.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "bpf/abi/records.h"

namespace pintrace {
namespace {

std::size_t padded(std::size_t size) { return (size + 7) / 8 * 8; }

}  // namespace

Read<std::string> Memory::read_text(Address address) const {
  if (address == 0) return Absent();
  std::array<char, 255> text{};
  const std::size_t size = read_some(address, std::as_writable_bytes(std::span(text)));
  const std::size_t length = strnlen(text.data(), size);
  if (length == size && size < text.size()) return Failed();
  return std::string(text.data(), length);
}

std::size_t system_page_size() { return static_cast<std::size_t>(getpagesize()); }

std::size_t LiveMemory::read_some(Address address, std::span<std::byte> into) const {
  const iovec local{into.data(), into.size()};
  const iovec remote{reinterpret_cast<void*>(address), into.size()};
  return static_cast<std::size_t>(
      std::max(process_vm_readv(static_cast<pid_t>(pid_), &local, 1, &remote, 1, 0), 0L));
}

void LiveMemory::wait(Nanos time) const { std::this_thread::sleep_for(time); }

std::size_t PagedMemory::read_some(Address address, std::span<std::byte> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const std::size_t offset = (address + done) % kPageSize;
    const Address start = address + done - offset;
    std::unique_ptr<Page>& page = pages_[start / kPageSize % pages_.size()];
    if (!page) page = std::make_unique<Page>();
    if (page->start != start || page->generation != generation_) {
      page->start = start;
      page->generation = generation_;
      page->readable = source_.read_some(start, page->bytes) == kPageSize;
    }
    if (!page->readable) break;
    const std::size_t count = std::min(kPageSize - offset, into.size() - done);
    std::memcpy(&into[done], &page->bytes[offset], count);
    done += count;
  }
  return done;
}

void MemoryImage::list_pieces() const {
  constexpr std::size_t kUsualCount = 64;
  if (pieces_.empty()) pieces_.reserve(kUsualCount);
  while (listed_ + sizeof(capture_region) <= packed_.size()) {
    capture_region region{};
    std::memcpy(&region, &packed_[listed_], sizeof region);
    const std::size_t place = listed_ + sizeof region;
    if (region.size > packed_.size() - place) return;
    pieces_.push_back(
        {region.address, static_cast<std::uint32_t>(region.size), static_cast<std::uint32_t>(place)});
    listed_ = place + padded(region.size);
  }
}

std::span<const std::byte> MemoryImage::piece_at(Address address) const {
  if (listed_ < packed_.size()) list_pieces();
  const auto has_it = [address](const Piece& piece) { return address - piece.address < piece.size; };
  const auto last = pieces_.begin() + static_cast<std::ptrdiff_t>(last_piece_);
  auto found = std::find_if(last, pieces_.end(), has_it);
  if (found == pieces_.end()) {
    found = std::find_if(pieces_.begin(), last, has_it);
    if (found == last) return {};
  }
  last_piece_ = static_cast<std::size_t>(found - pieces_.begin());
  return std::span(packed_).subspan(found->place, found->size).subspan(address - found->address);
}

std::size_t MemoryImage::read_some(Address address, std::span<std::byte> into) const {
  // Most reads are of a word near the last one.
  if (into.size() == sizeof(Address) && !pieces_.empty()) {
    const Piece& last = pieces_[last_piece_];
    if (const Address offset = address - last.address;
        offset < last.size && offset + sizeof(Address) <= last.size) {
      std::memcpy(into.data(), &packed_[last.place + offset], sizeof(Address));
      return sizeof(Address);
    }
  }
  std::size_t done = 0;
  while (done < into.size()) {
    const auto piece = piece_at(address + done);
    if (piece.empty()) break;
    const std::size_t count = std::min(piece.size(), into.size() - done);
    std::memcpy(&into[done], piece.data(), count);
    done += count;
  }
  return done;
}

void MemoryImage::add(Address address, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  const capture_region region{address, bytes.size()};
  const std::size_t at = packed_.size();
  packed_.resize(at + sizeof region + padded(bytes.size()));
  std::memcpy(&packed_[at], &region, sizeof region);
  std::memcpy(&packed_[at + sizeof region], bytes.data(), bytes.size());
}

}  // namespace pintrace
