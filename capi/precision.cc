// MXNet's rewrites of a symbol for 8 and for 16 bits.
#include <fmt/ranges.h>

#include "base/text.h"
#include "graph/mxnet_quantization.h"
#include "graph/reduced_precision.h"
#include "mxnet/c_api.h"
#include "objects.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

std::set<std::string> set_of(const char* const* strings, int64_t count, std::string_view name) {
  const std::vector<std::string> list = strings_of(strings, count, name);
  return {list.begin(), list.end()};
}

std::string_view one_of(const char* given, std::string_view name,
                        std::vector<std::string_view> choices) {
  const std::string_view text = text_of(given, name);
  if (std::ranges::count(choices, text) == 0)
    refuse("expected {} for '{}', found {}", fmt::join(choices, " or "), name, quoted(text));
  return text;
}

}  // namespace

int MXQuantizeSymbol(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle, const int* /*dev_type*/,
                     uint32_t num_excluded_sym_names, const char** excluded_sym_names,
                     uint32_t num_excluded_op_names, const char** excluded_op_names,
                     uint32_t num_offline, const char** offline_params, const char* quantized_dtype,
                     bool /*calib_quantize*/, const char* quantize_mode,
                     const char* quantize_granularity, uint32_t* out_num_calib_names,
                     const char*** out_calib_names) {
  return guard([&] {
    // Only MKLDNN's fused layers have a scale for each channel.
    one_of(quantize_granularity, "quantize_granularity", {"tensor-wise", "channel-wise"});
    QuantizedSymbol result = use_quantized_operators(
        snapshot_of(sym_handle),
        {set_of(excluded_sym_names, num_excluded_sym_names, "excluded_sym_names"),
         set_of(excluded_op_names, num_excluded_op_names, "excluded_op_names"),
         set_of(offline_params, num_offline, "offline_params"),
         std::string(one_of(quantized_dtype, "quantized_dtype", {"int8", "uint8", "auto"})),
         one_of(quantize_mode, "quantize_mode", {"smart", "full"}) == "full"});
    required(out_num_calib_names, "out_num_calib_names") = result.calibrated.size();
    required(out_calib_names, "out_calib_names") =
        keep_strings<struct Calibrated>(std::move(result.calibrated));
    return_symbol(ret_sym_handle, result.symbol);
  });
}

int MXSetCalibTableToQuantizedSymbol(SymbolHandle qsym_handle, uint32_t num_layers,
                                     const char** layer_names, const float* low_quantiles,
                                     const float* high_quantiles, SymbolHandle* ret_sym_handle) {
  return guard([&] {
    const std::vector<std::string> names = strings_of(layer_names, num_layers, "layer_names");
    const auto lows = list_of(low_quantiles, num_layers, "low_quantiles");
    const auto highs = list_of(high_quantiles, num_layers, "high_quantiles");
    std::map<std::string, std::pair<float, float>> ranges;
    for (size_t i = 0; i < names.size(); ++i) ranges[names[i]] = {lows[i], highs[i]};
    const Symbol symbol = snapshot_of(qsym_handle);
    set_calibration(symbol, ranges);
    return_symbol(ret_sym_handle, symbol);
  });
}

int MXReducePrecisionSymbol(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle,
                            uint32_t num_args, const int* arg_type_data, uint32_t num_ind_ptr,
                            const int* ind_ptr, const int* target_dtype, int cast_optional_params,
                            uint32_t num_target_dtype_op_names, uint32_t num_fp32_op_names,
                            uint32_t /*num_widest_dtype_op_names*/,
                            uint32_t num_conditional_fp32_op_names, uint32_t num_excluded_symbols,
                            uint32_t num_model_params, const char** target_dtype_op_names,
                            const char** fp32_op_names, const char** /*widest_dtype_op_names*/,
                            const char** conditional_fp32_op_names, const char** excluded_symbols,
                            const char** conditional_param_names,
                            const char** conditional_param_vals, const char** model_param_names,
                            const char** arg_names) {
  return guard([&] {
    const Symbol symbol = snapshot_of(sym_handle);
    PrecisionRequest request{
        dtype_from_code(required(target_dtype, "target_dtype")),
        set_of(target_dtype_op_names, num_target_dtype_op_names, "target_dtype_op_names"),
        set_of(fp32_op_names, num_fp32_op_names, "fp32_op_names")};
    request.excluded_nodes = set_of(excluded_symbols, num_excluded_symbols, "excluded_symbols");
    if (cast_optional_params)
      request.narrowed_parameters =
          set_of(model_param_names, num_model_params, "model_param_names");
    const std::vector<std::string> inputs = strings_of(arg_names, num_args, "arg_names");
    for (size_t i = 0; i < inputs.size(); ++i)
      request.inputs[inputs[i]] =
          dtype_from_code(list_of(arg_type_data, num_args, "arg_type_data")[i]);

    const std::vector<std::string> ops = strings_of(
        conditional_fp32_op_names, num_conditional_fp32_op_names, "conditional_fp32_op_names");
    const std::vector<std::string> keys =
        strings_of(conditional_param_names, std::ssize(ops), "conditional_param_names");
    const auto starts = list_of(ind_ptr, num_ind_ptr, "ind_ptr");
    if (!ops.empty() &&
        (starts.size() != ops.size() + 1 || starts[0] < 0 || !std::ranges::is_sorted(starts))) {
      refuse("expected {} ascending offsets in 'ind_ptr'", ops.size() + 1);
    }
    const std::vector<std::string> values = strings_of(
        conditional_param_vals, ops.empty() ? 0 : starts.back(), "conditional_param_vals");
    for (size_t i = 0; i < ops.size(); ++i)
      request.conditions.push_back(
          {ops[i], keys[i], {values.begin() + starts[i], values.begin() + starts[i + 1]}});
    return_symbol(ret_sym_handle, reduce_precision(symbol, request));
  });
}
