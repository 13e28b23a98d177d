#include "support/saved.hpp"

#include <fstream>

#include "e2e/harness/child.hpp"

namespace pintrace {

void save_captures(const std::string& path, std::span<const Capture> captures) {
  std::ofstream file(path, std::ios::binary);
  for (const Capture& capture : captures) {
    capture_header header = capture.header;
    header.body_size = static_cast<std::uint32_t>(capture.memory.size());
    file.write(reinterpret_cast<const char*>(&header), sizeof header);
    file.write(reinterpret_cast<const char*>(capture.memory.packed().data()), header.body_size);
  }
  if (!file.flush()) throw system_error("write " + path);
}

std::vector<Capture> load_captures(const std::string& path) {
  const std::string file = read_file(path);
  std::vector<Capture> captures;
  for (auto rest = std::as_bytes(std::span(file)); !rest.empty();) {
    capture_header header{};
    std::memcpy(&header, rest.data(), std::min(rest.size(), sizeof header));
    if (rest.size() < sizeof header + header.body_size)
      throw Error(path + " has captures of another layout; make it again with save_captures");
    captures.push_back(Capture::unpack(rest));
    rest = rest.subspan(sizeof header + header.body_size);
  }
  return captures;
}

std::shared_ptr<const AddressSpace> read_address_space(Pid pid) {
  FileRegistry files;
  auto space = std::make_shared<const AddressSpace>();
  const std::vector<MapEntry> maps = read_executable_maps(pid).value();
  for (const MapEntry& entry : maps) {
    if (const auto file = files.open(pid, entry))
      space = space->with({entry.start, entry.end, file->load_bias(entry).value_or(0), file, {}});
  }
  return space;
}

std::size_t SavedMemory::read_some(Address address, std::span<std::byte> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const Address start = (address + done) / kPageSize * kPageSize;
    auto page = pages_.find(start);
    if (page == pages_.end()) {
      std::string bytes(kPageSize, '\0');
      if (pid_ == 0 ||
          LiveMemory(pid_).read_some(start, std::as_writable_bytes(std::span(bytes))) != kPageSize)
        break;
      page = pages_.emplace(start, std::move(bytes)).first;
    }
    done +=
        page->second.copy(reinterpret_cast<char*>(&into[done]), into.size() - done, address + done - start);
  }
  return fault_ ? fault_(address, into.first(done)) : done;
}

int SavedMemory::replace(std::string_view from, std::string_view to) {
  int count = 0;
  for (auto& [start, bytes] : pages_) {
    for (std::size_t at = 0; (at = bytes.find(from, at)) != std::string::npos; at += to.size(), ++count)
      to.copy(&bytes[at], to.size());
  }
  return count;
}

}  // namespace pintrace
