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

TEST_CASE("metrics give MXNet's values, or their formula's, over two batches", "[metric]") {
  struct Case {
    std::string name;
    Attributes options;
    bool takes_classes;
    double value;
  };
  const Attributes micro{{"average", "micro"}};
  const Floats labels[] = {{1, 0, 1, 1, 1}, {0, 1, 0, 0, 1}};  // the last is padding
  const Floats outputs[] = {{0.8F, 0.6F, 0.1F, 0.7F, 0}, {0.4F, 0.9F, 0.3F, 0.2F, 0}};
  double log_errors = 0;
  for (int i = 0; i < 8; ++i) {
    log_errors += std::pow(std::log((1.0 + outputs[i / 4][i % 4]) / (1 + labels[i / 4][i % 4])), 2);
  }
  const Case cases[] = {
      {"f1", {}, true, 0.8333333},
      {"f1", micro, true, 0.75},
      {"mcc", {}, true, 0.3333333},
      {"mcc", micro, true, 0.5},
      {"Perplexity", {}, true, 1.8670084},
      {"perplexity", {{"ignore_label", "0"}}, true, 2.1105341},
      {"nll_loss", {}, true, 0.6243374},
      {"logloss", {}, false, 0.6243374},
      {"logistic_acc", {}, false, 0.75},
      {"mae", {}, false, 0.375},
      {"mse", {}, false, 0.2},
      {"rmse", {}, false, 0.4219745},
      {"rmse", micro, false, std::sqrt(0.2)},
      {"rmsle", micro, false, std::sqrt(log_errors / 8)},
      {"pearsonr", {}, false, 0.4288450},
      {"pearsonr", micro, false, 0.4564354},
      {"loss", {}, false, 0.5},
  };
  for (const auto& [name, options, takes_classes, value] : cases) {
    CAPTURE(name, options.size());
    const Metric metric(name, options);
    const int64_t width = takes_classes ? 2 : 1;
    for (int batch = 0; batch < 2; ++batch) {
      Floats scores;
      for (const float probability : outputs[batch]) {
        if (takes_classes) scores.push_back(1 - probability);
        scores.push_back(probability);
      }
      metric.update(Array::of({5}, labels[batch]), Array::of({5, width}, scores), 1);
    }
    CHECK_THAT(metric.value(), WithinAbs(value, 1e-6));
    metric.update(Array::filled({2}, 1), Array::filled({2, width}, NAN));
    CHECK(std::isnan(metric.value()));
  }
}

TEST_CASE("top-k accuracy breaks ties towards the first class", "[metric]") {
  const Metric metric("top_k_accuracy", {{"top_k", "2"}});
  metric.update(Array::of({3}, {1, 0, 1}), three_rows());
  CHECK(metric.value() == 1);
  metric.update(Array::of({3}, {2, 1, 2}), three_rows());
  CHECK(metric.value() == 0.5);
}

TEST_CASE("a summed loss counts whole, whatever the padding", "[metric]") {
  const Metric metric("loss");
  metric.update(Array::filled({4}, 0), Array::filled({1}, 6), 3);
  CHECK(metric.value() == 6);
}

TEST_CASE("binary and elementwise metrics refuse other data", "[metric]") {
  const Array twos = Array::filled({3}, 2);
  CHECK_THROWS_WITH(Metric("f1").update(twos, three_rows()), ContainsSubstring("2 classes"));
  CHECK_THROWS_WITH(Metric("mse").update(twos, three_rows()), ContainsSubstring("each element"));
  CHECK_THROWS_WITH(Metric("logloss").update(twos, twos), ContainsSubstring("from 0 to 1"));
  CHECK_THROWS_WITH(Metric("logistic_acc").update(twos, twos), ContainsSubstring("0 or 1"));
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
