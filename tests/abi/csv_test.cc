#include <sys/stat.h>

#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/files.h"
#include "support/iterator.h"

using namespace test;
using Catch::Matchers::ContainsSubstring;

namespace {

struct CsvFiles {
  TempFolder folder;

  DataIterator open(const std::string& data, Attributes options = {},
                    const std::string& labels = "") const {
    options.insert({{"data_csv", folder.write("data.csv", data)},
                    {"data_shape", "(3,)"},
                    {"batch_size", "1"}});
    if (!labels.empty()) options["label_csv"] = folder.write("labels.csv", labels);
    return DataIterator::named("CSVIter", options);
  }
};

const std::string ten_rows = "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n";

}  // namespace

TEST_CASE_METHOD(CsvFiles, "CSV as people save it reads like a clean file", "[csv]") {
  const std::string files[] = {
      "1.5,-2,3\n4,0.25,6000\n",
      "1.5,-2,3\n4,0.25,6000",
      "\uFEFF1.5,-2,3\r\n4,0.25,6000\r\n",
      "1.5,-2,3\r4,0.25,6000\r",
      "1.5;-2;3\n4;0.25;6000\n",
      "1,5;-2;3\n4;0,25;6.000\n",
      "1,500;-2;3\n4;0,250;6,0E+03\n",
      "1.5\t-2\t3\n4\t0.25\t6,000\n",
      "1,500\t-2\t3\n4\t0,25\t6000\n",
      "\"1.5\",\"-2\",\"3\"\n\"4\",\".25\",\"6,000.00\"\n",
      "\"1,5\",-2,3\n4,\"0,25\",6000\n",
      " 1.5, -2,\t+3,\n4, 0.25, 6e3,\n",
      "\n,,\n1.5,-2,3\n\n , , \n4,0.25,6000\n\n\n",
      "x,\"y, in m\",z\n1.5,-2,3\n4,0.25,6000\n",
      "label,1x1,1x2\n1.5,-2,3\n4,0.25,6000\n",
      "# 2 rows,3\n1.5,-2,3\n4,0.25,6000\n",
      "Sales 2024\nExported on May 5, 2024\n\nx;y;z\n1,5;-2;3\n4;0,25;6000\n",
      "sep=;\nSales;;\n;;\n;y;z\n1.5;-2;3\n4;0.25;6000\n",
  };
  for (const std::string& file : files) {
    CAPTURE(file);
    CHECK(open(file).pass().data == Floats{1.5, -2, 3, 4, 0.25, 6000});
  }
}

TEST_CASE_METHOD(CsvFiles, "faulty CSV gives the file, line and column", "[csv]") {
  const std::pair<std::string, std::string> cases[] = {
      {"1,2,3\n4,5,\n", "line 2, column 3: expected 3 numbers in the row, found 2"},
      {"1,2,3\r\n\r\n4,,6\r\n", "line 3, column 2: expected a number, found an empty cell"},
      {"1,2,3\n4,5,6,7\n", "line 2, column 4: expected 3 numbers in the row, found 4"},
      {"1,2,3\n4,5x,6\n", "line 2, column 2: expected a number, found '5x'"},
      {"1,2,3\nx,y,z\n", "line 2, column 1: expected a number, found 'x'"},
      {"1,2,1e39\n", "line 1, column 3: '1e39' is too large for float32"},
      {"1,5;2.5;3\n", "line 1, column 2: expected a number with a decimal comma"},
      {"1,234\t2\t3\n", "line 1, column 1: cannot tell whether '1,234' has decimals or thousands"},
      {"1.234;2;3\n", "line 1, column 1: cannot tell whether '1.234' has decimals or thousands"},
      // A first row that may be data is never taken for a header.
      {"id,2023,2024\n4,5,6\n", "line 1, column 1: expected a number, found 'id'"},
      {"NA,NA,NA\n4,5,6\n", "line 1, column 1: expected a number, found 'NA'"},
      {"1kg,2kg,3kg\n4,5,6\n", "line 1, column 1: expected a number, found '1kg'"},
      {"1,2\n4,5,6\n", "line 1, column 3: expected 3 numbers"},
      {"x,2\n4,5,6\n", "line 1, column 3: expected 3 numbers"},
      {"1 2 3\n4 5 6\n", "line 1, column 2: expected 3 numbers"},
      {"a,b,c\nd,e,f\n", "line 1, column 1: expected a number, found 'a'"},
      {"\n\n", "expected rows of numbers, found none"},
      {"\xFF\xFE"
       "1",
       "expected a CSV file, found UTF-16 text"},
      {std::string(2 << 20, '1'), "line 1: expected a line of at most"},
  };
  for (const auto& [file, message] : cases) {
    CHECK_THROWS_WITH(open(file).pass(), ContainsSubstring("data.csv': " + message));
  }
}

TEST_CASE_METHOD(CsvFiles, "options settle what CSV leaves open", "[csv]") {
  CHECK(open("id,2023,2024\n4,5,6\n", {{"header_lines", "1"}}).pass().data == Floats{4, 5, 6});
  CHECK_THROWS(open("x,y,z\n4,5,6\n", {{"header_lines", "0"}}));
  CHECK(open("1,125\t2\t3\n", {{"decimal_mark", "comma"}}).pass().data[0] == 1.125);
  CHECK(open("1,125\t2\t3\n", {{"decimal_mark", "point"}}).pass().data[0] == 1125);

  Attributes one_column{{"data_shape", "1"}};
  CHECK_THROWS_WITH(open("1\n2,5\n", one_column).pass(), ContainsSubstring("set decimal_mark"));
  one_column["decimal_mark"] = "comma";
  CHECK(open("1\n2,5\n", one_column).pass().data == Floats{1, 2.5});
  CHECK(open("1;2;3\n4;5;6\n", {}, "price\n1\n2,5\n").pass().labels == Floats{1, 2.5});
}

