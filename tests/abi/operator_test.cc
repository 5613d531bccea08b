#include <array>

#include <clocale>
#include <set>

#include "abi/common.h"
#include "support/iterator.h"

using namespace test;

namespace {

struct Description {
  std::string name;
  std::string doc;
  Names arguments;
  Names types;
  std::string count_attribute;
};

Description describe(const std::string& alias) {
  const char* texts[4];
  const char** lists[3];
  uint32_t count = 0;
  ok(MXSymbolGetAtomicSymbolInfo(operator_named(alias), texts, texts + 1, &count, lists, lists + 1,
                                 lists + 2, texts + 2, texts + 3));
  return {texts[0], texts[1], {lists[0], lists[0] + count}, {lists[1], lists[1] + count}, texts[2]};
}

}  // namespace

TEST_CASE("every operator is described as front ends require") {
  uint32_t count = 0;
  const char** names = nullptr;
  ok(MXListAllOpNames(&count, &names));
  CHECK(std::set<std::string>(names, names + count).size() == count);
  std::set<void*> handles;
  for (uint32_t i = 0; i < count; ++i) {
    INFO(names[i]);
    const Description description = describe(names[i]);
    CHECK(operator_named(description.name) == operator_named(names[i]));
    CHECK_FALSE(description.doc.empty());
    std::set<std::string> taken{"out", "name", "kwargs"};
    for (const std::string& argument : description.arguments) CHECK(taken.insert(argument).second);
    handles.insert(operator_named(names[i]));
  }

  void** creators = nullptr;
  ok(MXSymbolListAtomicSymbolCreators(&count, &creators));
  CHECK(std::set(creators, creators + count) == handles);
}

TEST_CASE("an alias describes its operator, with the inputs first") {
  const Description concat = describe("concat");
  CHECK(concat.name == "Concat");
  CHECK(concat.types[0] == "NDArray-or-Symbol[]");
  CHECK(concat.count_attribute == "num_args");

  const Description dense = describe("FullyConnected");
  CHECK(dense.arguments == Names{"data", "weight", "bias", "num_hidden", "no_bias", "flatten"});
  CHECK(dense.types[3] == "int, required");
  CHECK(dense.count_attribute.empty());
}

TEST_CASE("unknown operators and attributes get a suggestion") {
  CHECK_THROWS_WITH(operator_named("Convolutoin"), ContainsSubstring("did you mean 'Convolution'"));
  CHECK_THROWS_WITH(
      invoke("_plus_scalar", {Array::filled({1}, 0)}, {{"scaler", "1"}}),
      ContainsSubstring("_plus_scalar") && ContainsSubstring("did you mean 'scalar'"));
}

TEST_CASE("a call counts variadic inputs itself") {
  const Array a = Array::of({1, 1}, {1});
  const Array b = Array::of({1, 2}, {2, 3});
  CHECK(invoke("Concat", {a, b, a})[0].values() == Floats{1, 2, 3, 1});
  CHECK(invoke("Concat", {b, a})[0].values() == Floats{2, 3, 1});
  CHECK(invoke("add_n", {b, b, b})[0].values() == Floats{6, 9});
}

TEST_CASE("a call writes to given arrays, to its inputs and to empty handles") {
  const Array x = Array::of({2}, {2, 3});
  const Array given = Array::empty({2});
  const Array none = Array::none();
  invoke("square", {x}, {}, {given});
  invoke("square", {x}, {}, {none});
  invoke("elemwise_add", {x, x}, {}, {x});
  CHECK(given.values() == Floats{4, 9});
  CHECK(none.values() == Floats{4, 9});
  CHECK(x.values() == Floats{4, 6});

  CHECK_THROWS_WITH(invoke("square", {x}, {}, {Array::empty({3})}), ContainsSubstring("square"));
  CHECK_THROWS_WITH(invoke("square", {x}, {}, {given, none}), ContainsSubstring("1 outputs"));
  CHECK_THROWS_WITH(invoke("square", {x, x}), ContainsSubstring("1 inputs"));
}

TEST_CASE("a call returns the visible outputs, with their storage types") {
  const Array x = Array::of({1, 2}, {1, 2});
  CHECK(invoke("Dropout", {x}).size() == 1);

  const char* key = "num_outputs";
  const char* value = "2";
  void* input = x.get();
  int count = 0;
  void** handles = nullptr;
  const int* storage_types = nullptr;
  ok(MXImperativeInvokeEx(operator_named("split"), 1, &input, &count, &handles, 1, &key, &value,
                          &storage_types));
  const Arrays parts = adopt<Array>(handles, count);
  CHECK(parts.at(1).values() == Floats{2});
  CHECK(std::vector(storage_types, storage_types + count) == std::vector{0, 0});
}

TEST_CASE("a scalar array has its square") {
  const Array scalar = Array::of({}, {3});
  CHECK(invoke("square", {scalar})[0].values() == Floats{9});
}

TEST_CASE("a negative scale is an error that names the operator, and later work still runs") {
  const auto sample = [] {
    invoke("_random_normal", {}, {{"scale", "-1"}, {"shape", "(2,)"}});
    ok(MXNDArrayWaitAll());
  };
  CHECK_THROWS_WITH(sample(), ContainsSubstring("_random_normal"));
  CHECK(invoke("square", {Array::filled({1}, 3)})[0].values() == Floats{9});
}

