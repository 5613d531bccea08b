// Custom operators, from MXNet's lists of callbacks.
#include "ops/custom.h"

#include <numeric>

#include "callbacks.h"
#include "objects.h"
#include "shapes.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

constexpr const char* kOwner = "a custom operator";

class HostKernel final : public CustomKernel {
 public:
  HostKernel(const MXCallbackList& list, size_t argument_count)
      : callbacks_(list, kCustomOpBackward + 1, kCustomOpDelete, kOwner),
        argument_count_(argument_count) {}

  void forward(Arrays inputs, Arrays outputs, bool is_training) override {
    call(kCustomOpForward, "forward",
         {{kArgument, inputs.first(argument_count_)},
          {kOutput, outputs},
          {kState, inputs.subspan(argument_count_)}},
         std::vector(outputs.size(), true), is_training);
  }

  void backward(Arrays output_gradients, Arrays inputs, Arrays outputs, Arrays gradients,
                const std::vector<bool>& needed, bool is_training) override {
    call(kCustomOpBackward, "backward",
         {{kOutputGradient, output_gradients},
          {kArgument, inputs.first(argument_count_)},
          {kOutput, outputs},
          {kGradient, gradients},
          {kState, inputs.subspan(argument_count_)}},
         needed, is_training);
  }

 private:
  enum Tag : uint8_t { kArgument, kOutput, kGradient, kOutputGradient, kState };

  void call(int index, const char* what, std::initializer_list<std::pair<Tag, Arrays>> operands,
            const std::vector<bool>& wanted, bool is_training) const {
    std::vector<Array> arrays;
    std::vector<int> tags;
    for (const auto& [tag, list] : operands) {
      arrays.insert(arrays.end(), list.begin(), list.end());
      tags.resize(arrays.size(), tag);
    }
    const std::vector<int> requests(wanted.begin(), wanted.end());
    const autograd::ModeScope mode({.is_training = is_training});
    callbacks_.call<CustomOpFBFunc>(index, what, static_cast<int>(arrays.size()),
                                    new_array_handles(arrays).data(), tags.data(), requests.data(),
                                    int{is_training});
  }

  Callbacks callbacks_;
  size_t argument_count_;
};

// Shapes as a callback takes them.
template <class Extent>
struct ShapeList {
  explicit ShapeList(const std::vector<Shape>& shapes) {
    for (const Shape& shape : shapes) {
      ranks.push_back(rank_for_caller<int>(shape));
      storage.push_back(extents_for_caller<Extent>(shape));
    }
    for (auto& each : storage) extents.push_back(each.data());
  }

  std::vector<int> ranks;
  std::vector<std::array<Extent, kMaxRank>> storage;
  std::vector<Extent*> extents;
};

class HostOperator final : public CustomOperator {
 public:
  explicit HostOperator(const MXCallbackList& list)
      : callbacks_(list, kCustomOpPropCreateOperator + 1, kCustomOpPropDelete, kOwner) {
    for (std::string& name : names(kCustomOpPropListArguments, "list_arguments")) {
      signature_.inputs.push_back({std::move(name)});
    }
    argument_count_ = signature_.inputs.size();
    for (std::string& name : names(kCustomOpPropListAuxiliaryStates, "list_auxiliary_states")) {
      signature_.inputs.push_back({std::move(name), InputRole::kState});
    }
    signature_.outputs = names(kCustomOpPropListOutputs, "list_outputs");
  }

  Signature signature() const override { return signature_; }

  void infer_shapes(ShapeFacts& facts) const override {
    exchange(facts, [&](std::vector<Shape>& shapes) {
      ShapeList<int> list(shapes);
      callbacks_.call<CustomOpInferShapeFunc>(kCustomOpPropInferShape, "infer_shape",
                                              static_cast<int>(shapes.size()), list.ranks.data(),
                                              list.extents.data());
      for (size_t i = 0; i < shapes.size(); ++i) {
        const int offsets[] = {0, list.ranks[i]};
        if (list.ranks[i] >= 0) shapes[i] = shapes_of(1, offsets, list.extents[i])[0];
      }
    });
  }

