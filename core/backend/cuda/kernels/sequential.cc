// The kernels in which each step depends on the ones before.
#include "backend/ctc.h"
#include "backend/cuda/kernels/map.h"
#include "backend/detection.h"
#include "backend/indexing.h"
#include "backend/linear_recurrence.h"

namespace moxie::cuda {
namespace {

void plan_scan(const prim::Scan&, KernelPlan& plan, Gpu& gpu) {
  const Layout& data = plan.inputs[0] = Layout::row_major(plan.inputs[0]);
  const int64_t length = data.shape[1];
  const int64_t lines = data.shape.count() / length;
  const Teams teams(gpu, lines, length, data.shape[2] == 1);
  const int64_t parts = teams.useful_parts;
  Launches& launches = Launches::start(plan, gpu, "scan");
  const Address sums = parts > 1 ? launches.reserve_scratch(lines * parts * int64_t{sizeof(double)})
                                 : Address::output();
  for (const bool only_sums : {true, false}) {
    if (only_sums && parts == 1) continue;
    Call call("scan.cuh");
    call.index_type(data.shape.count()).type("From", data.dtype).type("To", plan.outputs[0].dtype);
    // Integers wrap around.
    call.type("Total", is_floating(data.dtype) ? "double" : "Bits");
    call.pass(Address::input(0), Address::output(), sums, only_sums, lines, length,
              round_up(ceil_div(length, parts), teams.lanes), Divisor{data.shape[2]});
    teams.pass_to(call);
    launches.add(call, teams.grid(parts));
  }
}

void plan_recurrence(const prim::LinearRecurrence&, KernelPlan& plan, Gpu& gpu) {
  for (Layout& input : plan.inputs) input = Layout::row_major(input);
  const Shape& shape = plan.outputs[0].shape;
  Call call("recurrence.cuh");
  call.pass(Address::input(0), Address::input(1), Address::output(), shape[0], shape[1]);
  Launches::start(plan, gpu, "recurrence").add(call, grid_of(shape[0]));
}

// Row-major, and float32, float64 or int64.
void use_compute_types(KernelPlan& plan) {
  for (auto* operands : {&plan.inputs, &plan.outputs}) {
    for (Layout& layout : *operands) {
      layout = Layout::row_major({layout.shape, compute_type(layout.dtype)});
    }
  }
}

Grid block_for_each(int64_t items, int64_t threads) {
  Grid grid = grid_of(checked_multiply(items, kThreads));
  grid.threads = grid_of(threads).threads;
  return grid;
}

void plan_ctc(const prim::Ctc& ctc, KernelPlan& plan, Gpu& gpu) {
  use_compute_types(plan);
  const Shape& shape = plan.inputs[0].shape;
  const int64_t labels = plan.inputs[1].shape[1];
  const bool has_label_counts = plan.inputs.size() > 3;
  const bool wants_posteriors = plan.outputs.size() > 1;
  const TensorType tables{{shape[1], wants_posteriors ? 2 + shape[0] : 2, 2 * labels + 1},
                          DType::kFloat64};
  Launches& launches = Launches::start(plan, gpu, "ctc");
  if (wants_posteriors) add_fill(launches, 0, plan.outputs[1], Address::output(1));
  Call call("ctc.cuh");
  call.type("T", plan.inputs[0].dtype);
  for (int i = 0; i < 4; ++i) call.pass(Address::input(i < std::ssize(plan.inputs) ? i : 0));
  for (int i = 0; i < 3; ++i) call.pass(Address::output(wants_posteriors ? i : 0));
  call.pass(launches.reserve_scratch(tables.bytes()), shape[0], shape[1], shape[2], labels,
            ctc.blank, ctc.pads_with_blank, has_label_counts, wants_posteriors);
  for (const auto& [what, most] :
       {std::pair("label length", labels), {"label", shape[2] - 1}, {"data length", shape[0]}}) {
    call.complaint(gpu, ErrorKind::kGeneral,
                   fmt::format("CTCLoss: expected a {} from 0 to {}", what, most));
  }
  launches.add(call, block_for_each(shape[1], std::max(shape[0], 2 * labels + 1)));
}

void plan_suppress(const prim::Suppress& suppress, KernelPlan& plan, Gpu& gpu) {
  use_compute_types(plan);
  const Shape& shape = plan.inputs[0].shape;
  Call call("suppress.cuh");
  call.type("T", plan.inputs[0].dtype);
  call.pass(Address::input(0), Address::input(1), Address::input(2), Address::output(), shape[1],
            suppress.limit, suppress.at_threshold, suppress.threshold, suppress.margin);
  Launches::start(plan, gpu, "suppress").add(call, block_for_each(shape[0], shape[1]));
}

const Implement<prim::Ctc> ctc(plan_ctc);
const Implement<prim::Suppress> suppress(plan_suppress);
const Implement<prim::Scan> scan(plan_scan);
const Implement<prim::LinearRecurrence> recurrence(plan_recurrence);

}  // namespace
}  // namespace moxie::cuda
