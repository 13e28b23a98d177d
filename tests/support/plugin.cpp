// Built twice, as the plugins alpha and bravo. They differ only in their names, so the second takes the very
// addresses of the first.
#include <green/green.hpp>

#define TEXT_OF(name) #name
#define NAME_OF(name) TEXT_OF(name)

namespace PLUGIN {

[[gnu::noinline]] static void initialize() {
  const green::DeclaredPin pin("Loaded");
  green::yield();
}

}  // namespace PLUGIN

extern "C" void green_define_classes(green::ClassLoader& loader) {
  loader.define(NAME_OF(PLUGIN), PLUGIN::initialize);
}
