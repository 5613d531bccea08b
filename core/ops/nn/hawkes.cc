// The likelihood of Hawkes processes. Times are float64, because only their differences matter.
#include "backend/linear_recurrence.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/reduce.h"
#include "ops/primitives/scan.h"
#include "ops/tensor/indices.h"

namespace moxie {
namespace {

// Each row (N, T), moved one place to the right.
Value delayed(const Value& x) {
  return embed(slice_axis(x, 1, 0, x.extent(1) - 1), {0, 1}, {1, 1}, x.shape());
}

Value reversed(const Value& x) { return slice_axis(x, 1, x.extent(1) - 1, x.extent(1), -1); }

// y = a * delayed(y) + b
Value recurrence(const Value& a, const Value& b) {
  const auto rule = [](const Backward& backward) {
    const Value of_b =
        reversed(recurrence(delayed(reversed(backward.inputs[0])), reversed(backward.gradient())));
    return Values{of_b * delayed(backward.outputs[0]), of_b};
  };
  return apply(share(prim::LinearRecurrence{}), {a, b}, {b.type()}, rule)[0];
}

// For events (N, T) in the order of mark and then time: the sum of exp(-decay * age) over the
// earlier events of the same mark.
Value excitation(const Value& times, const Value& marks, const Value& decay) {
  if (times.extent(1) < 2) return full(times.type(), 0);
  const Value follows = equal(marks + 1, delayed(marks + 1));
  const Value gap = select(follows, times - delayed(times), 0);
  const Value fading = fuse_one([&] { return follows * exp(-decay * gap); });
  return recurrence(fading, fading);
}

struct HawkesLikelihood : Operation {
  enum Port : size_t { kBase, kAlpha, kBeta, kState, kLags, kMarks, kLength, kEnd };

  void declare(Declaration& op) override {
    op.name("_contrib_hawkesll");
    op.doc(
        "The log-likelihood of N sequences of events under K independent Hawkes processes, and the "
        "state at max_time. The intensity of a process is lda + alpha * beta * state, where the "
        "state grows by 1 with each of its events and decays at the rate beta.");
    op.input("lda", "The background intensities (N, K).");
    op.input("alpha", "The branching ratios (K).");
    op.input("beta", "The rates of decay (K).");
    op.input("state", "The states at time 0 (N, K).");
    op.input("lags", "The time from the event before to each event (N, T).");
    op.input("marks", "The process of each event (N, T).");
    op.input("valid_length", "The number of events in each sequence (N).");
    op.input("max_time", "When the observation of each sequence ends (N).");
    op.outputs({"output", "out_state"});
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    for (const size_t i : {kBase, kLags}) shapes.set_input(i, Shape::of_rank(2));
    const Shape base = shapes.input(kBase);
    for (const size_t i : {kAlpha, kBeta}) shapes.set_input(i, {base[1]});
    shapes.set_input(kState, base);
    shapes.set_input(kLags, {base[0], kUnknownExtent});
    shapes.set_input(kMarks, shapes.input(kLags));
    for (const size_t i : {kLength, kEnd}) shapes.set_input(i, {base[0]});
    shapes.set_output(0, {base[0]});
    shapes.set_output(1, base);
  }

  void infer_types(TypeFacts& types) const override {
    types.unify(kMarks, 2);
    share_type(types, {kLength, kEnd});
    types.set_input(kMarks, DType::kInt32);
  }

  Values compute(Inputs& in) const override {
    require_floating(in[kBase]);
    const auto wide = [&](Port port) { return cast(in[port], DType::kFloat64); };
    const Value base = wide(kBase);
    const Value alpha = wide(kAlpha);
    const Value beta = wide(kBeta);
    const Value state = wide(kState);
    const Value end = along_axis(wide(kEnd), 0, 2);
    const int64_t processes = base.extent(1);
    const auto most = static_cast<double>(in[kLags].extent(1));
    const Value length =
        checked(stop_gradient(wide(kLength)), 0, most,
                fmt::format("{}: expected a valid length from 0 to {}", op().name(), most));
    // Padding is at the end, and stays there when the events are sorted by mark.
    const Value is_event =
        less(iota(in[kLags].extent(1), DType::kFloat64), along_axis(length, 0, 2));
    const Value given = checked_indices(select(is_event, wide(kMarks), 0), processes, op().name());
    const Value keys =
        select(is_event, cast(given, DType::kFloat64), static_cast<double>(processes));
    const Value order = sorting_indices(keys, 1, Order::kAscending);
    const Value marks = stop_gradient(gather(keys, order, 1));
    const Value times = gather(cumulative_sum(select(is_event, wide(kLags), 0), 1), order, 1);

    const Value decay = take(beta, marks, 0);
    const Value memory =
        excitation(times, marks, decay) + gather(state, marks, 1) * exp(-decay * times);
    const Value intensity = gather(base, marks, 1) + take(alpha, marks, 0) * decay * memory;
    const Value final_state =
        scatter_add(state * exp(-beta * end), marks, exp(decay * (times - end)), 1);
    const Value undecayed = scatter_add(state, marks, is_event, 1);
    const Value expected_events = base * end + alpha * (undecayed - final_state);
    const Value likelihood =
        sum(log(select(is_event, intensity, 1)), {1}) - sum(expected_events, {1});
    const DType dtype = in[kBase].dtype();
    return {reshape(cast(likelihood, dtype), in[kEnd].shape()), cast(final_state, dtype)};
  }
};

const Register<HawkesLikelihood> hawkes_likelihood;

}  // namespace
}  // namespace moxie
