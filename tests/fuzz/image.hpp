// The memory of a live process, some of whose words a fuzzer overwrites.
#pragma once

#include <cstring>
#include <map>
#include <set>

#include "system/process/memory.hpp"

namespace pintrace {

constexpr Address kWord = sizeof(Address);

// Takes each page from the process when it is first needed.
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

// Each patch in the input is the number of a word, a way to change it, and a value. They last as long as
// this.
class Corruption {
 public:
  Corruption(Image& image, const std::vector<Address>& words, std::span<const std::uint8_t> input)
      : image_(image) {
    struct Patch {
      std::uint32_t word, way;
      std::uint64_t value;
    } patch{};
    for (; input.size() >= sizeof patch; input = input.subspan(sizeof patch)) {
      std::memcpy(&patch, input.data(), sizeof patch);
      const std::size_t index = patch.word % words.size();
      const std::array values{
          patch.value, image.read_or_zero(words[index]) ^ (Address{1} << patch.value % 64), words[index],
          image.read_or_zero(words[(index + patch.value % 64) % words.size()])};
      undo_.emplace_back(words[index], image.exchange(words[index], values.at(patch.way % values.size())));
    }
  }
  Corruption(const Corruption&) = delete;
  Corruption& operator=(const Corruption&) = delete;
  ~Corruption() {
    for (; !undo_.empty(); undo_.pop_back()) image_.exchange(undo_.back().first, undo_.back().second);
  }

 private:
  Image& image_;
  std::vector<std::pair<Address, Address>> undo_;
};

}  // namespace pintrace
