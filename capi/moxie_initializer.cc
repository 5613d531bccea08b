#include "moxie_objects.h"
#include "train/initializer.h"

using namespace moxie;
using namespace moxie::capi;

int MoxieInitializerCreate(const char* name, int64_t option_count, const char* const* keys,
                           const char* const* values, MoxieInitializer* initializer) {
  return guard([&] {
    auto made = make_initializer(text_of(name, "name"), attributes_of(option_count, keys, values));
    return_handle(initializer, std::make_shared<InitializerObject>(std::move(made)));
  });
}

int MoxieInitializerFree(MoxieInitializer initializer) {
  return guard([&] { free_handle<InitializerObject>(initializer); });
}

int MoxieInitializerApply(MoxieInitializer initializer, const char* parameter_name,
                          NDArrayHandle array) {
  return guard([&] {
    const Array target = array_of(array);
    target.copy_from(value_of(initializer)
                         ->initial_value(text_of(parameter_name, "parameter_name"), {},
                                         target.type(), target.device()));
  });
}