TEST_CASE("numbers mean the same in a locale with a decimal comma") {
  const TempFolder folder;
  const std::string command = "localedef -i de_DE -f ISO-8859-1 '" + folder / "de_DE" + "'";
  // NOLINTNEXTLINE(bugprone-command-processor)
  if (std::system(command.c_str()) != 0) SKIP("the de_DE locale cannot be compiled here");
  struct GermanNumbers {
    explicit GermanNumbers(const std::string& path) {
      setenv("LOCPATH", path.c_str(), 1);
      std::setlocale(LC_NUMERIC, "de_DE");
      unsetenv("LOCPATH");
    }
    ~GermanNumbers() { std::setlocale(LC_NUMERIC, "C"); }
  } const german(folder.path());
  REQUIRE(std::localeconv()->decimal_point == std::string(","));

  const Array x = Array::of({1}, {1.25});
  CHECK(invoke("_plus_scalar", {x}, {{"scalar", "0.75"}})[0].values() == Floats{2});
  const Symbol sum = Symbol::apply("_plus_scalar", "sum", {}, {{"scalar", "0.75"}});
  CHECK(Executor::bind(Symbol::from_json(sum.json()), {x}).forward()[0].values() == Floats{2});
  const Attributes table{
      {"data_csv", folder.write("x.csv", "1.25\n")}, {"data_shape", "(1,)"}, {"batch_size", "1"}};
  CHECK(DataIterator::named("CSVIter", table).pass().data == Floats{1.25});
}

TEST_CASE("a call that is repeated gives the results of its own operands") {
  const Array rows = Array::of({3, 2}, {1, 2, 30, 40, 500, 600});
  const auto row = [&](uint32_t index) { return make<Array>(MXNDArrayAt, rows.get(), index); };
  const Array ones = Array::of({2}, {1, 1});
  constexpr int kRepeats = 4;
  for (int i = 0; i < kRepeats; ++i) {
    CHECK(invoke("elemwise_sub", {ones, ones})[0].values() == Floats{0, 0});
  }
  for (int i = 0; i < kRepeats; ++i) {
    CHECK(invoke("elemwise_sub", {row(2), ones})[0].values() == Floats{499, 599});
    CHECK(invoke("elemwise_sub", {row(0), row(1)})[0].values() == Floats{-29, -38});
    CHECK(invoke("reverse", {row(i % 2)}, {{"axis", "0"}})[0].values()[0] == (i % 2 ? 40 : 2));
    CHECK(invoke("norm", {Array::of({2}, {3.0F * i, 4.0F * i})})[0].values() == Floats{5.0F * i});
  }
  for (int i = 0; i < kRepeats; ++i) invoke("_mul_scalar", {row(0)}, {{"scalar", "2"}}, {row(0)});
  CHECK(rows.values() == Floats{16, 32, 30, 40, 500, 600});
}

TEST_CASE("a call that is repeated still draws, updates its state and fails") {
  const Array weight = Array::of({1}, {0});
  const Array momentum = Array::of({1}, {0});
  const Array one = Array::of({1}, {1});
  std::set<float> draws;
  for (int i = 0; i < 5; ++i) {
    draws.insert(invoke("_random_uniform_like", {one})[0].values()[0]);
    invoke("sgd_mom_update", {weight, one, momentum}, {{"lr", "1"}, {"momentum", "1"}}, {weight});
    CHECK(invoke("take", {one, Array::of({1}, {0})}, {{"mode", "raise"}})[0].values() == Floats{1});
  }
  CHECK(draws.size() == 5);
  CHECK(weight.values() == Floats{-15});
  CHECK_THROWS_WITH(invoke("take", {one, one}, {{"mode", "raise"}})[0].values(),
                    ContainsSubstring("index"));
}

TEST_CASE("MXNet's oldest functions describe themselves, and run") {
  uint32_t count = 0;
  FunctionHandle* functions = nullptr;
  ok(MXListFunctions(&count, &functions));
  REQUIRE(count == 3);
  const char* name = nullptr;
  const char* doc = nullptr;
  const char** columns[3];
  ok(MXFuncGetInfo(functions[0], &name, &doc, &count, &columns[0], &columns[1], &columns[2]));
  CHECK(Names{name, columns[0][0], columns[1][0]} == Names{"_set_value", "src", "real_t"});

  const Array matrix = Array::of({2, 2}, Floats{1, 2, 3, 4});
  NDArrayHandle output = matrix.get();
  float number = 7;
  ok(MXFuncInvoke(functions[0], nullptr, &number, &output));
  CHECK(matrix.values() == Floats(4, 7));

  FunctionHandle fill = nullptr;
  ok(MXGetFunction("fill_element_0index", &fill));
  std::array<uint32_t, 3> counts{};
  int mask = 0;
  ok(MXFuncDescribe(fill, &counts[0], &counts[1], &counts[2], &mask));
  CHECK((counts == std::array<uint32_t, 3>{3, 0, 1} && mask == 5));
  const Array elements = Array::of({2}, Floats{8, 9});
  const Array places = Array::of({2}, Floats{1, 0});
  const Array result = Array::none();
  NDArrayHandle inputs[] = {matrix.get(), elements.get(), places.get()};
  output = result.get();
  ok(MXFuncInvokeEx(fill, inputs, nullptr, &output, 0, nullptr, nullptr));
  CHECK(result.values() == Floats{7, 8, 9, 7});

  ok(MXGetFunction("unknown", &fill));
  CHECK(fill == nullptr);
}
