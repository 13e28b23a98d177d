#include "system/kernel/iterators.hpp"

#include <bpf/bpf.h>

#include <array>

#include "base/fd.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

void run_iterator(int link,
                  const std::function<std::optional<std::size_t>(std::span<const std::byte>)>& take) {
  const Fd output = Fd::checked(bpf_iter_create(link), "scan the tasks");
  std::vector<std::byte> bytes;
  // Small reads: were the kernel's buffer to overflow, it would run the program on that task a second time.
  std::array<std::byte, kPageSize> some{};
  for (ssize_t size = 0; (size = read(output.get(), some.data(), some.size())) != 0;) {
    if (size < 0 && errno != EAGAIN) throw system_error("scan the tasks");
    bytes.insert(bytes.end(), some.begin(), some.begin() + std::max(size, 0L));
    const std::optional<std::size_t> used = take(bytes);
    if (!used) return;
    bytes.erase(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(*used));
  }
}

std::vector<std::byte> run_iterator(int link) {
  std::vector<std::byte> all;
  run_iterator(link, [&](std::span<const std::byte> bytes) {
    all.insert(all.end(), bytes.begin(), bytes.end());
    return bytes.size();
  });
  return all;
}

}  // namespace pintrace
