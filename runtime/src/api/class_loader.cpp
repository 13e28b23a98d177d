#include <dlfcn.h>

#include <green/class_loader.hpp>
#include <green/error.hpp>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

namespace green {

struct ClassLoader::Contents {
  struct PluginCloser {
    void operator()(void* plugin) const noexcept { dlclose(plugin); }
  };

  std::mutex mutex;
  std::vector<std::unique_ptr<void, PluginCloser>> plugins;
  std::vector<std::unique_ptr<Class>> classes;  // superclasses come first
  std::map<std::string_view, Class*> by_name;
};

ClassLoader::ClassLoader() : contents_(std::make_unique<Contents>()) {}

ClassLoader::~ClassLoader() { unload(); }

Class& ClassLoader::define(std::string_view name, std::function<void()> initializer, Class* superclass) {
  const std::lock_guard held(contents_->mutex);
  if (contents_->by_name.contains(name)) {
    throw Error(Errc::invalid_argument, "this loader already has a class " + std::string(name));
  }
  Class& defined =
      *contents_->classes.emplace_back(std::make_unique<Class>(name, std::move(initializer), superclass));
  contents_->by_name.emplace(defined.name(), &defined);
  return defined;
}

Class* ClassLoader::find(std::string_view name) const {
  const std::lock_guard held(contents_->mutex);
  const auto found = contents_->by_name.find(name);
  return found != contents_->by_name.end() ? found->second : nullptr;
}

void ClassLoader::load_plugin(const std::string& path) {
  std::unique_ptr<void, Contents::PluginCloser> plugin(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
  void* entry = plugin != nullptr ? dlsym(plugin.get(), "green_define_classes") : nullptr;
  if (entry == nullptr) throw Error(Errc::plugin_failed, std::string("cannot load plugin: ") + dlerror());
  {
    const std::lock_guard held(contents_->mutex);
    contents_->plugins.push_back(std::move(plugin));
  }
  reinterpret_cast<void (*)(ClassLoader&)>(entry)(*this);
}

void ClassLoader::unload() {
  std::unique_lock held(contents_->mutex);
  std::unordered_map<const Class*, std::uint32_t> own_subclasses;
  for (const auto& defined : contents_->classes) ++own_subclasses[defined->superclass_];
  for (const auto& defined : contents_->classes) {
    if (defined->users_ > own_subclasses[defined.get()]) {
      throw Error(Errc::class_in_use, "cannot unload class " + defined->name() +
                                          ": it is being initialized, or has a subclass in another loader");
    }
  }
  contents_->by_name.clear();
  const auto plugins = std::exchange(contents_->plugins, {});
  auto classes = std::exchange(contents_->classes, {});
  held.unlock();

  // The plugins close last: destroying an initializer runs their code.
  for (; !classes.empty(); classes.pop_back()) {
    PINTRACE_FIRE(class_unload, classes.back()->id(), classes.back()->name().c_str());
  }
}

}  // namespace green
