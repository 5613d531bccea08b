#include "base/plugin.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"

namespace moxie {
namespace {

std::filesystem::path plugin_folder() {
  const char* const setting = std::getenv("MOXIE_PLUGIN_DIR");
  if (setting && *setting) return setting;
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&plugin_folder), &library);
  // Links are followed, so that plugins are found under the name libmxnet.so too.
  return std::filesystem::weakly_canonical(library.dli_fname).parent_path();
}

}  // namespace

void* open_plugin(std::string_view name, std::string_view remedy) {
  const std::string path = plugin_folder() / fmt::format("libmoxie_{}.so", name);
  void* plugin = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
  if (!plugin) fail("{} (MOXIE_PLUGIN_DIR sets the folder); {}", dlerror(), remedy);
  const auto entry = reinterpret_cast<PluginEntry (*)()>(dlsym(plugin, "moxie_plugin"));
  MOXIE_REQUIRE(entry, "expected {} to be a plugin of Moxie, found another library", path);
  const auto [version, open] = entry();
  MOXIE_REQUIRE(std::string_view(version) == MOXIE_VERSION,
                "expected {} to be of version {}, as the library is, found {}", path, MOXIE_VERSION,
                version);
  return open();
}

}  // namespace moxie
