// Running out of memory is an error, after which the same objects work and nothing has leaked.
#include <array>
#include <catch2/generators/catch_generators.hpp>

#include "hardening/allocator.h"
#include "hardening/common.h"
#include "support/iterator.h"
#include "support/threads.h"

using namespace test;

namespace {

// Gives the same numbers each time.
using Job = std::function<Floats()>;

// Fails the job's allocations in turn, each time on new objects from `prepare`. A short run takes
// every seventh.
void check_each_allocation(const std::function<Job()>& prepare) {
  const bool lasts = GENERATE(false, true);
  const Threads threads(1);
  const Floats expected = prepare()();
  const auto in_use = [] {
    const int64_t bytes = live_bytes();
    ok(MXStorageEmptyCache(kCpu, 0));  // so that arrays need allocations too
    return std::array{live_handles(), bytes, live_blocks()};
  };
  prepare()();  // a repeated eager call keeps a plan
  int64_t failures = 0;
  for (int64_t first = 0;; first += short_or_long(7, 1)) {
    CAPTURE(lasts, first);
    const auto before = in_use();
    Job job = prepare();
    Floats result;
    bool has_failed = false;
    {
      const Shortage shortage(first, lasts);
      try {
        result = job();
      } catch (const std::exception&) {
        has_failed = true;
      }
      if (!shortage.has_struck()) break;
    }
    if (has_failed) {
      ++failures;
      REQUIRE_THAT(MXGetLastError(), ContainsSubstring("memory"));
      MXNDArrayWaitAll();  // may report the failure of work whose result was not read
      result = job();
    }
    REQUIRE(result == expected);
    result = Floats();
    {
      const Shortage shortage(0, true);
      job = nullptr;
    }
    const auto after = in_use();
    REQUIRE(after == before);
  }
  CHECK(failures > 5);
}

const Shape kImages{2, 1, 4, 4};

struct Checkpoint {
  Checkpoint() {
    Symbol net = Symbol::apply("Convolution", "conv", {Symbol::variable("data")},
                               {{"kernel", "(3, 3)"}, {"num_filter", "2"}});
    net = Symbol::apply("relu", "relu", {Symbol::apply("BatchNorm", "norm", {net})});
    symbol = Symbol::apply("SoftmaxOutput", "softmax", {dense("fc", net, 3)});
    const Module module(symbol);
    module.bind({{"data", kImages}});
    module.use(Initializer("xavier"));
    module.use(Optimizer("sgd", {{"momentum", "0.9"}}));
    module.step({data}, {labels});
    ok(MoxieModuleSaveTraining(module.get(), nullptr, prefix.c_str(), 0));
  }

  TempFolder folder;
  std::string prefix = folder / "net";
  std::string symbol_path = prefix + "-symbol.json";
  std::string params_path = prefix + "-0000.params";
  Symbol symbol;
  Array data = invoke("_random_uniform", {}, {{"shape", "(2, 1, 4, 4)"}})[0];
  Array labels = Array::of({2}, {0, 2});
};

// For a job that needs no objects of its own.
void check_each_allocation_of(const Job& job) {
  check_each_allocation([&] { return job; });
}

}  // namespace

TEST_CASE_METHOD(Checkpoint, "no memory while loading files", "[allocation]") {
  check_each_allocation_of([this] {
    Floats result = load_arrays(params_path).at("arg:fc_weight").values();
    result.push_back(Symbol::load(symbol_path).arguments().size());
    return result;
  });
}

TEST_CASE_METHOD(Checkpoint, "no memory while making a predictor and running it", "[allocation]") {
  const Model model{read_file(symbol_path), read_file(params_path)};
  check_each_allocation_of([&] {
    const Predictor predictor = Predictor::create(model, {{"data", kImages}});
    predictor.set("data", data.values());
    return predictor.forward();
  });
}

TEST_CASE_METHOD(Checkpoint, "no memory while binding", "[allocation]") {
  check_each_allocation_of([this] {
    return Executor::simple_bind(symbol, {{"data", kImages}}, "write").outputs()[0].values();
  });
}

TEST_CASE_METHOD(Checkpoint, "no memory while resuming and taking a step", "[allocation]") {
  check_each_allocation([this] {
    return [this, module = Module(symbol)] {
      int64_t epoch = 0;
      int64_t batches = 0;
      ok(MoxieModuleResumeTraining(module.get(), nullptr, prefix.c_str(), 0, &epoch, &batches));
      module.step({data}, {labels});
      return module.parameters().at("arg:conv_weight").values();
    };
  });
}

TEST_CASE("no memory while recording and differentiating", "[allocation]") {
  const Symbol square = Symbol::apply("square", "square", {Symbol::variable("x")});
  check_each_allocation([&] {
    const Array x = Array::of({2}, {1, 2});
    return [&square, x, gradient = attach_gradient(x)] {
      const Recording recording;
      backward(invoke("elemwise_mul", {call_cached(square, {x}), invoke("tanh", {x})[0]})[0]);
      return gradient.values();
    };
  });
}

TEST_CASE("no memory while reading ahead", "[allocation]") {
  const TempFolder folder;
  const Attributes options{{"data_csv", folder.write("rows.csv", "1\n2\n3\n4\n5\n6\n")},
                           {"data_shape", "(1,)"},
                           {"batch_size", "2"}};
  check_each_allocation([&] {
    return [batches = DataIterator::named("CSVIter", options)] {
      batches.reset();
      return batches.pass().data;
    };
  });
}
