#include "train/loops.h"

#include <cmath>

#include "base/text.h"
#include "train/conversion.h"

namespace moxie {
namespace {

// Hands each batch, and how many came before it, to `use` until that returns false or the pass
// ends. Says whether the pass ended.
bool for_each_batch(Iterator& iterator, int64_t max_batches,
                    FunctionRef<bool(const Batch&, int64_t)> use) {
  iterator.reset();
  for (int64_t index = 0; index != max_batches; ++index) {
    const std::optional<Batch> batch = iterator.next();
    MOXIE_REQUIRE(batch || index > 0, "expected an iterator with at least one batch, found none");
    if (!batch) break;
    if (!use(*batch, index)) return false;
  }
  return true;
}

void reset(Metrics metrics) {
  for (const auto& metric : metrics) metric->reset();
}

void measure(Metrics metrics, const Batch& batch, std::span<const Array> outputs) {
  for (const auto& metric : metrics) metric->update(batch.labels, outputs, batch.pad);
}

void require_numbers(const Module& module, std::span<const Array> outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    read_floats(outputs[i], [&](std::span<const float> values) {
      MOXIE_REQUIRE(std::ranges::none_of(values, [](float x) { return std::isnan(x); }),
                    ErrorKind::kValue,
                    "output {} is NaN: the data holds one, or training has diverged and needs a "
                    "lower learning rate",
                    quoted(module.symbol().output_names()[i]));
    });
  }
}

// An output may have several rows for each example, as that of a sequence model does.
Array without_padding(const Array& output, const Batch& batch) {
  const int64_t examples = batch.data[0].shape()[0];
  const Shape& shape = output.shape();
  MOXIE_REQUIRE(shape.rank() > 0 && (batch.pad == 0 || shape[0] % examples == 0),
                "expected an output with rows for each of {} examples, found shape {}", examples,
                shape);
  return output.slice(0, shape[0] - shape[0] / examples * batch.pad);
}

Array join_rows(const std::vector<Array>& parts) {
  TensorType type = parts[0].type();
  type.shape[0] = 0;
  for (const Array& part : parts) type.shape[0] += part.shape()[0];
  const Array whole(type);
  int64_t row = 0;
  for (const Array& part : parts) {
    whole.slice(row, row + part.shape()[0]).copy_from(part);
    row += part.shape()[0];
  }
  whole.wait_to_read();
  return whole;
}

}  // namespace

void fit(Module& module, Iterator& iterator, Metrics metrics, const FitOptions& options) {
  MOXIE_REQUIRE(0 <= options.begin_epoch && options.begin_epoch <= options.end_epoch,
                ErrorKind::kValue, "expected 0 <= begin_epoch <= end_epoch, found {} and {}",
                options.begin_epoch, options.end_epoch);
  for (int64_t epoch = options.begin_epoch; epoch < options.end_epoch; ++epoch) {
    reset(metrics);
    int64_t done = 0;
    const bool finished = for_each_batch(iterator, -1, [&](const Batch& batch, int64_t index) {
      in_context([&] { return fmt::format("epoch {}, batch {}", epoch, index); },
                 [&] {
                   const std::vector<Array> outputs = module.step(batch.data, batch.labels);
                   require_numbers(module, outputs);
                   measure(metrics, batch, outputs);
                 });
      done = index + 1;
      return !options.after_batch || options.after_batch(epoch, done);
    });
    if (!finished || (options.after_epoch && !options.after_epoch(epoch, done))) return;
  }
}

void score(Module& module, Iterator& iterator, int64_t max_batches, Metrics metrics) {
  reset(metrics);
  for_each_batch(iterator, max_batches, [&](const Batch& batch, int64_t index) {
    in_context([&] { return fmt::format("batch {}", index); },
               [&] { measure(metrics, batch, module.forward(batch.data, batch.labels, false)); });
    return true;
  });
}

std::vector<Array> predict(Module& module, Iterator& iterator, int64_t max_batches) {
  MOXIE_REQUIRE(max_batches != 0, ErrorKind::kValue,
                "expected at least one batch to predict, found max_batches 0");
  std::vector<std::vector<Array>> parts(module.symbol().outputs().size());
  for_each_batch(iterator, max_batches, [&](const Batch& batch, int64_t /*index*/) {
    const std::vector<Array> outputs = module.forward(batch.data, batch.labels, false);
    for (size_t i = 0; i < outputs.size(); ++i) {
      parts[i].push_back(without_padding(outputs[i], batch).clone(Device{}));
    }
    return true;
  });
  std::vector<Array> results;
  results.reserve(parts.size());
  for (std::vector<Array>& output : parts) results.push_back(join_rows(std::exchange(output, {})));
  return results;
}

}  // namespace moxie
