#include "train/replica.h"

namespace moxie {
namespace {

// Enough for training, validation and their last batches. One that was dropped is quickly made
// again, since executors share their compiled Programs.
constexpr size_t kMostExecutors = 8;

}  // namespace

bool Replica::select(const Kind& kind) {
  const auto found =
      std::ranges::find_if(executors_, [&](const auto& entry) { return entry.first == kind; });
  if (found == executors_.end()) return false;
  executors_.splice(executors_.begin(), executors_, found);
  return true;
}

void Replica::add(Kind kind, const Symbol& symbol, Bindings bindings) {
  auto made = executors_.empty() ? std::make_unique<Executor>(symbol, device_, std::move(bindings))
                                 : std::make_unique<Executor>(executor(), std::move(bindings));
  executors_.emplace_front(std::move(kind), std::move(made));
  if (executors_.size() > kMostExecutors) executors_.pop_back();
}

Bindings Replica::localize(Bindings bindings) {
  if (!is_mirror_) return bindings;
  for (const auto list :
       {&Bindings::arguments, &Bindings::auxiliary_states, &Bindings::gradients}) {
    std::vector<Array>& arrays = bindings.*list;
    std::vector<Array>& copies = copies_.*list;
    copies.resize(std::max(copies.size(), arrays.size()));
    for (size_t i = 0; i < arrays.size(); ++i) {
      if (arrays[i].is_none()) continue;
      if (copies[i].type() != arrays[i].type()) copies[i] = Array(arrays[i].type(), device_);
      arrays[i] = copies[i];
    }
  }
  if (!bindings.loss_scale.is_none()) {
    if (copies_.loss_scale.is_none()) copies_.loss_scale = Array(TensorType{}, device_);
    bindings.loss_scale = copies_.loss_scale;
  }
  // Only the parameters' own gradients last from one batch to the next.
  std::ranges::replace(bindings.requests, GradientRequest::kAdd, GradientRequest::kWrite);
  return bindings;
}

void Replica::refresh(const ParameterSet& parameters) const {
  if (!is_mirror_) return;
  const std::optional<LossScale>& scale = parameters.store()->loss_scale;
  if (scale && !copies_.loss_scale.is_none()) copies_.loss_scale.copy_from(scale->factor());
  for (const Parameter& parameter : parameters.all()) {
    (parameter.is_auxiliary ? copies_.auxiliary_states : copies_.arguments)[parameter.position]
        .copy_from(parameter.weight->value);
  }
}

}  // namespace moxie
