#include <algorithm>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>

#include "support/files.h"
#include "support/iterator.h"

using namespace test;
using Catch::Matchers::ContainsSubstring;

namespace {

using Pads = std::vector<int>;

Floats counting(int count, float step = 1) {
  Floats values;
  for (int i = 0; i < count; ++i) values.push_back(float(i) * step);
  return values;
}

// Row i holds i, and its label is -i.
DataIterator over_rows(int count, const Attributes& options) {
  return DataIterator::over({Array::of({count, 1}, counting(count))},
                            {Array::of({count}, counting(count, -1))}, options);
}

Floats sorted(Floats values) {
  std::ranges::sort(values);
  return values;
}

std::string idx_file(const std::vector<uint32_t>& header, const Floats& values) {
  std::string file;
  for (const uint32_t number : header) {
    for (const int shift : {24, 16, 8, 0}) file += char(number >> shift);
  }
  for (const float value : values) file += char(int(value));
  return file;
}

const std::string images = idx_file({2051, 5, 1, 2}, counting(10, 25));
const std::string labels = idx_file({2049, 5}, counting(5));
const std::string gzipped_images(
    "\x1F\x8B\x08\x00\x00\x00\x00\x00\x02\x03\x63\x60\xE0\x60\x66\x60\x60\x60\x05\x62\x46\x20"
    "\x66\x62\x90\x34\xF2\x4E\xA9\x9D\xB6\xFE\xC4\x43\x00\x34\x97\x98\x59\x1A\x00\x00\x00",
    43);

DataIterator mnist(Attributes options, const std::string& image_file = images,
                   const std::string& label_file = labels) {
  const TempFolder folder;
  options.insert({{"image", folder.write("images", image_file)},
                  {"label", folder.write("labels", label_file)},
                  {"batch_size", "2"},
                  {"shuffle", "False"}});
  return DataIterator::named("MNISTIter", options);
}

}  // namespace

TEST_CASE("iterators describe their attributes", "[iterator]") {
  const auto iterators = list_iterators();
  CHECK(iterators.at("CSVIter").argument_types.at("data_shape") == "Shape(tuple), required");
  CHECK(iterators.at("MNISTIter").argument_types.at("batch_size") ==
        "int, optional, default='128'");
  CHECK_THROWS_WITH(DataIterator::named("CSVIter", {}),
                    ContainsSubstring("CSVIter: the required attribute 'data_csv' is missing"));
}

TEST_CASE("misuse of an iterator's handle is an error", "[iterator]") {
  CHECK_THROWS_WITH(mnist({}).data(), ContainsSubstring("call MXDataIterNext first"));
  void* const freed = mnist({}).get();
  CHECK(MXDataIterBeforeFirst(freed) == -1);
  CHECK(MXDataIterBeforeFirst(nullptr) == -1);
  CHECK(MXDataIterNext(mnist({}).get(), nullptr) == -1);
}

TEST_CASE("MNISTIter scales pixels and drops an incomplete batch", "[iterator]") {
  for (const std::string& file : {images, gzipped_images}) {
    const DataIterator iterator = mnist({{"input_shape", "(784,)"}}, file);
    const Pass pass = iterator.pass();
    CHECK(pass.data == counting(8, 25.0f / 256));
    CHECK(pass.labels == counting(4));
    REQUIRE(iterator.next());
    CHECK(iterator.data().shape() == Shape{2, 1, 1, 2});
    CHECK(iterator.label().shape() == Shape{2});
  }
  const DataIterator flat = mnist({{"flat", "1"}});
  REQUIRE(flat.next());
  CHECK(flat.data().shape() == Shape{2, 2});
  CHECK(mnist({{"last_batch_handle", "pad"}}).pass().labels == Floats{0, 1, 2, 3, 4, 0});
  CHECK(mnist({{"num_parts", "2"}, {"part_index", "1"}}).pass().labels == Floats{2, 3});
}

TEST_CASE("MNISTIter shuffles once, by its seed", "[iterator]") {
  std::set<Floats> orders;
  for (const char* seed : {"0", "1", "2", "3"}) {
    const Attributes options{{"shuffle", "True"}, {"seed", seed}, {"batch_size", "5"}};
    const DataIterator iterator = mnist(options);
    const Pass pass = iterator.pass();
    CHECK(sorted(pass.labels) == counting(5));
    for (size_t i = 0; i < 5; ++i) CHECK(pass.data[2 * i] == pass.labels[i] * 50 / 256);
    CHECK(iterator.pass().labels == pass.labels);
    CHECK(mnist(options).pass().labels == pass.labels);
    orders.insert(pass.labels);
  }
  CHECK(orders.size() > 1);
}

