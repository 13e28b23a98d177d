// Reads the pools of well-known libraries. Like Objects, these throw ReadError.
#pragma once

#include <functional>
#include <span>
#include <unordered_set>

#include "runtimes/hotspot/libraries/known_frames.hpp"
#include "runtimes/hotspot/vm/objects.hpp"

namespace pintrace::hotspot {

struct PoolState {
  std::optional<std::uint32_t> capacity{};
  std::uint32_t lent = 0;
  // Whether an object is one of those that are lent. Empty if that cannot be told, or threads do not keep
  // them.
  std::function<bool(Address)> is_lent{};
  // The pool's own records, which lead to what others have borrowed.
  std::unordered_set<Address> records{};
};

// The one pool that the objects in the frames of a library's call lead to, or 0.
Address pool_among(Objects& objects, PoolLibrary library, std::span<const Address> at_hand);
// The promises that one of Netty's pools has yet to fulfil. None for any other object.
std::vector<Address> promises_owed_by(Objects& objects, Address object);
PoolState read_pool(Objects& objects, PoolLibrary library, Address pool);

}  // namespace pintrace::hotspot
