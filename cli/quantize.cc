// moxie quantize

#include <fmt/ranges.h>

#include "commands.h"
#include "preparation.h"
#include "text.h"

namespace moxie::cli {

void quantize(const QuantizeFlags& flags) {
  constexpr int64_t kBatchSize = 16;
  const std::string& name = flags.model.names.front();
  const ModelFiles files = find_model(flags.model, Companion::kEither);
  if (files.params.empty()) fail("found no weights for '{}'; name its .params file too", name);
  prepare_folder(flags.output);
  Model model = Model::load(files, name);

  const auto data = open_dataset(flags.data, {.kind = kind_of(model), .recipe = recipe_of(model)});
  const Shape row_shape = model.row_shape(flags.model, data->row_shape, data->path);
  standardize_as_asked(model, flags.data.images, row_shape);
  const Batches batches = data->open(
      {.row_shape = row_shape, .batch_size = std::min(kBatchSize, flags.rows), .shuffles = true});
  const Shape batch_shape = with_batch_axis(batches.batch_size, row_shape);
  model.summarize_batch(batch_shape, data->path);
  const Module module = model.bind({{model.only_input(), batch_shape}}, flags.model);

  const int64_t count = (flags.rows + batches.batch_size - 1) / batches.batch_size;
  Options options{{"batches", std::to_string(count)},
                  {"exclude", fmt::format("({})", fmt::join(flags.excluded, ", "))}};
  const Model quantized = Model::receive([&](auto... results) {
    return MoxieModuleQuantize(module, batches.iterator, options.size(), options.keys(),
                               options.values(), results...);
  });
  report_skipped(batches.iterator);
  fmt::println("Calibrated on {} rows",
               with_commas(std::min(batches.rows, count * batches.batch_size)));
  quantized.save_as_new(flags.output, files);
}

}  // namespace moxie::cli