TEST_CASE("MNISTIter says what is wrong with its files", "[iterator]") {
  CHECK_THROWS_WITH(mnist({}, labels, images),
                    ContainsSubstring("images': expected an idx file of images, found an idx file "
                                      "of labels"));
  CHECK_THROWS_WITH(mnist({}, images, idx_file({2049, 4}, counting(4))),
                    ContainsSubstring("expected 5 labels"));
  CHECK_THROWS_WITH(mnist({}, idx_file({2051, 1000000000, 28, 28}, {})),
                    ContainsSubstring("truncated"));
  CHECK_THROWS_WITH(mnist({}, "<html>"), ContainsSubstring("a web page"));
  CHECK_THROWS_WITH(mnist({{"batch_size", "6"}}), ContainsSubstring("batch size of at most 5"));
  CHECK_THROWS_WITH(mnist({{"part_index", "1"}}), ContainsSubstring("part_index below num_parts"));
  for (const std::string& file : {images, gzipped_images}) {
    for (size_t length = 0; length < file.size(); ++length) {
      CAPTURE(length);
      REQUIRE_THROWS_WITH(mnist({}, file.substr(0, length)),
                          ContainsSubstring("images': ") && ContainsSubstring("truncated"));
    }
  }
}

TEST_CASE("the array iterator has three policies for the last batch", "[iterator]") {
  const auto five_rows = [](const char* batch_size, const char* policy) {
    return over_rows(5, {{"batch_size", batch_size}, {"last_batch_handle", policy}});
  };
  const DataIterator padding = five_rows("3", "pad");
  for (int epoch = 0; epoch < 2; ++epoch) {
    const Pass pass = padding.pass();
    CHECK(pass.data == Floats{0, 1, 2, 3, 4, 0});
    CHECK(pass.pads == Pads{0, 1});
  }
  CHECK(five_rows("3", "discard").pass().data == Floats{0, 1, 2});
  CHECK(five_rows("12", "pad").pass().pads == Pads{7});

  const DataIterator rolling = five_rows("3", "roll_over");
  CHECK(rolling.pass().data == Floats{0, 1, 2, 3, 4, 0});
  CHECK(rolling.pass().data == Floats{1, 2, 3, 4, 0, 1});
  CHECK(rolling.pass().data == Floats{2, 3, 4});
  CHECK(rolling.pass().data == Floats{0, 1, 2, 3, 4, 0});

  const DataIterator borrowing_all = five_rows("10", "roll_over");
  CHECK(borrowing_all.pass().pads == Pads{5});
  CHECK(borrowing_all.pass().pads == Pads{5});
}

TEST_CASE("the array iterator pads with the values that it is given", "[iterator]") {
  const Pass both =
      over_rows(4, {{"batch_size", "3"}, {"data_padding", "9"}, {"label_padding", "7"}}).pass();
  CHECK(both.data == Floats{0, 1, 2, 3, 9, 9});
  CHECK(both.labels == Floats{0, -1, -2, -3, 7, 7});
  CHECK(both.pads == Pads{0, 2});
  CHECK(over_rows(4, {{"batch_size", "3"}, {"label_padding", "7"}}).pass().data ==
        Floats{0, 1, 2, 3, 0, 1});
  CHECK_THROWS_WITH(over_rows(4, {{"data_padding", "9"}, {"last_batch_handle", "roll_over"}}),
                    ContainsSubstring("roll_over"));
}

TEST_CASE("the array iterator shuffles uniformly, anew for each pass", "[iterator]") {
  const DataIterator iterator = over_rows(3, {{"batch_size", "3"}, {"shuffle", "True"}});
  std::map<Floats, int> counts;
  for (int epoch = 0; epoch < 1200; ++epoch) ++counts[iterator.pass().data];
  CHECK(counts.size() == 6);
  // The mean is 200 and the deviation 13.
  for (const auto& entry : counts) CHECK(std::abs(entry.second - 200) < 70);
}

TEST_CASE("the array iterator's order follows from the seed, with labels matched", "[iterator]") {
  const auto pass_with = [](int seed, int needless_resets) {
    ok(MXRandomSeed(seed));
    const DataIterator iterator = over_rows(10, {{"batch_size", "10"}, {"shuffle", "True"}});
    for (int i = 0; i < needless_resets; ++i) iterator.reset();
    return iterator.pass();
  };
  const Pass pass = pass_with(1, 0);
  CHECK(sorted(pass.data) == counting(10));
  for (size_t i = 0; i < 10; ++i) {
    CHECK(pass.labels[i] == -pass.data[i]);
    CHECK(float(pass.indices[i]) == pass.data[i]);
  }
  CHECK(pass_with(1, 2).data == pass.data);
  CHECK(pass_with(2, 0).data != pass.data);
}

TEST_CASE("a batch is not overwritten by the next", "[iterator]") {
  const DataIterator iterator = over_rows(4, {{"batch_size", "2"}});
  REQUIRE(iterator.next());
  const Array first = iterator.data();
  REQUIRE(iterator.next());
  CHECK(first.values() == Floats{0, 1});
}

TEST_CASE("the array iterator's arrays must have the same rows", "[iterator]") {
  CHECK_THROWS_WITH(DataIterator::over({Array::filled({4, 2}, 0)}, {Array::filled({3}, 0)},
                                       {{"batch_size", "1"}}),
                    ContainsSubstring("label 0: expected 4 rows"));
}
