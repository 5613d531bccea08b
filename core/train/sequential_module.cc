#include "train/sequential_module.h"

#include <set>

#include "base/text.h"

namespace moxie {
namespace {

template <class Work>
decltype(auto) in_stage(size_t stage, const Work& work) {
  return in_context([&] { return fmt::format("stage {}", stage); }, work);
}

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

SequentialModule::SequentialModule(std::span<const std::shared_ptr<Module>> stages) {
  MOXIE_REQUIRE(!stages.empty(), ErrorKind::kValue, "expected at least one module, found none");
  for (const std::shared_ptr<Module>& stage : stages) {
    const auto* const chain = dynamic_cast<const SequentialModule*>(stage.get());
    std::ranges::copy(chain ? std::span(chain->stages_) : std::span(&stage, 1),
                      std::back_inserter(stages_));
  }
  std::set<const WeightStore*> stores;
  std::set<std::string_view> names;
  for (size_t i = 0; i < stages_.size(); ++i) {
    const ParameterSet& set = *stages_[i]->parameter_sets().front();
    MOXIE_REQUIRE(stores.insert(set.store().get()).second, ErrorKind::kValue,
                  "stage {}: expected a module that shares nothing with an earlier stage", i);
    for (const Parameter& parameter : set.all()) {
      MOXIE_REQUIRE(names.insert(parameter.name()).second, ErrorKind::kValue,
                    "stage {}: expected parameters with names of their own, found {} again", i,
                    quoted(parameter.name()));
    }
    if (i == 0) continue;
    const size_t given = stages_[i - 1]->symbol().outputs().size();
    MOXIE_REQUIRE(stages_[i]->data_names().size() == given, ErrorKind::kValue,
                  "stage {}: expected a data name for each of the {} outputs before it, found {}",
                  i, given, stages_[i]->data_names().size());
  }
  for (const auto& stage : std::span(stages_).subspan(1)) stage->need_input_gradients();
}

Symbol SequentialModule::symbol() const {
  std::vector<Entry> outputs;
  std::map<std::string, Entry> labels;
  for (const auto& stage : stages_) {
    const Graph graph(stage->symbol().clone());
    const std::vector<std::string> data_names = stage->data_names();
    const std::vector<std::string> label_names = stage->label_names();
    const auto connect = [&](Entry& entry) {
      if (!entry.node->is_variable()) return;
      const std::string name = entry.node->name;
      const size_t position = std::ranges::find(data_names, name) - data_names.begin();
      if (position < outputs.size()) {
        entry = outputs[position];
      } else if (contains(label_names, name)) {
        entry = labels.try_emplace(name, entry).first->second;
      }
    };
    for (const NodePtr& node : graph.nodes()) std::ranges::for_each(node->inputs, connect);
    std::vector<Entry> next = graph.symbol().outputs();
    std::ranges::for_each(next, connect);
    outputs = std::move(next);
  }
  return Symbol(std::move(outputs));
}

std::vector<std::string> SequentialModule::label_names() const {
  std::vector<std::string> names;
  for (const auto& stage : stages_) {
    for (const std::string& name : stage->label_names()) {
      if (!contains(names, name)) names.push_back(name);
    }
  }
  return names;
}

std::vector<ParameterSet*> SequentialModule::parameter_sets() {
  std::vector<ParameterSet*> sets;
  for (const auto& stage : stages_) {
    std::ranges::copy(stage->parameter_sets(), std::back_inserter(sets));
  }
  return sets;
}

std::vector<TensorType> SequentialModule::bind(std::span<const InputType> inputs) {
  const std::vector<std::string> all_labels = label_names();
  std::vector<TensorType> outputs;
  for (size_t i = 0; i < stages_.size(); ++i) {
    const std::vector<std::string> data_names = stages_[i]->data_names();
    std::vector<InputType> own;
    for (size_t k = 0; k < outputs.size(); ++k) own.push_back({data_names[k], outputs[k]});
    for (const InputType& input : inputs) {
      if (contains(all_labels, input.name) ? contains(stages_[i]->label_names(), input.name)
                                           : i == 0) {
        own.push_back(input);
      }
    }
    outputs = in_stage(i, [&] { return stages_[i]->bind(own); });
  }
  return outputs;
}

std::vector<Array> SequentialModule::forward(const Feed& feed, bool is_training) {
  std::vector<Array> data(feed.data.begin(), feed.data.end());
  for (size_t i = 0; i < stages_.size(); ++i) {
    data = in_stage(i, [&] {
      return stages_[i]->forward({data, feed.labels, feed.bucket, feed.example_count()},
                                 is_training);
    });
  }
  return data;
}

void SequentialModule::backward(std::span<const Array> output_gradients) {
  std::vector<Array> gradients(output_gradients.begin(), output_gradients.end());
  for (size_t i = stages_.size(); i-- > 0;) {
    in_stage(i, [&] {
      stages_[i]->backward(gradients);
      if (i > 0) gradients = stages_[i]->input_gradients();
    });
  }
}

}  // namespace moxie
