#include "train/inputs.h"

#include "base/text.h"

namespace moxie {

size_t position_of(const std::vector<const Node*>& variables, std::string_view name,
                   std::string_view what) {
  const auto found = std::ranges::find(variables, name, &Node::name);
  MOXIE_REQUIRE(found != variables.end(), ErrorKind::kValue,
                "expected a {} that the symbol has, found {}{}", what, quoted(name),
                suggest(name, names_of(variables)));
  return found - variables.begin();
}

}  // namespace moxie
