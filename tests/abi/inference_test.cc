#include "abi/common.h"

using namespace test;

namespace {

using Shapes = std::vector<Shape>;

// The arguments' shapes through a 32-bit function, given by position.
template <class Integer, class Function>
Shapes infer_by_position(Function function, const Symbol& symbol, const Shape& first,
                         const char** keys = nullptr) {
  const std::vector<Integer> given(first.begin(), first.end());
  const uint32_t offsets[] = {0, uint32_t(first.size())};
  uint32_t counts[3];
  const Integer* ranks[3];
  const Integer** extents[3];
  int complete = 0;
  ok(function(symbol.get(), 1, keys, offsets, given.data(), counts, ranks, extents, counts + 1,
              ranks + 1, extents + 1, counts + 2, ranks + 2, extents + 2, &complete));
  symbol.arguments();  // R does this before it reads the shapes
  Shapes shapes;
  for (uint32_t i = 0; i < counts[0]; ++i) {
    shapes.emplace_back(extents[0][i], extents[0][i] + ranks[0][i]);
  }
  return shapes;
}

}  // namespace

TEST_CASE("shapes follow from the data") {
  const auto inferred =
      Symbol::apply("BatchNorm", "bn", {dense_layer(3)}).infer_shapes({{"data", {8, 4}}});
  CHECK(inferred.complete);
  CHECK(inferred.arguments == Shapes{{8, 4}, {3, 4}, {3}, {3}, {3}});
  CHECK(inferred.outputs == Shapes{{8, 3}});
  CHECK(inferred.auxiliary_states == Shapes{{3}, {3}});
}

TEST_CASE("the 32-bit functions agree, and take shapes by position") {
  const Symbol layer = dense_layer(3);
  const Shapes expected{{8, 4}, {3, 4}, {3}};
  CHECK(infer_by_position<uint32_t>(MXSymbolInferShape, layer, {8, 4}) == expected);
  CHECK(infer_by_position<uint32_t>(MXSymbolInferShapePartial, layer, {8, 4}) == expected);
  CHECK(infer_by_position<int>(MXSymbolInferShapeEx, layer, {8, 4}) == expected);
  const char* no_key = nullptr;
  CHECK(infer_by_position<int>(MXSymbolInferShapePartialEx, layer, {8, 4}, &no_key) == expected);
}

TEST_CASE("an unknown extent is 0, or -1 in NumPy-shape mode") {
  const Symbol layer = dense_layer(3);
  const auto legacy = layer.infer_shapes({{"data", {0, 4}}}, true);
  CHECK(legacy.complete);
  CHECK(legacy.arguments == Shapes{{0, 4}, {3, 4}, {3}});
  CHECK(legacy.outputs == Shapes{{0, 3}});
  CHECK_FALSE(layer.infer_shapes({{"data", {0, 4}}}).complete);

  const NumpyShapes numpy_shapes;
  CHECK(layer.infer_shapes({{"data", {-1, 4}}}, true).outputs == Shapes{{-1, 3}});
  const auto empty = layer.infer_shapes({{"data", {0, 4}}});
  CHECK(empty.complete);
  CHECK(empty.outputs == Shapes{{0, 3}});
}

TEST_CASE("a shape given as a scalar is never changed silently") {
  const Symbol sum =
      Symbol::apply("elemwise_add", "sum", {Symbol::variable("a"), Symbol::variable("b")});
  const NamedShapes given{{"a", {}}, {"b", {1, 2}}};
  CHECK(sum.infer_shapes(given, true).arguments == Shapes{{1, 2}, {1, 2}});
  const NumpyShapes numpy_shapes;
  CHECK_THROWS_WITH(sum.infer_shapes(given, true), ContainsSubstring("elemwise_add 'sum'"));
}

TEST_CASE("2.6 billion elements are counted in 64 bits") {
  const Symbol wide = Symbol::apply("broadcast_to", "wide", {Symbol::variable("x")},
                                    {{"shape", "(4, 256, 256, 100, 100)"}});
  const Symbol flat = Symbol::apply("Reshape", "flat", {wide}, {{"shape", "(-1,)"}});
  const Shape input{4, 256, 1, 100, 100};
  CHECK(flat.infer_shapes({{"x", input}}).outputs == Shapes{{2'621'440'000}});
  CHECK_THROWS_WITH(infer_by_position<int>(MXSymbolInferShapeEx, flat, input),
                    ContainsSubstring("2621440000") && ContainsSubstring("32-bit"));
}

TEST_CASE("wrong names and shapes are errors that say where") {
  const Symbol layer = dense_layer(3);
  CHECK_THROWS_WITH(layer.infer_shapes({{"dta", {1, 2}}}),
                    ContainsSubstring("did you mean 'data'"));
  CHECK_THROWS_WITH(layer.infer_shapes({{"data", {1, -2}}}), ContainsSubstring("negative"));
  CHECK_THROWS_WITH(layer.infer_shapes({{"data", {1, 2}}, {"fc_weight", {3, 5}}}),
                    ContainsSubstring("FullyConnected 'fc'") && ContainsSubstring("(3, 5)"));
  CHECK_THROWS_WITH(Symbol::atomic("relu").infer_shapes({}), ContainsSubstring("composed"));
}

TEST_CASE("dtypes follow from the data, and are otherwise unknown") {
  const Symbol layer = dense_layer();
  const auto inferred = layer.infer_types({{"data", kFloat16}});
  CHECK(inferred.complete);
  CHECK(inferred.arguments == std::vector<int>(3, kFloat16));
  CHECK(inferred.outputs == std::vector<int>{kFloat16});
  CHECK_FALSE(layer.infer_types({}).complete);
  CHECK(layer.infer_types({{"data", -1}}, true).arguments == std::vector(3, -1));
  CHECK_THROWS_WITH(layer.infer_types({{"data", kFloat16}, {"fc_bias", kFloat32}}),
                    ContainsSubstring("float16") && ContainsSubstring("float32"));
}

TEST_CASE("an input whose size overflows is refused before an operator computes with it") {
  const Symbol net = Symbol::apply("GridGenerator", "grid", {Symbol::variable("data")},
                                   {{"transform_type", "affine"}, {"target_shape", "(2,2)"}});
  CHECK_THROWS_WITH(net.infer_shapes({{"data", {INT64_MAX, 6}}}), ContainsSubstring("64-bit"));
}
