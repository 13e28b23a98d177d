// Runs BPF iterators, each given by its link. These functions throw if that fails.
#pragma once

#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace pintrace {

// `take` gets what has been written so far, less what it has used. It returns how much it uses now, or
// nothing to end the pass.
void run_iterator(int link,
                  const std::function<std::optional<std::size_t>(std::span<const std::byte>)>& take);

// All that it writes in one pass.
std::vector<std::byte> run_iterator(int link);

template <class Record>
std::vector<Record> run_iterator_for(int link) {
  const std::vector<std::byte> bytes = run_iterator(link);
  std::vector<Record> records(bytes.size() / sizeof(Record));
  if (!records.empty()) std::memcpy(records.data(), bytes.data(), records.size() * sizeof(Record));
  return records;
}

}  // namespace pintrace
