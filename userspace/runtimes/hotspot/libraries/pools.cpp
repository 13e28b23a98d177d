#include "runtimes/hotspot/libraries/pools.hpp"

#include <algorithm>

#include "runtimes/hotspot/libraries/containers.hpp"

namespace pintrace::hotspot {
namespace {

bool is_pool_of(Objects& objects, PoolLibrary library, Address object) {
  struct PoolClass {
    PoolLibrary library;
    std::string_view ending;
  };
  constexpr auto kClasses =
      std::to_array<PoolClass>({{PoolLibrary::hikari, ".hikari.pool.HikariPool"},
                                {PoolLibrary::commons1, ".pool.impl.GenericObjectPool"},
                                {PoolLibrary::commons1, ".pool.impl.GenericKeyedObjectPool"},
                                {PoolLibrary::commons2, ".pool2.impl.BaseGenericObjectPool"},
                                {PoolLibrary::tomcat, ".tomcat.jdbc.pool.ConnectionPool"},
                                {PoolLibrary::http4, ".http.pool.AbstractConnPool"},
                                {PoolLibrary::http5, ".core5.pool.StrictConnPool"},
                                {PoolLibrary::http5, ".core5.pool.LaxConnPool"},
                                {PoolLibrary::netty, ".channel.pool.FixedChannelPool"}});
  return std::ranges::any_of(kClasses, [&](const PoolClass& one) {
    return one.library == library && objects.is_a(object, one.ending);
  });
}

// From an inner class, HikariCP's bag or HttpClient's manager.
Address step_towards_pool(Objects& objects, Address object) {
  const std::string& name = objects.class_name(object);
  if (name.ends_with(".hikari.util.ConcurrentBag")) return objects.follow(object, "listener");
  if (name.ends_with(".PoolingHttpClientConnectionManager")) return objects.follow(object, "pool");
  return objects.has(object, "this$0") ? objects.follow(object, "this$0") : 0;
}

// A negative one is no limit.
std::optional<std::uint32_t> limit_in(Objects& objects, Address object, std::string_view field) {
  const auto limit = objects.unboxed<std::int32_t>(object, field);
  return limit >= 0 ? std::optional(static_cast<std::uint32_t>(limit)) : std::nullopt;
}

void set_lent(PoolState& state, std::unordered_set<Address> things) {
  state.is_lent = [things = std::move(things)](Address object) { return things.contains(object); };
}

// A borrower's proxy drops the connection when it is closed, but keeps the entry.
PoolState read_hikari(Objects& objects, Address pool) {
  constexpr std::int32_t kInUse = 1;
  PoolState state{limit_in(objects, objects.follow(pool, "config"), "maxPoolSize")};
  const Address bag = objects.follow(pool, "connectionBag");
  state.records.insert(bag);
  std::unordered_set<Address> things;
  for (const Address entry : items_of(objects, objects.follow(bag, "sharedList"))) {
    state.records.insert(entry);
    if (objects.unboxed<std::int32_t>(entry, "state") != kInUse) continue;
    ++state.lent;
    things.insert(objects.follow(entry, "connection"));
  }
  set_lent(state, std::move(things));
  return state;
}

// It keeps no list of what it has lent, but DBCP's connections know their pool.
PoolState read_commons1(Objects& objects, Address pool) {
  PoolState state{limit_in(objects, pool, "_maxActive"), objects.number<std::uint32_t>(pool, "_numActive")};
  if (!objects.is_a(objects.follow(pool, "_factory"), ".PoolableConnectionFactory")) return state;
  state.is_lent = [&objects, pool](Address object) {
    return objects.class_name(object).ends_with(".dbcp.PoolableConnection") &&
           objects.follow(object, "_pool") == pool && objects.number<std::uint8_t>(object, "_closed") == 0;
  };
  return state;
}

PoolState read_commons2(Objects& objects, Address pool) {
  PoolState state{limit_in(objects, pool, "maxTotal")};
  state.records.insert(objects.follow(pool, "allObjects"));
  std::unordered_set<Address> things;
  for (const Address entry : items_of(objects, objects.follow(pool, "allObjects"))) {
    state.records.insert(entry);
    const std::string status = objects.text_of(objects.follow(objects.follow(entry, "state"), "name"));
    if (status != "ALLOCATED" && status != "RETURNING") continue;
    ++state.lent;
    things.insert(objects.follow(entry, "object"));
  }
  set_lent(state, std::move(things));
  return state;
}

PoolState read_tomcat_pool(Objects& objects, Address pool) {
  PoolState state{limit_in(objects, objects.follow(pool, "poolProperties"), "maxActive")};
  state.records.insert(objects.follow(pool, "busy"));
  std::unordered_set<Address> things;
  for (const Address entry : items_of(objects, objects.follow(pool, "busy"))) {
    ++state.lent;
    things.insert({entry, objects.follow(entry, "connection")});
  }
  set_lent(state, std::move(things));
  return state;
}

// It has one limit for all, and one for each host. Unless the first is reached, only the hosts that are at
// theirs count.
PoolState read_http_pool(Objects& objects, Address pool) {
  std::vector<Address> leased = items_of(objects, objects.follow(pool, "leased"));
  PoolState state{limit_in(objects, pool, "maxTotal")};
  state.records.insert(objects.follow(pool, "leased"));
  const bool is_full = leased.size() >= state.capacity.value_or(UINT32_MAX);
  const bool has_own_limits = !items_of(objects, objects.follow(pool, "maxPerRoute")).empty();
  const auto usual_limit = objects.number<std::uint32_t>(pool, "defaultMaxPerRoute");
  std::vector<Address> of_full_routes;
  std::uint32_t full_routes = 0;
  for (const Address route : items_of(objects, objects.follow(pool, "routeToPool"))) {
    state.records.insert({route, objects.follow(route, "leased")});
    const std::vector<Address> its_own = items_of(objects, objects.follow(route, "leased"));
    const bool is_awaited = objects.has(route, "pending")
                                ? !items_of(objects, objects.follow(route, "pending")).empty()
                                : has_own_limits || its_own.size() >= usual_limit;
    if (!is_awaited) continue;
    ++full_routes;
    std::ranges::copy(its_own, std::back_inserter(of_full_routes));
  }
  if (!is_full && full_routes > 0) {
    leased = std::move(of_full_routes);
    state.capacity = has_own_limits ? std::nullopt : std::optional(full_routes * usual_limit);
  }
  state.lent = static_cast<std::uint32_t>(leased.size());
  std::unordered_set<Address> things(leased.begin(), leased.end());
  for (const Address entry : leased) {
    things.insert(objects.has(entry, "conn") ? objects.follow(entry, "conn")
                                             : objects.follow(objects.follow(entry, "connRef"), "value"));
  }
  set_lent(state, std::move(things));
  return state;
}

}  // namespace

Address pool_among(Objects& objects, PoolLibrary library, std::span<const Address> at_hand) {
  constexpr int kMostSteps = 3;
  Address found = 0;
  for (Address object : at_hand) {
    for (int steps = 0; object != 0 && !is_pool_of(objects, library, object); ++steps)
      object = steps < kMostSteps ? step_towards_pool(objects, object) : 0;
    if (object != 0 && found != 0 && object != found) return 0;
    if (object != 0) found = object;
  }
  return found;
}

std::vector<Address> promises_owed_by(Objects& objects, Address object) {
  if (!is_pool_of(objects, PoolLibrary::netty, object)) return {};
  std::vector<Address> promises = items_of(objects, objects.follow(object, "pendingAcquireQueue"));
  for (Address& task : promises) task = objects.follow(task, "originalPromise");
  return promises;
}

PoolState read_pool(Objects& objects, PoolLibrary library, Address pool) {
  switch (library) {
    case PoolLibrary::hikari:
      return read_hikari(objects, pool);
    case PoolLibrary::commons1:
      return read_commons1(objects, pool);
    case PoolLibrary::commons2:
      return read_commons2(objects, pool);
    case PoolLibrary::tomcat:
      return read_tomcat_pool(objects, pool);
    case PoolLibrary::netty:
      return {limit_in(objects, pool, "maxConnections"),
              objects.unboxed<std::uint32_t>(pool, "acquiredChannelCount")};
    default:
      return read_http_pool(objects, pool);
  }
}

}  // namespace pintrace::hotspot
