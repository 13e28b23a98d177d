#include "runtimes/hotspot/libraries/containers.hpp"

#include <algorithm>

namespace pintrace::hotspot {
namespace {

constexpr std::size_t kMostItems = 65'536;

void add_chain(Objects& objects, Address node, std::string_view field, std::vector<Address>& items) {
  for (std::size_t steps = 0; node != 0; node = objects.follow(node, "next")) {
    if (++steps > kMostItems || items.size() > kMostItems) throw ReadError();
    if (const Address item = objects.follow(node, field)) items.push_back(item);
  }
}

std::vector<Address> parts_of_map(Objects& objects, Address map, bool keys) {
  std::vector<Address> items;
  for (const Address bin : objects.elements(objects.follow(map, "table"), 4 * kMostItems)) {
    if (objects.has(bin, "nextTable")) throw ReadError();  // the table is growing
    add_chain(objects, objects.has(bin, "first") ? objects.follow(bin, "first") : bin,
              keys                      ? "key"
              : objects.has(bin, "val") ? "val"
                                        : "value",
              items);
  }
  return items;
}

// It has no count, and waiting takers have nodes too. A long one counts as only this long.
std::uint64_t length_of_transfer_queue(Objects& objects, Address queue) {
  constexpr int kMostCounted = 10'000;
  std::uint64_t length = 0;
  Address node = objects.follow(queue, "head");
  for (int steps = 0; node != 0 && steps < kMostCounted; ++steps) {
    const Address item = objects.follow(node, "item");
    if (objects.number<std::uint8_t>(node, "isData") != 0 && item != 0 && item != node) ++length;
    const Address next = objects.follow(node, "next");
    node = next != node ? next : 0;
  }
  return length;
}

}  // namespace

std::vector<Address> items_of(Objects& objects, Address collection) {
  if (objects.is_a(collection, "java.util.HashSet"))
    return parts_of_map(objects, objects.follow(collection, "map"), true);
  if (objects.has(collection, "table")) return parts_of_map(objects, collection, false);
  for (const char* array : {"elementData", "elements", "array", "items"}) {
    if (!objects.has(collection, array)) continue;
    const Address inner = objects.follow(collection, array);
    // Tomcat's fair queue wraps a list.
    if (objects.class_name(inner) != "java.util.LinkedList") return objects.elements(inner, kMostItems);
    collection = inner;
  }
  std::vector<Address> items;
  add_chain(objects, objects.follow(collection, objects.has(collection, "first") ? "first" : "head"), "item",
            items);
  return items;
}

std::uint64_t length_of_queue(Objects& objects, Address queue) {
  struct Counted {
    std::string_view type, field;
  };
  constexpr auto kCounted = std::to_array<Counted>({{"java.util.concurrent.LinkedBlockingQueue", "count"},
                                                    {"java.util.concurrent.LinkedBlockingDeque", "count"},
                                                    {"java.util.concurrent.ArrayBlockingQueue", "count"},
                                                    {"java.util.concurrent.PriorityBlockingQueue", "size"},
                                                    {".jetty.util.BlockingArrayQueue", "_size"}});
  for (const auto& [type, field] : kCounted) {
    if (objects.is_a(queue, type))
      return static_cast<std::uint64_t>(std::max(objects.unboxed<std::int32_t>(queue, field), 0));
  }
  if (objects.is_a(queue, "java.util.concurrent.SynchronousQueue")) return 0;
  if (!objects.is_a(queue, "java.util.concurrent.LinkedTransferQueue")) throw ReadError();
  return length_of_transfer_queue(objects, queue);
}

}  // namespace pintrace::hotspot
