// Freeing linked structures. A destructor may neither recurse, since a chain can be longer than the
// stack is deep, nor allocate, since it may be running because memory ran out.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace moxie {

// Frees `node` and all that only it owns. `last_link(node)` points to the last of its links to
// other nodes, and is null if there is none or the node has other owners. `drop_last(node)` removes
// that link. The way back up is kept in the links that were followed down.
template <class Link, class LastLink, class DropLast>
void dismantle(Link node, const LastLink& last_link, const DropLast& drop_last) {
  Link above{};
  for (size_t depth = 0;;) {
    if (Link* link = last_link(node)) {
      Link below = std::exchange(*link, std::move(above));
      above = std::exchange(node, std::move(below));
      ++depth;
    } else if (depth-- > 0) {
      node = std::move(above);
      above = std::move(*last_link(node));
      drop_last(node);
    } else {
      return;
    }
  }
}

// Unlike a bare use_count(), this is ordered after what other threads did before they let go.
template <class T>
bool is_sole_owner(const std::shared_ptr<T>& pointer) {
  return std::shared_ptr<T>(pointer).use_count() == 2;
}

}  // namespace moxie
