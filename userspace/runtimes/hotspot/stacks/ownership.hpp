// Guesses which classes are the user's own, from where they were loaded and from the main class.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "model/event.hpp"

namespace pintrace::hotspot {

// Where a class came from.
struct ClassSource {
  std::string module;    // the name of its Java module, if that has one
  std::string location;  // the path in its code source's URL, if it has one
};

// The file name of its jar, the inner one if that is nested; or its folder; or its module of the JDK.
std::string module_name_of(const ClassSource& source);
// For a class whose source is unknown.
bool is_in_jdk_package(std::string_view name);
// The part of a class's package that tells its maker: "com.acme", "io.github.anna", "shop".
std::string_view package_root_of(std::string_view name);

class Ownership {
 public:
  // `has_other_jars` says that the libraries have jars of their own on the class path, so the main one is not
  // shaded.
  void set_main_class(std::string_view name, const ClassSource& source, bool has_other_jars);
  [[nodiscard]] bool has_own_main() const { return has_own_main_; }
  // Whether the main class does not say enough of this one, so that the other classes of its loader must.
  [[nodiscard]] bool needs_neighbours(const ClassSource& source) const;
  // A package that is in a class folder is the user's wherever else it is.
  void add_neighbour(std::string_view name, const ClassSource& source);

  [[nodiscard]] FrameOrigin origin_of(std::string_view name, const ClassSource& source) const;

 private:
  std::set<std::string, std::less<>> roots_;
  bool has_own_main_ = false;
  std::string plain_main_jar_;  // its location
  std::string launcher_jar_;
};

}  // namespace pintrace::hotspot
