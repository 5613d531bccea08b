#include "backend/layout.h"

#include <catch2/catch_test_macros.hpp>
#include <random>
#include <vector>

using namespace moxie;

namespace {

// The position of every element, in row-major order.
std::vector<int64_t> positions(const Layout& layout) {
  std::vector<int64_t> result;
  for (int64_t i = 0; i < layout.shape.count(); ++i) {
    int64_t position = 0;
    int64_t rest = i;
    for (int axis = layout.shape.rank() - 1; axis >= 0; rest /= layout.shape[axis--]) {
      position += rest % layout.shape[axis] * layout.strides[axis];
    }
    result.push_back(position);
  }
  return result;
}

}  // namespace

TEST_CASE("a reshaped view has the same elements in the same order") {
  const std::vector<Shape> shapes = {{24},      {2, 12},      {6, 4},       {4, 6},
                                     {2, 3, 4}, {3, 1, 2, 4}, {2, 2, 2, 3}, {1, 24, 1}};
  std::mt19937 random(1);
  int views = 0;
  for (int round = 0; round < 2000; ++round) {
    const Shape& from = shapes[random() % shapes.size()];
    const Shape& to = shapes[random() % shapes.size()];
    Dims order = Dims::range(from.rank());
    std::shuffle(order.begin(), order.end(), random);
    Layout layout = Layout::dense({from}, order);
    layout.strides[random() % from.rank()] *= static_cast<int64_t>(random() % 4) - 1;
    const auto view = layout.reshaped(to);
    if (layout.is_row_major()) REQUIRE(view);
    if (view) REQUIRE(positions(*view) == positions(layout));
    views += view.has_value();
  }
  CHECK(views > 500);
}
