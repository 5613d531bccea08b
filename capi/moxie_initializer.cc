#include "moxie_callbacks.h"
#include "train/initializer.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

void return_initializer(MoxieInitializer* out, InitializerPtr initializer) {
  return_handle(out, std::make_shared<InitializerObject>(std::move(initializer)));
}

}  // namespace

int MoxieInitializerCreate(const char* name, int64_t option_count, const char* const* keys,
                           const char* const* values, MoxieInitializer* initializer) {
  return guard([&] {
    return_initializer(initializer, make_initializer(text_of(name, "name"),
                                                     attributes_of(option_count, keys, values)));
  });
}

int MoxieInitializerFree(MoxieInitializer initializer) {
  return guard([&] { free_handle<InitializerObject>(initializer); });
}

int MoxieInitializerApply(MoxieInitializer initializer, const char* parameter_name,
                          NDArrayHandle array) {
  return guard([&] {
    const auto source = value_of(initializer);
    const Array target = array_of(array);
    target.copy_from(source->initial_value(
        {std::string(text_of(parameter_name, "parameter_name")), target.type(), target.device()}));
  });
}

int MoxieInitializerCreateMixed(int64_t count, const char* const* patterns,
                                const MoxieInitializer* choices, MoxieInitializer* initializer) {
  return guard([&] {
    const std::vector<std::string> texts = strings_of(patterns, count, "patterns");
    std::vector<std::pair<std::string, InitializerPtr>> pairs;
    for (InitializerPtr& choice : values_of(choices, count, "choices")) {
      pairs.emplace_back(texts[pairs.size()], std::move(choice));
    }
    return_initializer(initializer, make_mixed_initializer(std::move(pairs)));
  });
}

int MoxieInitializerCreateLoad(int64_t count, const char* const* names, const NDArrayHandle* arrays,
                               MoxieInitializer otherwise, MoxieInitializer* initializer) {
  return guard([&] {
    return_initializer(initializer,
                       make_loading_initializer(parameters_of(count, names, arrays),
                                                otherwise ? value_of(otherwise) : nullptr));
  });
}

int MoxieInitializerCreateCustom(MoxieInitializerCallback fill, void* user_data,
                                 MoxieRelease release, MoxieInitializer* initializer) {
  return guard([&] {
    const UserData data = own_user_data(user_data, release);
    required(fill, "fill");
    const auto call = [fill, data](const std::string& name, const Array& array) {
      ScopedHandles lent(new_array_handles({&array, 1}));
      require_success(fill(data.get(), name.c_str(), *lent.data()), "an initializer");
    };
    return_initializer(initializer, make_custom_initializer(call));
  });
}
