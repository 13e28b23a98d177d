// Captures and process memory that outlive their process.
#pragma once

#include <functional>
#include <map>

#include "system/kernel/capture.hpp"
#include "system/process/address_space.hpp"

namespace pintrace {

// The file has the captures as the kernel's rings do, so it must be made again when their layout changes.
void save_captures(const std::string& path, std::span<const Capture> captures);
std::vector<Capture> load_captures(const std::string& path);

// The code that a live process has mapped.
std::shared_ptr<const AddressSpace> read_address_space(Pid pid);

// Takes each page from a process when it is first read, until it is sealed. Then it has only those pages.
class SavedMemory final : public Memory {
 public:
  // It is given each read of a sealed memory, may change the bytes, and returns how many count as read.
  using Fault = std::function<std::size_t(Address address, std::span<std::byte> bytes)>;

  explicit SavedMemory(Pid pid) : pid_(pid) {}

  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const override;
  void seal() { pid_ = 0; }
  void set_fault(Fault fault) { fault_ = std::move(fault); }
  // Changes every occurrence of some bytes to others of the same length. Returns how many there were.
  int replace(std::string_view from, std::string_view to);

 private:
  Pid pid_;
  Fault fault_;
  mutable std::map<Address, std::string> pages_;
};

}  // namespace pintrace
