#pragma once

#include <functional>
#include <green/class.hpp>
#include <memory>
#include <string>
#include <string_view>

namespace green {

// Owns classes, and the plugins that their code is in, and unloads them together.
class ClassLoader {
 public:
  ClassLoader();
  ClassLoader(const ClassLoader&) = delete;
  ClassLoader& operator=(const ClassLoader&) = delete;
  // Calls unload(), and ends the program if that is refused.
  ~ClassLoader();

  // The class lives until unload(). Names are unique within a loader.
  Class& define(std::string_view name, std::function<void()> initializer = {}, Class* superclass = nullptr);
  [[nodiscard]] Class* find(std::string_view name) const;

  // Opens a shared library, which defines its classes in
  //   extern "C" void green_define_classes(green::ClassLoader&);
  void load_plugin(const std::string& path);

  // Destroys the classes, then closes the plugins; the loader can be used again. Throws Errc::class_in_use,
  // and changes nothing, while a class is being initialized or has a subclass in another loader.
  void unload();

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace green
