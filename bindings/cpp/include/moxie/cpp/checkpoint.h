// Whole models, to and from files.
#pragma once

#include <moxie/cpp/training.h>

namespace moxie::inline v1 {

struct Checkpoint {
  Symbol symbol;
  /// Their names may start with "arg:" or "aux:".
  NamedArrays parameters;

  static Checkpoint load_onnx(const std::string& path) {
    SymbolHandle symbol = nullptr;
    const auto import = [&](const char* file, auto... results) {
      return MoxieOnnxImport(file, &symbol, results...);
    };
    NamedArrays parameters = detail::ask_named<Array, NamedArrays>(import, path.c_str());
    return {Symbol(symbol), std::move(parameters)};
  }

  /// `inputs` are those whose shapes the symbol does not declare. An extent of -1 stays open.
  void save_onnx(const std::string& path, const Shapes& inputs = {}) const {
    const auto list = detail::named_handles(parameters);
    const detail::ShapeColumns shapes(inputs);
    detail::check(MoxieOnnxExport(path.c_str(), symbol.handle(), list.size, list.keys.data(),
                                  list.values.data(), shapes.size, shapes.keys.data(),
                                  shapes.ranks.data(), shapes.values.data(), nullptr));
  }

  /// Writes PREFIX-symbol.json and PREFIX-EPOCH.params.
  void save(const std::string& prefix, int64_t epoch) const {
    const auto list = detail::named_handles(parameters);
    detail::check(MoxieCheckpointSave(prefix.c_str(), epoch, symbol.handle(), list.size,
                                      list.keys.data(), list.values.data()));
  }
};

}  // namespace moxie::inline v1
