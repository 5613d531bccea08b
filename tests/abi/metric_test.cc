#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/training.h"

using namespace test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

namespace {

Array three_rows() {
  return Array::of({3, 3}, {0.7F, 0.2F, 0.1F, 0.25F, 0.25F, 0.5F, 0.4F, 0.4F, 0.2F});
}

}  // namespace

TEST_CASE("metrics are means over all rows but padding", "[metric]") {
  const Metric accuracy("accuracy");
  const Metric entropy("cross-entropy");
  CHECK(std::isnan(accuracy.value()));
  for (const Metric& metric : {accuracy, entropy}) {
    metric.update(Array::of({3}, {0, 1, 0}), three_rows());
    metric.update(Array::of<int32_t>({3, 1}, {2, 99, 99}, kInt32), three_rows(), 2);
  }
  CHECK(accuracy.value() == 0.5);
  CHECK_THAT(entropy.value(), WithinAbs(-std::log(0.7 * 0.25 * 0.4 * 0.1) / 4, 1e-6));
  ok(MoxieMetricReset(accuracy.get()));
  accuracy.update(Array::of({3}, {0, 2, 0}), three_rows());
  CHECK(accuracy.value() == 1);
}

TEST_CASE("accuracy takes classes on any axis, or ready chosen", "[metric]") {
  const auto accuracy = [](const Attributes& options, const Array& labels, const Array& output) {
    const Metric metric("acc", options);
    metric.update(labels, output);
    return metric.value();
  };
  const Array scores = Array::of({1, 2, 2}, {1, 2, 0, 1});
  CHECK(accuracy({}, Array::of({1, 2}, {0, 0}), scores) == 1);
  CHECK(accuracy({{"axis", "-1"}}, Array::of({1, 2}, {0, 1}), scores) == 0.5);
  CHECK(accuracy({}, Array::of({4}, {5, 1, 2, 3}), Array::of({4}, {5, 0, 0, 0})) == 0.25);
  CHECK(accuracy({{"ignore_label", "-1"}}, Array::of({3}, {0, -1, 1}), three_rows()) == 0.5);
}

TEST_CASE("a label that is no class is an error that names its row", "[metric]") {
  const Metric metric(GENERATE("accuracy", "cross-entropy"));
  const float label = GENERATE(3.0F, -1.0F, 0.5F, NAN);
  CHECK_THROWS_WITH(metric.update(Array::of({3}, Floats{0, 0, label}), three_rows()),
                    ContainsSubstring("row 2") && ContainsSubstring("from 0 to 2"));
  CHECK(std::isnan(metric.value()));
}

TEST_CASE("a NaN output makes a metric NaN", "[metric]") {
  const Metric metric(GENERATE("accuracy", "cross-entropy"));
  metric.update(Array::of({2}, {0, 0}), Array::of({2, 2}, {1, 0, NAN, NAN}));
  CHECK(std::isnan(metric.value()));
}

TEST_CASE("labels and padding must fit the output", "[metric]") {
  const Metric metric("accuracy");
  CHECK_THROWS_WITH(metric.update(Array::filled({2}, 0), three_rows()),
                    ContainsSubstring("expected 3 labels"));
  CHECK_THROWS_WITH(metric.update(Array::filled({3}, 0), three_rows(), 4),
                    ContainsSubstring("padding"));
  CHECK_THROWS(metric.update(Array::none(), three_rows()));
  CHECK_THROWS(metric.update(Array::filled({3}, 0), Array::none()));
}