TEST_CASE_METHOD(CsvFiles, "a single column loses no row silently", "[csv]") {
  const Attributes one_column{{"data_shape", "1"}};
  CHECK(open("Sales 2024\nprice\n1\n\n2\n", one_column).pass().data == Floats{1, 2});
  for (const char* file : {"about 1\n2\n", "\uFF11\n2\n", "\"\"\n2\n", "1\n\"\"\n2\n"}) {
    CHECK_THROWS_WITH(open(file, one_column).pass(), ContainsSubstring("expected a number"));
  }
  CHECK(open("1\n2\n\n", one_column, ten_rows).pass().labels == Floats{0, 1});
  CHECK_THROWS_WITH(open("1\n\n3\n", one_column, "1\n2\n3\n").pass(),
                    ContainsSubstring("labels.csv': expected 2 labels"));
}

TEST_CASE_METHOD(CsvFiles, "a CSV error lasts until the next reset", "[csv]") {
  const DataIterator iterator = open("1,2,3\n4,?,6\n7,8,9\n");
  REQUIRE(iterator.next());
  for (int i = 0; i < 2; ++i) CHECK_THROWS_WITH(iterator.next(), ContainsSubstring("line 2"));
  iterator.reset();
  REQUIRE(iterator.next());
  CHECK(iterator.data().values() == Floats{1, 2, 3});
}

TEST_CASE_METHOD(CsvFiles, "CSVIter's passes go on after borrowed rows only with round_batch",
                 "[csv]") {
  Attributes options{{"data_shape", "(1,)"}, {"batch_size", "3"}};
  const DataIterator rounding = open(ten_rows, options, ten_rows);
  CHECK(rounding.pass().pads == std::vector{0, 0, 0, 2});
  const Pass second = rounding.pass();
  CHECK(second.data == Floats{2, 3, 4, 5, 6, 7, 8, 9, 0});
  CHECK(second.labels == second.data);
  CHECK(second.indices == std::vector<uint64_t>{2, 3, 4, 5, 6, 7, 8, 9, 0});
  CHECK(second.pads == std::vector{0, 0, 1});

  options["round_batch"] = "False";
  const DataIterator exact = open(ten_rows, options, ten_rows);
  for (int epoch = 0; epoch < 2; ++epoch) {
    const Pass pass = exact.pass();
    CHECK(pass.data == Floats{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1});
    CHECK(pass.pads == std::vector{0, 0, 0, 2});
  }
}

TEST_CASE_METHOD(CsvFiles, "CSVIter's labels", "[csv]") {
  const std::string data = "1,2,3\n4,5,6\n";
  CHECK(open(data).pass().labels == Floats{0, 0});
  CHECK_THROWS_WITH(open(data, {}, "7\n").pass(),
                    ContainsSubstring("labels.csv': expected a label for each row") &&
                        ContainsSubstring("found only 1"));
  const DataIterator iterator =
      open(data, {{"data_shape", "(3, 1)"}, {"label_shape", "(2,)"}}, "7,8\n9,10\n");
  REQUIRE(iterator.next());
  CHECK(iterator.data().shape() == Shape{1, 3, 1});
  CHECK(iterator.label().shape() == Shape{1, 2});
}

TEST_CASE_METHOD(CsvFiles, "CSVIter reads integers exactly", "[csv]") {
  const std::string data = "9007199254740993,-2,3.0\n";
  const DataIterator iterator = open(data, {{"dtype", "int64"}});
  REQUIRE(iterator.next());
  CHECK(iterator.data().values<int64_t>() == std::vector<int64_t>{9007199254740993, -2, 3});
  CHECK(iterator.label().dtype() == kInt64);
  CHECK_THROWS_WITH(open(data, {{"dtype", "int32"}}).next(), ContainsSubstring("fits int32"));
  CHECK_THROWS_WITH(open("1,2,3.5", {{"dtype", "int32"}}).next(), ContainsSubstring("'3.5'"));
}

TEST_CASE_METHOD(CsvFiles, "CSVIter reads a directory in the order of its names", "[csv]") {
  REQUIRE(mkdir((folder / "parts").c_str(), 0700) == 0);
  folder.write("parts/b.csv", "x;y;z\n4;5;6");
  folder.write("parts/a.csv", "x,y,z\n1,2,3");
  folder.write("parts/_SUCCESS", "");
  folder.write("parts/.hidden", "7");
  CHECK(open("", {{"data_csv", folder / "parts"}, {"batch_size", "2"}}).pass().data ==
        Floats{1, 2, 3, 4, 5, 6});
}

TEST_CASE_METHOD(CsvFiles, "CSV rows may straddle the reader's buffers", "[csv]") {
  std::string file;
  Floats expected;
  for (int i = 0; i < 60000; ++i) {
    file += std::to_string(i) + (i % 3 == 2 ? "\r\n" : ",");
    expected.push_back(float(i));
  }
  CHECK(open(file, {{"batch_size", "1000"}}).pass().data == expected);
  CHECK_THROWS_WITH(open(file + "x", {{"batch_size", "1000"}}).pass(),
                    ContainsSubstring("line 20001,"));
}