  void infer_types(TypeFacts& facts) const override {
    if (!callbacks_.has(kCustomOpPropInferType)) return facts.unify();
    exchange(facts, [&](std::vector<DType>& dtypes) {
      std::vector<int> codes;
      for (const DType dtype : dtypes) codes.push_back(static_cast<int>(dtype));
      callbacks_.call<CustomOpInferTypeFunc>(kCustomOpPropInferType, "infer_type",
                                             static_cast<int>(codes.size()), codes.data());
      dtypes = dtypes_of(codes.size(), codes.data());
    });
  }

  std::vector<bool> needed_head_gradients() const override {
    const size_t heads = signature_.outputs.size();
    std::vector<int> numbers(2 * heads + argument_count_);
    std::iota(numbers.begin(), numbers.end(), 0);
    int count = 0;
    int* chosen = nullptr;
    callbacks_.call<CustomOpBwdDepFunc>(
        kCustomOpPropDeclareBackwardDependency, "declare_backward_dependency", numbers.data(),
        numbers.data() + heads, numbers.data() + heads + argument_count_, &count, &chosen);
    std::vector<bool> needed(heads);
    for (const int number : list_of(chosen, count, "rdeps")) {
      if (number >= 0 && std::cmp_less(number, heads)) needed[number] = true;
    }
    return needed;
  }

  std::unique_ptr<CustomKernel> create(const Device& device,
                                       std::span<const Array> inputs) const override {
    std::vector<Shape> shapes;
    std::vector<int> dtypes;
    for (const Array& input : inputs) {
      shapes.push_back(input.shape());
      dtypes.push_back(static_cast<int>(input.dtype()));
    }
    ShapeList<unsigned> list(shapes);
    MXCallbackList kernel{};
    callbacks_.call<CustomOpCreateFunc>(kCustomOpPropCreateOperator, "create_operator",
                                        format_as(device).c_str(), static_cast<int>(inputs.size()),
                                        list.extents.data(), list.ranks.data(), dtypes.data(),
                                        &kernel);
    return std::make_unique<HostKernel>(kernel, argument_count_);
  }

 private:
  std::vector<std::string> names(int index, const char* what) const {
    char** list = nullptr;
    callbacks_.call<CustomOpListFunc>(index, what, &list);
    std::vector<std::string> found;
    for (; list && *list; ++list) found.emplace_back(*list);
    return found;
  }

  // The host's order is arguments, outputs, auxiliary states.
  template <class Fact, class Rule>
  void exchange(Facts<Fact>& facts, const Rule& rule) const {
    const size_t outputs = facts.output_count();
    const auto place_of_input = [&](size_t i) { return i < argument_count_ ? i : i + outputs; };
    std::vector<Fact> list(facts.input_count() + outputs);
    for (size_t i = 0; i < facts.input_count(); ++i) list[place_of_input(i)] = facts.input(i);
    for (size_t i = 0; i < outputs; ++i) list[argument_count_ + i] = facts.output(i);
    rule(list);
    for (size_t i = 0; i < facts.input_count(); ++i) facts.set_input(i, list[place_of_input(i)]);
    for (size_t i = 0; i < outputs; ++i) facts.set_output(i, list[argument_count_ + i]);
  }

  Callbacks callbacks_;
  Signature signature_;
  size_t argument_count_ = 0;
};

}  // namespace

int MXCustomOpRegister(const char* op_type, CustomOpPropCreator creator) {
  return guard([&] {
    const std::string name(text_of(op_type, "op_type"));
    if (!creator) refuse("expected a function for 'creator', found null");
    register_custom_operator(name, [name, creator](const AttributeMap& attributes) {
      std::vector<const char*> keys;
      std::vector<const char*> values;
      for (const auto& [key, value] : attributes) {
        keys.push_back(key.c_str());
        values.push_back(value.c_str());
      }
      MXCallbackList list{};
      // A Python creator that raises returns whatever happens to be there, and no callbacks.
      const int made = creator(name.c_str(), keys.size(), keys.data(), values.data(), &list);
      MOXIE_REQUIRE(made && list.num_callbacks > 0, "the creator of {} failed", quoted(name));
      return std::make_shared<const HostOperator>(list);
    });
  });
}
