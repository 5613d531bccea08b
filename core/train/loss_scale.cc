#include "train/loss_scale.h"

#include "ops/eager.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"

namespace moxie {
namespace {

// Loss heads sum over the batch, so their gradients need less than the 65536 that suits a mean.
constexpr double kFirstFactor = 1024;
constexpr double kGreatestFactor = 1 << 24;
constexpr int kUpdatesBeforeDoubling = 1000;

struct Verdict {
  Value proceeds;
  Value factor;
  Value streak;
};

Verdict judge(std::span<const Value> gradients, const Value& factor, const Value& streak) {
  // 0 times an infinity or a NaN is NaN, and a sum of zeros cannot overflow.
  Value zero = full({}, 0);
  for (const Value& gradient : gradients) {
    const auto terms = [&] { return Values{cast(gradient * 0, DType::kFloat32)}; };
    zero = zero + reshape(fused_sums(Dims::range(gradient.rank()), terms)[0], Shape{});
  }
  const Values results = fuse([&] {
    const Value proceeds = equal(zero, 0);
    const Value count = (streak + 1) * proceeds;
    const Value doubles = greater_equal(count, kUpdatesBeforeDoubling);
    const Value next = factor * select(proceeds, select(doubles, 2, 1), 0.5);
    return Values{proceeds, clip(next, 1 / kGreatestFactor, kGreatestFactor),
                  select(doubles, 0, count)};
  });
  return {results[0], results[1], results[2]};
}

float number_in(const Array& scalar) {
  float number = 0;
  scalar.copy_to_host(&number, 1);
  return number;
}

}  // namespace

LossScale::LossScale(const Device& device)
    : factor_(TensorType{}, device), streak_(TensorType{}, device) {
  restore({});
}

std::shared_ptr<const Update> LossScale::guard(const Update& update) const {
  Update guarded = update;
  const size_t own = update.state.size();
  guarded.state.insert(guarded.state.end(), {factor_, streak_});
  guarded.loss_scale = own;
  guarded.rule = [rule = update.rule, own](Values& weights, const Values& gradients,
                                           Values& state) {
    const Verdict verdict = judge(gradients, state[own], state[own + 1]);
    const auto keep_if_skipped = [&](Values& after, const Values& before) {
      for (size_t i = 0; i < after.size(); ++i) {
        if (after[i].body() == before[i].body()) continue;
        after[i] = select(cast(verdict.proceeds, after[i].dtype()), after[i], before[i]);
      }
    };
    const Values old_weights = weights;
    const Values old_state = state;
    rule(weights, gradients, state);
    keep_if_skipped(weights, old_weights);
    keep_if_skipped(state, old_state);
    state[own] = verdict.factor;
    state[own + 1] = verdict.streak;
  };
  return std::make_shared<const Update>(std::move(guarded));
}

Array LossScale::admit(std::span<const TrainedWeight> weights) const {
  std::vector<Array> operands = {factor_, streak_};
  for (const TrainedWeight& weight : weights) operands.push_back(weight.gradient);
  const std::vector<Array> results =
      evaluate_eagerly(factor_.device(), operands, [](const Values& in) {
        const Verdict verdict = judge(std::span(in).subspan(2), in[0], in[1]);
        return Values{verdict.proceeds, verdict.factor, verdict.streak};
      });
  factor_.copy_from(results[1]);
  streak_.copy_from(results[2]);
  return results[0];
}

LossScaleState LossScale::state() const {
  return {number_in(factor_), static_cast<int64_t>(number_in(streak_))};
}

void LossScale::restore(const std::optional<LossScaleState>& state) const {
  const LossScaleState given = state.value_or(LossScaleState{kFirstFactor});
  const auto factor = static_cast<float>(given.factor);
  const auto streak = static_cast<float>(given.streak);
  factor_.copy_from_host(&factor, 1);
  streak_.copy_from_host(&streak, 1);
}

void LossScale::check(const LossScaleState& state) {
  MOXIE_REQUIRE(state.factor >= 1 / kGreatestFactor && state.factor <= kGreatestFactor,
                ErrorKind::kValue, "expected a loss scale from 2^-24 to 2^24, found {}",
                state.factor);
}

}  // namespace moxie
