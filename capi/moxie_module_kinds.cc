// Making modules of each kind.
#include "base/text.h"
#include "moxie_callbacks.h"
#include "train/bucketing_module.h"
#include "train/sequential_module.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

constexpr size_t kMostDevices = 1024;

// "cpu(0), cpu(1)".
std::vector<Device> parse_devices(std::string_view text) {
  std::vector<Device> devices;
  for (size_t comma = 0; comma != std::string_view::npos; text.remove_prefix(comma + 1)) {
    MOXIE_REQUIRE(devices.size() < kMostDevices, ErrorKind::kValue,
                  "expected at most {} devices, found more", kMostDevices);
    comma = text.find(',');
    devices.push_back(Device::parse(trim(text.substr(0, comma))));
  }
  return devices;
}

struct CreationOptions {
  std::string device = "cpu(0)";
  std::vector<double> work_load_list;
  std::string grad_req = "write";
  bool inputs_need_grad = false;
  std::string precision = "float32";

  void declare(Schema& schema) {
    schema.attribute("device", device, "Where the module runs: one device, or several.");
    schema.attribute("work_load_list", work_load_list, "Each device's share of a batch.");
    schema.attribute("grad_req", grad_req, "What a backward pass does with the gradients.")
        .choices({"add", "write"});
    schema.attribute("inputs_need_grad", inputs_need_grad, "Compute the gradients of the data.");
    schema.attribute("precision", precision, "The dtype of products and activations.")
        .choices({"bfloat16", "float16", "float32"});
  }
};

// The arguments that the two functions which make a module from a symbol have in common.
struct Creation {
  SymbolHandle symbol;
  int64_t data_count;
  const char* const* data_names;
  int64_t label_count;
  const char* const* label_names;
  int64_t fixed_count;
  const char* const* fixed_names;
  AttributeMap options;

  std::shared_ptr<Module> make(std::shared_ptr<WeightStore> store) const {
    const auto given = parse_attributes<CreationOptions>(options);
    return std::make_shared<SymbolModule>(
        snapshot_of(symbol),
        ModuleOptions{strings_of(data_names, data_count, "data_names"),
                      strings_of(label_names, label_count, "label_names"),
                      strings_of(fixed_names, fixed_count, "fixed_names"),
                      parse_devices(given.device), given.work_load_list,
                      given.grad_req == "add" ? GradientRequest::kAdd : GradientRequest::kWrite,
                      given.inputs_need_grad, dtype_from_name(given.precision)},
        std::move(store));
  }
};

void return_module(MoxieModule* out, std::shared_ptr<Module> module) {
  return_handle(out, std::make_shared<ModuleObject>(std::move(module)));
}

template <class Kind>
std::shared_ptr<Kind> module_of_kind(MoxieModule handle, std::string_view kind) {
  auto module = std::dynamic_pointer_cast<Kind>(value_of(handle));
  if (!module) refuse("expected {}, found another kind of module", kind);
  return module;
}

std::shared_ptr<BucketingModule> bucketing_module_of(MoxieModule handle) {
  return module_of_kind<BucketingModule>(handle, "a bucketing module");
}

BucketingModule::MakeSymbol symbol_maker(MoxieBucketCallback callback, const UserData& data) {
  if (!callback) return nullptr;
  return [callback, data](int64_t key) {
    SymbolHandle symbol = nullptr;
    const int status = callback(data.get(), key, &symbol);
    const std::unique_ptr<void, int (*)(SymbolHandle)> owned(symbol, MXSymbolFree);
    require_success(status, "a bucketing module");
    return snapshot_of(symbol);
  };
}

}  // namespace

int MoxieModuleCreate(SymbolHandle symbol, int64_t data_count, const char* const* data_names,
                      int64_t label_count, const char* const* label_names, int64_t fixed_count,
                      const char* const* fixed_names, int64_t option_count, const char* const* keys,
                      const char* const* values, MoxieModule* module) {
  return guard([&] {
    const Creation creation{
        symbol,      data_count,  data_names,  label_count,
        label_names, fixed_count, fixed_names, attributes_of(option_count, keys, values)};
    return_module(module, creation.make(nullptr));
  });
}

int MoxieModuleCreateShared(MoxieModule other, SymbolHandle symbol, int64_t data_count,
                            const char* const* data_names, int64_t label_count,
                            const char* const* label_names, int64_t fixed_count,
                            const char* const* fixed_names, int64_t option_count,
                            const char* const* keys, const char* const* values,
                            MoxieModule* module) {
  return guard([&] {
    const auto shared = value_of(other);
    const std::vector<ParameterSet*> sets = shared->parameter_sets();
    if (sets.size() > 1) refuse("expected a module to share with, found a sequence of them");
    const Creation creation{
        symbol,      data_count,  data_names,  label_count,
        label_names, fixed_count, fixed_names, attributes_of(option_count, keys, values)};
    return_module(module, creation.make(sets[0]->store()));
  });
}

int MoxieModuleCreateSequential(int64_t count, const MoxieModule* stages, MoxieModule* module) {
  return guard([&] {
    return_module(module, std::make_shared<SequentialModule>(values_of(stages, count, "stages")));
  });
}

int MoxieModuleCreateBucketing(MoxieModule default_bucket, int64_t default_key,
                               MoxieBucketCallback make_symbol, void* user_data,
                               MoxieRelease release, MoxieModule* module) {
  return guard([&] {
    const UserData data = own_user_data(user_data, release);
    auto first = module_of_kind<SymbolModule>(default_bucket, "the module of one symbol");
    return_module(module, std::make_shared<BucketingModule>(std::move(first), default_key,
                                                            symbol_maker(make_symbol, data)));
  });
}

int MoxieModuleAddBucket(MoxieModule module, int64_t key, SymbolHandle symbol) {
  return guard([&] { bucketing_module_of(module)->add_bucket(key, snapshot_of(symbol)); });
}

int MoxieModuleSelectBucket(MoxieModule module, int64_t key) {
  return guard([&] { bucketing_module_of(module)->select_bucket(key); });
}
