#include "base/shape.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

using Catch::Matchers::ContainsSubstring;
using moxie::Shape;

TEST_CASE("unknown, partly known, empty and scalar shapes are distinct") {
  CHECK_FALSE(Shape::unknown().is_complete());
  CHECK_FALSE(Shape({2, -1}).is_complete());
  CHECK(Shape({2, 0}).count() == 0);
  CHECK(Shape().count() == 1);
  CHECK_FALSE(Shape() == Shape::unknown());
}

TEST_CASE("merging adds knowledge and never changes what was known") {
  Shape shape{2, -1};
  CHECK(shape.merge({-1, 3}));
  CHECK(format_as(shape) == "(2, 3)");
  CHECK_FALSE(shape.merge({2, 4}));
  CHECK(format_as(shape) == "(2, 3)");

  Shape scalar;
  CHECK_FALSE(scalar.merge({1, 2}));
}

TEST_CASE("element counts are 64-bit and checked") {
  CHECK(Shape({4, 256, 256, 100, 100}).count() == 2'621'440'000);
  CHECK_THROWS_WITH(Shape({1LL << 40, 1LL << 40}).count(), ContainsSubstring("64-bit"));
}
