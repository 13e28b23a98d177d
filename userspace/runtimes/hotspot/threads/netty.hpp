// Reads Netty's event loops from the heap. Like Objects, these throw ReadError.
#pragma once

#include "runtimes/hotspot/vm/objects.hpp"

namespace pintrace::hotspot {

inline constexpr std::string_view kUnknownTransport = "the loops of Netty that use neither NIO nor epoll";

struct NettyLoop {
  Address object = 0;
  // Nothing for a transport whose way of waiting is unknown, such as io_uring.
  std::optional<netty_layout> layout;
};

// The loop that the thread runs, unless that is shutting down. Netty keeps it in a thread-local variable,
// whoever has made the thread and whatever its name.
std::optional<NettyLoop> find_netty_loop(const Vm& vm, Objects& objects, Address java_thread);

// Whether it is the future that a channel completes when it is closed, which is no work that anybody owes.
bool is_close_future(Objects& objects, Address blocker);

// What the first tasks in the loop's queue have at hand, in the order of their addresses.
std::vector<Address> find_objects_of_tasks(Objects& objects, Address loop);

}  // namespace pintrace::hotspot
