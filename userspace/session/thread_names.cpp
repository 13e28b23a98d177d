#include "session/thread_names.hpp"

namespace pintrace {

// In the order of the census, which is that of memory.
void ThreadNames::read() {
  std::erase_if(wanted_, [&](const auto& entry) {
    const auto known = census_.names.find(census_.threads[entry.first].key);
    if (known != census_.names.end()) entry.second->name = known->second;
    return known != census_.names.end();
  });
  std::ranges::sort(wanted_);
  std::vector<const ThreadState*> threads;
  threads.reserve(wanted_.size());
  for (const auto& [thread, name] : wanted_) threads.push_back(&census_.threads[thread]);
  std::vector<std::string> names = reader_.read_names(threads);
  for (std::size_t next = 0; next < wanted_.size(); ++next)
    wanted_[next].second->name = std::move(names.at(next));
  wanted_.clear();
}

}  // namespace pintrace
