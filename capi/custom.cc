#include "base/process.h"
#include "guard.h"
#include "mxnet/c_api.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct CustomOperators {
  ProcessMutex mutex;
  std::map<std::string, CustomOpPropCreator> creators;
};

}  // namespace

int MXCustomOpRegister(const char* op_type, CustomOpPropCreator creator) {
  return guard([&] {
    const std::string name(text_of(op_type, "op_type"));
    if (!creator) refuse("expected a function for 'creator', found null");
    auto& registry = immortal<CustomOperators>();
    const std::lock_guard lock(registry.mutex);
    registry.creators[name] = creator;
  });
}
