// Optional parts of the library, which lie beside it as libmoxie_NAME.so.
//
// A plugin exports one function, and talks to the library through C++ interfaces and exceptions.
// Those change between releases, so a plugin loads only into the release that it was built for.
#pragma once

#include <string_view>

namespace moxie {

// What the function `moxie_plugin` of each plugin returns.
struct PluginEntry {
  const char* version;
  // The plugin's implementation of its interface, which is never destroyed. May throw.
  void* (*open)();
};

// Loads the plugin for good, and calls its `open`. The error says why not, followed by `remedy`.
void* open_plugin(std::string_view name, std::string_view remedy);

}  // namespace moxie
