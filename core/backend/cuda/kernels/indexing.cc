// The kernels that follow indices, those that make them by sorting, and the one that checks them.
#include "backend/indexing.h"

#include <numeric>

#include "backend/cuda/kernels/map.h"

namespace moxie::cuda {
namespace {

constexpr int64_t kLongestSortedTile = 2048;  // as in sort_tiles.cuh
// Up to this many updates of a line can each look through all the others.
constexpr int64_t kMostUnsortedUpdates = 64;

Layout first_along_rows(Layout layout) {
  layout.shape[1] = 1;
  layout.strides[1] = 0;
  return layout;
}

// Sorts `data` along axis 1. Writes the int64 positions of the first `kept` of each line, one line
// after another.
void add_sort(Launches& launches, const Layout& data, const Address& source, bool descending,
              int64_t kept, const Address& positions) {
  const int64_t length = data.shape[1];
  const Layout starts = first_along_rows(data);
  const Walk lines(std::span(&starts, 1), Dims::range(data.shape.rank()));
  const int64_t count = data.shape.count();
  const int64_t tile = std::min(power_of_two_from(length), kLongestSortedTile);
  const int64_t tiles = ceil_div(length, tile);
  const int64_t reach = lines.reach() + length * std::abs(data.strides[1]) + 2 * count;
  const DType key = size_of(data.dtype) < 4 ? DType::kFloat32 : data.dtype;
  const int64_t entry_bytes = size_of(key) == 4 && is_narrow(reach) ? 8 : 16;
  const auto reserve = [&] {
    return tiles > 1 ? launches.reserve_scratch(checked_multiply(count, entry_bytes)) : positions;
  };
  Address entries[] = {reserve(), reserve()};
  const auto start = [&](std::string_view file, int64_t run, const Address& next) {
    const bool is_last = run >= length;
    Call call(file);
    call.index_type(reach).type("Key", size_of(key) == 4 ? "unsigned" : "Bits");
    return call.pass(is_last ? positions : next, is_last, length, kept);
  };

  Call first = start("sort_tiles.cuh", tile, entries[0]);
  first.type("From", data.dtype).type("T", key);
  lines.pass_to(first, "Lines");
  const int64_t slots = checked_multiply(lines.count(), tiles * tile);
  const int64_t per_block =
      std::clamp(power_of_two_from(slots), 2 * kWarp, std::max(tile, 2 * kThreads));
  first.pass(source, data.strides[1], descending, Divisor{tiles * tile}, tile, per_block);
  Grid grid = grid_of(ceil_div(slots, per_block) * kThreads);
  grid.threads[0] = std::min(per_block / 2, kThreads);
  launches.add(first, grid);

  for (int64_t run = tile; run < length; run *= 2) {
    Call merge = start("sort_merge.cuh", 2 * run, entries[1]);
    launches.add(merge.pass(entries[0], count, Divisor{length}, run), grid_of(count));
    std::swap(entries[0], entries[1]);
  }
}

void plan_sort(const prim::Sort& sort, KernelPlan& plan, Gpu& gpu) {
  add_sort(Launches::start(plan, gpu, "sort"), plan.inputs[0], Address::input(0), sort.descending,
           plan.outputs[0].shape[1], Address::output());
}

// Operand 0 is the table's first row, operand 1 the indices, and operand 2 the selection from it.
std::vector<Layout> lookup_operands(const Layout& table, const Layout& indices,
                                    const Layout& selection) {
  return {first_along_rows(table).broadcast_to(selection.shape),
          indices.broadcast_to(selection.shape), selection};
}

// Neighbours make a vector only if they share their index.
int64_t lookup_width(const Walk& walk, const Layout& table) {
  const std::vector<int64_t>& strides = walk.axes[0].strides;
  if (walk.count() <= kFewElements || strides[0] != 1 || strides[1] != 0 || strides[2] != 1)
    return 1;
  return std::gcd(walk.vector_width(widest_vector(table.dtype)), table.strides[1]);
}

void plan_gather(const prim::Gather&, KernelPlan& plan, Gpu& gpu) {
  const Layout& table = plan.inputs[0];
  const Walk walk(lookup_operands(table, plan.inputs[1], plan.outputs[0]), {0, 1, 2});
  const int64_t width = lookup_width(walk, table);
  Call call("gather.cuh");
  call.index_type(walk.reach() + table.shape[1] * std::abs(table.strides[1]));
  call.type("E", bits_type(table.dtype)).constant("kWidth", width);
  call.pass(Address::input(0), Address::input(1), Address::output(), table.shape[1],
            table.strides[1]);
  walk.pass_to(call, "Positions");
  Launches::start(plan, gpu, "gather").add(call, grid_of(walk.count() / width));
}

void plan_scatter(const prim::Scatter& scatter, KernelPlan& plan, Gpu& gpu) {
  const Layout& table = plan.outputs[0];
  const Layout& updates = plan.inputs[2];
  Layout indices = plan.inputs[1];
  for (const int axis : {0, 2}) {
    if (indices.strides[axis] == 0) indices.shape[axis] = 1;
  }
  const int64_t picks = updates.shape[1];
  Launches& launches = Launches::start(plan, gpu, "scatter");
  add_copy(launches, plan.inputs[0], Address::input(0), table, Address::output());
  const bool is_sorted = picks > kMostUnsortedUpdates;
  Address order = Address::input(1);
  if (is_sorted) {
    order = launches.reserve_scratch(indices.bytes());
    add_sort(launches, indices, Address::input(1), false, picks, order);
  }

  // The walk gives the starts of lines, and then counts along them.
  std::vector<Layout> operands = lookup_operands(table, first_along_rows(indices), updates);
  operands[2].strides[1] = 0;
  operands.push_back(
      first_along_rows(Layout::dense(indices, {0, 2, 1})).broadcast_to(updates.shape));
  operands.push_back(Layout::strided(updates, {0, 1, 0}));
  const Walk walk(operands, {0, 1, 2});
  const int64_t width = std::gcd(lookup_width(walk, table), updates.strides[1]);
  Call call("scatter.cuh");
  call.index_type(walk.reach() + table.shape.count() +
                  picks * (std::abs(indices.strides[1]) + std::abs(updates.strides[1])));
  call.type("E", scatter.accumulate ? device_type(table.dtype) : bits_type(table.dtype));
  call.type("T", scatter.accumulate ? device_type(compute_type(table.dtype)) : "E");
  call.constant("kWidth", width).constant("kAccumulates", scatter.accumulate);
  call.constant("kIsSorted", is_sorted);
  call.pass(Address::output(), Address::input(1), Address::input(2), order, table.shape[1], picks,
            table.strides[1], indices.strides[1], updates.strides[1]);
  walk.pass_to(call, "Positions");
  launches.add(call, grid_of(walk.count() / width));
}

void plan_check(const prim::Check& check, KernelPlan& plan, Gpu& gpu) {
  const Layout& data = plan.inputs[0] = Layout::row_major(plan.inputs[0]);
  Call call("check.cuh");
  call.type("From", data.dtype).type("To", plan.outputs[0].dtype);
  call.pass(Address::input(0), Address::output(), data.shape.count(), check.least, check.most);
  call.complaint(gpu, check.kind, check.complaint);
  Launches::start(plan, gpu, "check").add(call, grid_of(data.shape.count()));
}

const Implement<prim::Sort> sort(plan_sort);
const Implement<prim::Gather> gather(plan_gather);
const Implement<prim::Scatter> scatter(plan_scatter);
const Implement<prim::Check> check_range(plan_check);

}  // namespace
}  // namespace moxie::cuda
