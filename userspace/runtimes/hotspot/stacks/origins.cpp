#include "runtimes/hotspot/stacks/origins.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace pintrace::hotspot {
namespace {

using namespace std::chrono_literals;

// Lambdas' classes and proxies have no line that anyone could change.
bool is_generated(const Frame& frame) {
  return frame.function.find("/0x") != std::string::npos || frame.file == "<generated>" ||
         (frame.line == 0 && frame.file.empty() && frame.function.find("$$") != std::string::npos);
}

std::string_view up_to_last_dot(std::string_view name) { return name.substr(0, name.rfind('.')); }

ClassSource read_source(Objects& objects, Address mirror) {
  // Up to JDK 24, the JVM adds this field by itself.
  const Address domain = objects.has(mirror, "protectionDomain")
                             ? objects.follow(mirror, "protectionDomain")
                             : objects.follow(mirror, "protection_domain");
  const Address url = objects.follow(objects.follow(domain, "codesource"), "location");
  return {objects.text_of(objects.follow(objects.follow(mirror, "module"), "name")),
          objects.text_of(objects.follow(url, "file"))};
}

}  // namespace

Read<ClassSource> Origins::source_of(SteadyReader& steady, Address klass) {
  ClassSource source;
  Objects objects(vm_, steady.memory(), classes_);
  const auto outcome = steady.run([&] { source = read_source(objects, objects.mirror_of(klass)); });
  if (outcome != SteadyReader::Outcome::done) return Failed();
  return source;
}

// Agents add their jars to the class path too.
bool Origins::has_several_jars(Objects& objects, Address loader) const {
  constexpr std::size_t kLongestPath = 65'536;
  if (loader == 0 || !objects.has(loader, "ucp")) return false;
  const Address list = objects.follow(objects.follow(loader, "ucp"), "path");
  int jars = 0;
  for (const Address url : objects.elements(objects.follow(list, "elementData"), kLongestPath)) {
    const std::string path = objects.text_of(objects.follow(url, "file"));
    if (path.ends_with(".jar") && std::ranges::count(vm_.build.agents, base_name(path)) == 0 && ++jars > 1)
      return true;
  }
  return false;
}

// Returns false if it has to be tried again. A JVM that another program has embedded has no main class.
bool Origins::find_main_class(SteadyReader& steady) {
  const PagedMemory paged(live_);
  Address launcher = 0;
  try {
    Metadata(vm_.offsets, paged).find_boot_classes({{"sun/launcher/LauncherHelper", &launcher}});
  } catch (const ReadError&) {
    return false;
  }
  if (launcher == 0) return true;
  std::optional<std::string> name;
  ClassSource source;
  bool has_other_jars = false;
  Objects objects(vm_, steady.memory(), classes_);
  const auto outcome = steady.run([&] {
    const Address mirror = objects.follow_static(launcher, "appClass");
    if (mirror == 0) return;
    name = Metadata(vm_.offsets, paged).class_name(objects.number<Address>(mirror, "klass"));
    source = read_source(objects, mirror);
    has_other_jars =
        try_read([&] { return has_several_jars(objects, objects.follow(mirror, "classLoader")); }) == true;
  });
  if (outcome == SteadyReader::Outcome::done && name)
    ownership_.set_main_class(*name, source, has_other_jars);
  return outcome == SteadyReader::Outcome::done && name;
}

// One class stands for each package of the loader's. Its list has the newest first.
void Origins::meet_neighbours(SteadyReader& steady, Address klass) {
  constexpr int kMostClasses = 200'000;
  constexpr std::size_t kMostLoaders = 256;
  const PagedMemory paged(live_);
  const Metadata metadata(vm_.offsets, paged);
  const Address loader = paged.read_or_zero(klass + vm_.offsets.loader_data);
  if (loaders_.size() == kMostLoaders) loaders_.clear();
  Neighbours& known = loaders_[loader];
  const Address newest = paged.read_or_zero(loader + vm_.offsets.loaded_classes);
  Address next = newest;
  for (int count = 0; next != 0 && next != known.newest && count < kMostClasses; ++count) {
    const std::string name = metadata.class_name(next).value_or("[");
    const std::string_view package = up_to_last_dot(name);
    if (!name.starts_with('[') && !known.packages.contains(package)) {
      if (const auto source = source_of(steady, next)) {
        ownership_.add_neighbour(name, *source);
        known.packages.emplace(package);
      }
      if (!steady.has_patience()) return;
    }
    next = paged.read_or_zero(next + vm_.offsets.next_class);
  }
  known.newest = newest;
}

const Origins::Verdict& Origins::judge(SteadyReader& steady, Address klass, std::string_view class_name) {
  constexpr std::size_t kMostRemembered = 8192;
  const Nanos now = monotonic_now();
  const auto known = verdicts_.find(klass);
  if (known != verdicts_.end() && known->second.class_name == class_name && now < known->second.good_until)
    return known->second;
  const bool can_read = klass != 0 && steady.has_patience() && now >= next_try_ && live_.read<Address>(klass);
  if (can_read && !knows_main_class_ && now >= next_main_search_) {
    knows_main_class_ = find_main_class(steady);
    next_main_search_ = monotonic_now() + 100ms;
  }
  Read<ClassSource> found = can_read ? source_of(steady, klass) : Failed();
  const bool was_read = static_cast<bool>(found);
  const ClassSource source = std::move(found).value_or({});
  if (!ownership_.has_own_main() && knows_main_class_) ownership_.add_neighbour(class_name, source);
  if (ownership_.needs_neighbours(source) && knows_main_class_) meet_neighbours(steady, klass);
  if (verdicts_.size() == kMostRemembered) verdicts_.clear();
  return verdicts_[klass] = {std::string(class_name), module_name_of(source),
                             ownership_.origin_of(class_name, source),
                             was_read && knows_main_class_ ? Nanos::max() : now + 1s};
}

// From the outside in, since the user's code tends to come first there, and tells of its packages.
void Origins::mark(JavaStack& java) {
  constexpr Patience kPatience{1s, 5s};
  SteadyReader steady(vm_, live_, kPatience);
  for (std::size_t depth = java.stack.frames.size(); depth-- > 0;) {
    Frame& frame = java.stack.frames[depth];
    frame.origin = FrameOrigin::runtime;
    if (is_generated(frame) || frame.function == kUnreadable) continue;
    const Verdict& verdict = judge(steady, java.classes[depth], up_to_last_dot(frame.function));
    frame.module = verdict.module;
    frame.origin = verdict.origin;
  }
  // A collector that leaves us no time must not hold up every event.
  if (!steady.has_patience()) next_try_ = monotonic_now() + 2 * kPatience.overall;
}

}  // namespace pintrace::hotspot
