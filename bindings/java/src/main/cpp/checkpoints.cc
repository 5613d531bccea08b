// Whole models, to and from files.
#include "conversions.h"

namespace moxie::jni {
namespace {

const Natives natives(
    kNative,
    {method("onnxImport",
            [](const std::string& path) {
              SymbolHandle symbol = nullptr;
              int64_t count = 0;
              const char* const* names = nullptr;
              const auto* arrays =
                  get<const NDArrayHandle*>(MoxieOnnxImport, path.c_str(), &symbol, &count, &names);
              return std::tuple(Strings(names, names + count), NewHandles(arrays, arrays + count),
                                NewHandles{symbol});
            }),
     method("onnxExport",
            [](const std::string& path, Handle symbol, const Texts& names, Handles arrays,
               const Texts& inputs, const Shapes& shapes, const Ints& dtypes) {
              const RankedShapes given(shapes);
              check(MoxieOnnxExport(path.c_str(), symbol, names.size(), names.data(), arrays.data(),
                                    inputs.size(), inputs.data(), given.ranks.data(),
                                    given.extents.data(), dtypes.data()));
            }),
     method("checkpointSave", [](const std::string& prefix, int epoch, Handle symbol,
                                 const Texts& names, Handles arrays) {
       check(MoxieCheckpointSave(prefix.c_str(), epoch, symbol, names.size(), names.data(),
                                 arrays.data()));
     })});

}  // namespace
}  // namespace moxie::jni
