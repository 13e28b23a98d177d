#include "runtimes/hotspot/stacks/ownership.hpp"

#include <algorithm>
#include <charconv>
#include <initializer_list>

#include "base/text.hpp"
#include "runtimes/hotspot/stacks/name_lists.hpp"

namespace pintrace::hotspot {
namespace {

constexpr auto kNotFound = std::string_view::npos;

bool contains_any(std::string_view text, Texts parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != kNotFound; });
}

// Main classes that start other people's code: containers, test runners, build tools and languages.
bool is_launcher(std::string_view name) {
  return is_in_jdk_package(name) || starts_with_any(name, {"org.springframework.boot.loader.",
                                                           "org.apache.catalina.",
                                                           "org.eclipse.jetty.",
                                                           "org.jboss.",
                                                           "io.quarkus.",
                                                           "io.vertx.",
                                                           "io.helidon.",
                                                           "io.ktor.",
                                                           "play.core.",
                                                           "org.apache.karaf.",
                                                           "org.eclipse.equinox.",
                                                           "org.junit.",
                                                           "junit.",
                                                           "org.testng.",
                                                           "org.apache.maven.",
                                                           "org.codehaus.",
                                                           "org.apache.tools.ant.",
                                                           "org.gradle.",
                                                           "worker.org.gradle.",
                                                           "xsbt.",
                                                           "sbt.",
                                                           "com.intellij.",
                                                           "org.eclipse.jdt.",
                                                           "org.openjdk.jmh.",
                                                           "org.tanukisoftware.",
                                                           "clojure.",
                                                           "scala.",
                                                           "groovy.",
                                                           "org.jruby."});
}

bool is_jdk_module(const ClassSource& source) { return starts_with_any(source.module, {"java.", "jdk."}); }

// "file:/app.jar!/BOOT-INF/lib/x.jar!/" and "nested:/app.jar/!BOOT-INF/classes/!/" both end in the inner
// part.
std::string_view innermost_part(std::string_view location) {
  location = location.substr(0, location.find_last_not_of("!/") + 1);
  const std::size_t mark = location.rfind('!');
  return mark == kNotFound ? location : location.substr(location.find_first_not_of('/', mark + 1));
}

bool is_archive(std::string_view path) {
  return path.size() > 4 && is_any(path.substr(path.size() - 4), {".jar", ".JAR", ".war", ".zip"});
}

// A source file that the launcher has compiled counts as one.
bool is_folder(const ClassSource& source) {
  return source.location.ends_with(".java") ||
         (source.location.ends_with('/') && !is_archive(innermost_part(source.location)));
}

bool is_where_libraries_are(std::string_view location) {
  return contains_any(location, {"/usr/share/", "/.m2/", "/repository/", "/.gradle/", "/.ivy2/", "/coursier/",
                                 "/lib/", "/dependency/", "/modules/", "/plugins/"});
}

// A shaded jar may move its libraries below its own package.
bool is_relocated(std::string_view name) {
  return contains_any(name,
                      {".shaded.", ".shade.", ".shadow.", ".repackaged.", ".relocated.", ".thirdparty."});
}

std::string without_percent_escapes(std::string_view url) {
  std::string text;
  for (std::size_t at = 0; at < url.size(); ++at) {
    const std::string_view digits = url.substr(at + 1, 2);
    unsigned char byte = 0;
    const bool escaped = url[at] == '%' && digits.size() == 2 &&
                         std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    text += escaped ? static_cast<char>(byte) : url[at];
    if (escaped) at += digits.size();
  }
  return text;
}

}  // namespace

std::string module_name_of(const ClassSource& source) {
  if (is_jdk_module(source) || source.location.empty()) return source.module;
  const std::string_view part = innermost_part(source.location);
  return without_percent_escapes(source.location.ends_with('/') && is_folder(source) ? part
                                                                                     : base_name(part));
}

bool is_in_jdk_package(std::string_view name) {
  return starts_with_any(name, {"java.", "javax.", "jdk.", "sun.", "com.sun."});
}

std::string_view package_root_of(std::string_view name) {
  const std::size_t last_dot = name.rfind('.');
  const std::string_view package = name.substr(0, last_dot == kNotFound ? 0 : last_dot);
  std::size_t end = 0;
  const auto take_word = [&] {
    const std::size_t start = std::min(end == 0 ? 0 : end + 1, package.size());
    end = std::min(package.find('.', start), package.size());
    return package.substr(start, end - start);
  };
  const std::string_view first = take_word();
  const bool is_domain = first.size() == 2 || is_any(first, {"com", "org", "net", "edu", "gov", "dev", "info",
                                                             "biz", "xyz", "tech", "cloud"});
  // Many makers share these.
  if (is_domain &&
      is_any(take_word(), {"co", "com", "org", "net", "gov", "edu", "ac", "github", "gitlab", "bitbucket",
                           "sf", "sourceforge", "apache", "eclipse", "google", "springframework"}))
    take_word();
  return package.substr(0, end);
}

void Ownership::set_main_class(std::string_view name, const ClassSource& source, bool has_other_jars) {
  has_own_main_ = !is_launcher(name);
  if (!has_own_main_) {
    launcher_jar_ = source.location;
    return;
  }
  roots_.emplace(package_root_of(name));
  if (has_other_jars) plain_main_jar_ = source.location;
}

bool Ownership::needs_neighbours(const ClassSource& source) const {
  return !is_jdk_module(source) && !is_folder(source) && !source.location.empty() &&
         (!has_own_main_ || contains_any(source.location, {"BOOT-INF/", "WEB-INF/"}));
}

void Ownership::add_neighbour(std::string_view name, const ClassSource& source) {
  constexpr std::size_t kMostRoots = 1024;
  if (is_folder(source) && !is_launcher(name) && roots_.size() < kMostRoots)
    roots_.emplace(package_root_of(name));
}

FrameOrigin Ownership::origin_of(std::string_view name, const ClassSource& source) const {
  const bool has_source = !source.location.empty();
  if (is_jdk_module(source) || (!has_source && is_in_jdk_package(name))) return FrameOrigin::runtime;
  if (is_relocated(name) || (is_launcher(name) && !has_own_main_)) return FrameOrigin::library;
  const bool is_own = is_folder(source) || roots_.contains(package_root_of(name)) ||
                      (has_source && source.location == plain_main_jar_) ||
                      (!has_source && package_root_of(name).empty()) ||
                      (roots_.empty() && !(has_source && source.location == launcher_jar_) &&
                       !is_where_libraries_are(source.location));
  return is_own ? FrameOrigin::own : FrameOrigin::library;
}

}  // namespace pintrace::hotspot
