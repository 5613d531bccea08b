#include "ops/sparse/lazy_update.h"

#include "array/rows.h"
#include "ops/sparse/form.h"

namespace moxie {
namespace {

using enum StorageType;

// For an operator whose inputs are a weight, its gradient and its states.
struct LazyUpdate : SparseForm {
  StorageTypes storage(const Operation& operation, const StorageTypes& inputs) const override {
    const auto lazy = operation.attributes().find("lazy_update");
    const bool applies = inputs[1] == kRowSparse && std::ranges::count(inputs, kCsr) == 0 &&
                         (lazy == operation.attributes().end() || parse_boolean(lazy->second));
    return applies ? StorageTypes{inputs[0]} : StorageTypes{};
  }

  std::vector<Array> compute(const SparseCall& call) const override {
    const Array& weight = call.inputs[0];
    const bool is_in_place = !call.destinations.empty() && call.destinations[0].is_same(weight);
    std::vector<Array> changed{is_in_place ? weight : weight.clone(weight.device())};
    changed.insert(changed.end(), call.inputs.begin() + 2, call.inputs.end());
    update_lazily(changed, call.inputs[1],
                  [&](const Array& gradient, const std::vector<Array>& rows) {
                    std::vector<Array> operands = rows;
                    operands.insert(operands.begin() + 1, gradient);
                    operands[1] = dense_result(call.operation, operands);
                    operands.erase(operands.begin());
                    return operands;
                  });
    return {changed[0]};
  }
};

const RegisterSparse lazy_updates(LazyUpdate(),
                                  {"sgd_update", "sgd_mom_update", "mp_sgd_update",
                                   "mp_sgd_mom_update", "adam_update", "ftrl_update",
                                   "_sparse_adagrad_update", "_contrib_group_adagrad_update"});

}  // namespace

void update_lazily(std::span<const Array> changed, const Array& gradient, RowRule rule) {
  const auto [pattern, values] = parts_of(gradient);
  if (pattern->size() == 0) return;
  std::vector<Array> tables;
  std::vector<Array> rows;
  for (const Array& array : changed) {
    rows.push_back(pick_rows(tables.emplace_back(with_every_row(array)), pattern->indices));
  }
  rows = rule(values, rows);
  for (const Array& result : rows) result.wait_to_read();  // so that a failure changes nothing
  for (size_t i = 0; i < tables.size(); ++i) put_rows(tables[i], pattern->indices, rows[i]);
}

}  // namespace moxie
