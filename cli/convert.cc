// moxie convert

#include "commands.h"
#include "model.h"
#include "text.h"

namespace moxie::cli {
namespace {

void copy_arrays(const std::string& source, const std::string& target) {
  const std::vector<NamedArray> arrays = load_arrays(source);
  ArrayList list(arrays);
  const bool has_names = !arrays.empty() && !arrays.front().name.empty();
  check(MXNDArraySave(target.c_str(), arrays.size(), list.arrays.data(),
                      has_names ? list.names.data() : nullptr));
}

void write_onnx(const Model& model, const ModelFlags& flags, const std::string& path) {
  const Shapes shapes = model.given_shapes(flags, true);
  const ShapeList inputs(shapes);
  const ArrayList weights(model.weights());
  check(MoxieOnnxExport(path.c_str(), model.symbol(), weights.size(), weights.names.data(),
                        weights.arrays.data(), inputs.size(), inputs.names.data(),
                        inputs.ranks.data(), inputs.extents.data(), nullptr));
}

}  // namespace

void convert(const ConvertFlags& given) {
  ModelFlags flags = given.model;
  const std::string target = flags.names.back();
  flags.names.pop_back();
  const std::string& name = flags.names.front();
  prepare_folder(target);
  const bool wants_arrays = has_extension(target, {".params", ".safetensors"});
  const ModelFiles files = find_model(flags, wants_arrays ? Companion::kNone : Companion::kEither);
  if (files.params.empty()) fail("found no weights for '{}'; name its .params file too", name);
  if (wants_arrays && !is_onnx(files.params)) {
    copy_arrays(files.params, target);
    return fmt::println("Wrote {}", printable(target));
  }
  if (wants_arrays)
    fail("an ONNX model becomes two files; give their prefix instead of '{}'", target);

  const Model model = Model::load(files, name);
  if (is_onnx(target)) {
    write_onnx(model, flags, target);
    return fmt::println("Wrote {}", printable(target));
  }
  if (!flags.shapes.empty())
    fail("--shape is for writing an .onnx file, and '{}' is not one", target);
  model.save_as_new(target, files);
}

}  // namespace moxie::cli
