#include "moxie_parameter.h"

#include <fmt/ranges.h>

#include "base/text.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

void with_parameter(MoxieParameter handle, FunctionRef<void(nn::Parameter&)> use) {
  const nn::NamedParameter named = object_of<ParameterObject>(handle)->value;
  if (named.name.empty()) {
    use(*named.parameter);
  } else {
    named.in_context(use);
  }
}

std::string option_text(const nn::ParameterOptions& options, std::string_view key) {
  if (key == "shape") {
    return options.shape.has_rank() ? fmt::format("({})", fmt::join(options.shape, ", ")) : "None";
  }
  if (key == "dtype") {
    return std::string(options.dtype == DType::kUnknown ? "None" : format_as(options.dtype));
  }
  if (key == "init") return options.init;
  if (key == "grad_req") return options.grad_req;
  if (key == "lr_mult") return fmt::to_string(options.lr_mult);
  if (key == "wd_mult") return fmt::to_string(options.wd_mult);
  fail(ErrorKind::kValue, "expected shape, dtype, init, grad_req, lr_mult or wd_mult, found {}",
       quoted(key));
}

}  // namespace

int MoxieParameterCreate(int64_t option_count, const char* const* keys, const char* const* values,
                         MoxieParameter* parameter) {
  return guard([&] {
    const auto made = std::make_shared<nn::Parameter>(
        parse_attributes<nn::ParameterOptions>(attributes_of(option_count, keys, values)));
    return_handle(parameter,
                  std::make_shared<ParameterObject>(nn::NamedParameter{.parameter = made}));
  });
}

int MoxieParameterFree(MoxieParameter parameter) {
  return guard([&] { free_handle<ParameterObject>(parameter); });
}

int MoxieParameterSetOptions(MoxieParameter parameter, int64_t option_count,
                             const char* const* keys, const char* const* values) {
  return guard([&] {
    const AttributeMap changes = attributes_of(option_count, keys, values);
    with_parameter(parameter, [&](nn::Parameter& own) { own.configure(changes); });
  });
}

int MoxieParameterGetOption(MoxieParameter parameter, const char* key, const char** value) {
  return guard([&] {
    const auto options = object_of<ParameterObject>(parameter)->value.parameter->options();
    required(value, "value") = keep_text<struct Option>(option_text(options, text_of(key, "key")));
  });
}

int MoxieParameterGetValue(MoxieParameter parameter, NDArrayHandle* value) {
  return guard([&] {
    with_parameter(parameter, [&](nn::Parameter& own) { return_tracked(value, own.value()); });
  });
}

int MoxieParameterGetGradient(MoxieParameter parameter, NDArrayHandle* gradient) {
  return guard([&] {
    with_parameter(parameter, [&](nn::Parameter& own) { return_array(gradient, own.gradient()); });
  });
}

int MoxieParameterSetValue(MoxieParameter parameter, NDArrayHandle value) {
  return guard([&] {
    with_parameter(parameter, [&](nn::Parameter& own) { own.set_value(array_of(value)); });
  });
}
