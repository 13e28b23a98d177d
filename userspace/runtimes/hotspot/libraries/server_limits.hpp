#pragma once

#include <span>

#include "model/demand.hpp"
#include "runtimes/hotspot/vm/objects.hpp"

namespace pintrace::hotspot {

// The limit on connections that has stopped an acceptor of Tomcat's or Jetty's, which has these objects in
// its frames or waits on one. Throws ReadError.
Read<Limit> find_reached_limit(Objects& objects, std::span<const Address> at_hand);

}  // namespace pintrace::hotspot
