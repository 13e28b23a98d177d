#include "runtimes/hotspot/libraries/server_limits.hpp"

#include "runtimes/hotspot/libraries/containers.hpp"

namespace pintrace::hotspot {
namespace {

// The limit listens to each connector that it stops, as one of its beans.
Read<Limit> find_jetty_limit(Objects& objects, Address connector) {
  for (const Address record : items_of(objects, objects.follow(connector, "_beans"))) {
    const Address bean = objects.follow(record, "_bean");
    if (objects.is_a(bean, ".jetty.server.ConnectionLimit") &&
        objects.number<std::uint8_t>(bean, "_limiting") != 0)
      return Limit{LimitKind::connections, "ConnectionLimit",
                   objects.number<std::uint32_t>(bean, "_maxConnections")};
  }
  return Absent();
}

}  // namespace

Read<Limit> find_reached_limit(Objects& objects, std::span<const Address> at_hand) {
  for (const Address object : at_hand) {
    const std::string& name = objects.class_name(object);
    if (name.ends_with(".tomcat.util.threads.LimitLatch$Sync"))
      return Limit{LimitKind::connections, "maxConnections",
                   objects.number<std::uint64_t>(objects.follow(object, "this$0"), "limit")};
    if (name.ends_with(".jetty.server.AbstractConnector$Acceptor"))
      return find_jetty_limit(objects, objects.follow(object, "this$0"));
  }
  return Absent();
}

}  // namespace pintrace::hotspot
