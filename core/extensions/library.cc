#include "extensions/library.h"

#include <dlfcn.h>

#include <set>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "extensions/backends.h"
#include "extensions/operators.h"
#include "formats/symbol_upgrade.h"

namespace moxie::extensions {
namespace {

constexpr int kInterfaceVersion = 11;

struct Loaded {
  ProcessMutex mutex;
  std::map<void*, Library> libraries;
  std::set<void*> registered;
};

void load(const std::string& path) {
  const ForkDelay delay;
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  MOXIE_REQUIRE(handle, "cannot load the extension: {}", dlerror());
  auto& loaded = immortal<Loaded>();
  std::unique_lock lock(loaded.mutex);
  if (loaded.registered.contains(handle)) return;
  const Library& library = loaded.libraries.try_emplace(handle, handle).first->second;
  lock.unlock();

  const int version = library.call<int>("_opVersion");
  MOXIE_REQUIRE(version == kInterfaceVersion,
                "expected an extension built with the lib_api.h of MXNet 1.9.1, version {}, found "
                "version {}",
                kInterfaceVersion, version);
  library.run("initialize", "initialize", static_cast<int>(kSymbolVersion));
  add_operators_of(library);
  add_backends_of(library);
  lock.lock();
  loaded.registered.insert(handle);
}

}  // namespace

void load_library(const std::string& path) {
  MOXIE_REQUIRE(!path.empty(), "expected the path of an extension, found an empty one");
  in_file(path, [&] { load(path); });
}

void* Library::address_of(const char* function) const {
  void* const address = dlsym(handle_, function);
  MOXIE_REQUIRE(address, "expected an extension built with lib_api.cc, found no function {} in it",
                function);
  return address;
}

std::string Library::new_messages() const {
  const int count = call<int>("_msgSize");
  std::string text;
  for (int i = messages_read_.exchange(count); i < count; ++i) {
    const char* message = nullptr;
    call("_msgGet", i, &message);
    std::string_view line = trim(message);
    text += fmt::format("{} {}", text.empty() ? ":" : ";", line);
  }
  return text;
}

Texts::Texts(const AttributeMap& map) : count(static_cast<int>(map.size())) {
  for (const auto& [key, value] : map) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
}

Tensors::Tensors(std::span<const Array> arrays) : count(static_cast<int>(arrays.size())) {
  for (const Array& array : arrays) {
    MOXIE_REQUIRE(array.device().is_host(), ErrorKind::kNotImplemented,
                  "extensions are not implemented on GPUs");
    shapes.push_back(array.shape().data());
    ranks.push_back(array.shape().rank());
    data.push_back(array.data());
    dtypes.push_back(static_cast<int>(array.dtype()));
    versions.push_back(array.storage()->version());
    device_kinds.push_back("cpu");
    device_ids.push_back(array.device().id);
  }
}

}  // namespace moxie::extensions
