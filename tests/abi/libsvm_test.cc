#include <algorithm>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>

#include "support/files.h"
#include "support/iterator.h"
#include "support/limit.h"

using namespace test;
using Catch::Matchers::ContainsSubstring;

namespace {

struct LibSvmFiles {
  TempFolder folder;

  DataIterator open(const std::string& data, Attributes options = {}) const {
    options.insert({{"data_libsvm", folder.write("data.svm", data)},
                    {"data_shape", "(3,)"},
                    {"batch_size", "1"}});
    return DataIterator::named("LibSVMIter", options);
  }
};

}  // namespace

TEST_CASE_METHOD(LibSvmFiles, "LibSVM as people save it reads like a clean file", "[libsvm]") {
  for (const std::string file : {
           "1 0:1.5 2:-2\n-1\n0 1:6000\n",
           "1 0:1.5 2:-2\n-1\n0 1:6000",
           "\uFEFF1 0:1.5 2:-2\r\n-1\r\n0 1:6000\r\n",
           "1 0:1.5 2:-2\r-1\r0 1:6000\r",
           "+1\t0:1.5  2:-2 \n\n -1\n \t\n0.0 1:6e3\n\n",
           "# made by hand\n1 qid:4 0:1.5 2:-2 # first\n-1 qid:4\n0 qid:5 1:6000#last\n",
       }) {
    CAPTURE(file);
    const Pass pass = open(file).pass();
    CHECK(pass.data == Floats{1.5, 0, -2, 0, 0, 0, 0, 6000, 0});
    CHECK(pass.labels == Floats{1, -1, 0});
  }
}

TEST_CASE_METHOD(LibSvmFiles, "a fault in a LibSVM file names its line", "[libsvm]") {
  const std::pair<std::string, std::string> cases[] = {
      {"1 2:1 0:1", "expected ascending indices, found 0 after 2"},
      {"1 1:1 1:2", "expected ascending indices, found 1 after 1"},
      {"1 3:1", "expected indices from 0 to 2, found 3; if they count from 1, add 1"},
      {"1 -1:1", "expected indices from 0 to 2, found -1"},
      {"1 99999999999999999999:1", "expected index:number, found '99999999999999999999:1'"},
      {"1 0:1,5", "expected index:number, found '0:1,5'"},
      {"1 0:nan", "expected index:number"},
      {"1 0", "expected index:number, found '0'"},
      {"0:1 1:1", "expected a number as the label, found '0:1'"},
      {"1,2 0:1", "expected a number as the label, found '1,2'"},
  };
  for (const auto& [line, message] : cases) {
    CHECK_THROWS_WITH(open("1 0:1\n\n" + line + "\n").pass(),
                      ContainsSubstring("data.svm': line 3: " + message));
  }
  CHECK_THROWS_WITH(open("# nothing\n"), ContainsSubstring("expected at least one row"));
}

TEST_CASE_METHOD(LibSvmFiles, "LibSVM rows come in parts, with labels of their own", "[libsvm]") {
  const std::string rows = "0 0:1\n0 0:2\n0 0:3\n0 0:4\n";
  CHECK(open(rows, {{"num_parts", "2"}, {"part_index", "1"}, {"data_shape", "(1,)"}}).pass().data ==
        Floats{3, 4});

  Attributes labelled{{"label_libsvm", folder.write("labels.svm", "0 1:5\n0\n0 0:6\n0\n")},
                      {"label_shape", "(2,)"}};
  CHECK(open(rows, labelled).pass().labels == Floats{0, 5, 0, 0, 6, 0, 0, 0});
  CHECK_THROWS_WITH(open(rows + "0\n", labelled), ContainsSubstring("each of the 5 rows"));

  const DataIterator shuffled = open(rows, {{"shuffle", "1"}, {"data_shape", "(1,)"}});
  std::set<Floats> orders;
  for (int i = 0; i < 5; ++i) orders.insert(shuffled.pass().data);
  CHECK(orders.size() > 1);
  for (const Floats& order : orders) CHECK(std::ranges::is_permutation(order, Floats{1, 2, 3, 4}));
}

TEST_CASE_METHOD(LibSvmFiles, "a batch that repeats rows is held to the limit", "[libsvm]") {
  const Limit limit("array_bytes", 1 << 16);
  for (const char* size : {"266666666", "5000"}) {
    CHECK_THROWS_WITH(open("1 0:1 1:1 2:1\n", {{"batch_size", size}}).next(),
                      ContainsSubstring("MOXIE_MAX_ARRAY_BYTES"));
  }
}
