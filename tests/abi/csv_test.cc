#include <fmt/format.h>
#include <moxie/images.h>
#include <moxie/tables.h>
#include <sys/stat.h>

#include <catch2/catch_approx.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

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

  DataIterator table(const std::string& data, Attributes options) const {
    options.insert({{"data_shape", "()"}, {"round_batch", "0"}});
    return open(data, options);
  }

  nlohmann::json describe(const std::string& data, const Attributes& options = {}) const {
    KeyValues text(options);
    const char* json = nullptr;
    ok(MoxieTableDescribe(folder.write("data.csv", data).c_str(), text.count, text.keys.data(),
                          text.values.data(), &json));
    return nlohmann::json::parse(json);
  }
};

const std::string trees =
    "id,size,kind,age\nt1,1.5,pine,10\nt2,2.5,\"oak, red\",20\nt3,5,pine,30\n";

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
      "\f\n1.5,-2,3\n\f\n\v,\"\n\",\n4,0.25,6000\n\f",
      "x,\"y, in m\",z\n1.5,-2,3\n4,0.25,6000\n",
      "label,1x1,1x2\n1.5,-2,3\n4,0.25,6000\n",
      "# 2 rows,3\n1.5,-2,3\n4,0.25,6000\n",
      "Sales 2024\nExported on May 5, 2024\n\nx;y;z\n1,5;-2;3\n4;0,25;6000\n",
      "sep=;\nSales;;\n;;\n;y;z\n1.5;-2;3\n4;0.25;6000\n",
      "x|y|z\n1.5|-2|3\n4|0.25|6000\n",
      "\"x\n(m)\",y,z\n1.5,-2,3\n4,0.25,6000\n",
      "特徴1,特徴2,特徴3\n1.5,-2,3\n4,0.25,6000\n",
      "1,50 €;\u22122;3\n4;25\u00A0%;6\u202F000\n",
      "1.5,2-,3\n4,0.25,6000\n",
      "$1.50,(2),3\n4,25%,6'000\n",
  };
  for (const std::string& file : files) {
    CAPTURE(file);
    CHECK(open(file).pass().data == Floats{1.5, -2, 3, 4, 0.25, 6000});
    CHECK(table(file, {}).pass().data == Floats{1.5, -2, 3, 4, 0.25, 6000});
  }
}

TEST_CASE_METHOD(CsvFiles, "faulty CSV gives the file, line and column", "[csv]") {
  const std::pair<std::string, std::string> cases[] = {
      {"1,2,3\n4,5,\n", "line 2, column 3: expected a number, found an empty cell"},
      {"1,2,3\n4,5\n", "line 2, column 3: expected 3 cells in the row, found 2"},
      {"a,b,c\n4,x,6\n", "line 2, column 2 ('b'): expected a number, found 'x'"},
      {"1,2,3\n4,\"5,6\n7,8,9\n", "line 2, column 2: expected a closing quote"},
      {"1,2,3\n4,\"5,6\n7,\"8\",9\n", "line 2, column 2: expected a closing quote"},
      {"1,2,3\r\n\r\n4,,6\r\n", "line 3, column 2: expected a number, found an empty cell"},
      {"1,2,3\n4,5,6,7\n", "line 2, column 4: expected 3 cells in the row, found 4"},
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
      {"1,2\n4,5,6\n", "line 1, column 3: expected 3 cells"},
      {"x,2\n4,5,6\n", "line 1, column 1: expected a number, found 'x'"},
      {"1 2 3\n4 5 6\n", "line 1, column 2: expected 3 cells"},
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
  CHECK_THROWS(open("x,y,z\n4,5,6\n", {{"header_lines", "0"}}).pass());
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

TEST_CASE_METHOD(CsvFiles, "CSV numbers are rounded as strtod rounds them", "[csv]") {
  std::mt19937_64 random(1);
  std::string file;
  Floats expected;
  for (int i = 0; i < 6000; ++i) {
    const double value = std::ldexp(double(int64_t(random())), int(random() % 220) - 190);
    const char* const formats[] = {"{}",     "{:.18e}", "{:.6f}", "{:.30f}",
                                   "{:.9g}", "{:.0f}",  "{:E}"};
    const std::string text = fmt::format(fmt::runtime(formats[i % 7]), value);
    file += text + (i % 3 == 2 ? "\n" : ",");
    expected.push_back(float(std::strtod(text.c_str(), nullptr)));
  }
  CHECK(open(file, {{"batch_size", "100"}}).pass().data == expected);
}

TEST_CASE_METHOD(CsvFiles, "a fill value stands for what is missing, and for nothing else",
                 "[csv]") {
  const Attributes fill{{"fill_value", "-1"}};
  CHECK(open("1,,\n4,NA,nan\n7\nx,#DIV/0!,9\n", fill).pass().data ==
        Floats{1, -1, -1, 4, -1, -1, 7, -1, -1, -1, -1, 9});
  for (const char* file : {"1,2,3\n4,5,6,7\n", "1,2,3\n4,5 kg,6\n", "id,2023,2024\n4,5,6\n"}) {
    CHECK_THROWS_WITH(open(file, fill).pass(), ContainsSubstring("expected"));
  }
  CHECK_THROWS_WITH(table("x,y\n1,2\n3,\n", {{"fill_value", "0"}, {"label_column", "y"}}).pass(),
                    ContainsSubstring("line 3, column 2 ('y'): expected a number"));
  CHECK_THROWS_WITH(open("1,2,3", {{"fill_value", "0.5"}, {"dtype", "int32"}}),
                    ContainsSubstring("fill_value that fits int32"));
  CHECK(std::isnan(open("1,nan,3").pass().data[1]));
  CHECK_THROWS_WITH(table("1,nan,3", {}).pass(), ContainsSubstring("set fill_value"));
}

TEST_CASE_METHOD(CsvFiles, "whole numbers of every length are exact", "[csv]") {
  const DataIterator iterator =
      open("0,9,98,907,9876,98765,987654,9999999,98765432,007,-5,1e2,123456789\n",
           {{"data_shape", "13"}, {"dtype", "int32"}});
  REQUIRE(iterator.next());
  CHECK(iterator.data().values<int32_t>() ==
        std::vector{0, 9, 98, 907, 9876, 98765, 987654, 9999999, 98765432, 7, -5, 100, 123456789});
  for (const char* file : {"1:,2,345678\n", "1/,2,345678\n", "1\xB0,2,345678\n"}) {
    CHECK_THROWS_WITH(open(file).pass(), ContainsSubstring("column 1: expected a number"));
  }
}

TEST_CASE_METHOD(CsvFiles, "rows of 25 columns that end in empty cells", "[csv]") {
  std::string start;
  for (int column = 0; column < 24; ++column) start += "1,";
  const std::string file = start + "2\n" + start + "\n";
  CHECK_THROWS_WITH(open(file, {{"data_shape", "25"}}).pass(),
                    ContainsSubstring("data.csv': line 2, column 25: expected a number"));
  CHECK(open(file, {{"data_shape", "25"}, {"fill_value", "7"}}).pass().data.back() == 7);
}

TEST_CASE_METHOD(CsvFiles, "columns are chosen by name or number", "[csv]") {
  for (const Attributes& options :
       {Attributes{{"label_column", "age"}, {"columns", "size"}},
        Attributes{{"label_column", "-1"}, {"ignore_columns", "id, kind"}},
        Attributes{{"label_column", "4"}, {"ignore_columns", "('id', 3)"}},
        Attributes{{"label_column", "age"}, {"columns", R"(["size"])"}, {"data_shape", "1"}}}) {
    const Pass pass = table(trees, options).pass();
    CHECK(pass.data == Floats{1.5, 2.5, 5});
    CHECK(pass.labels == Floats{10, 20, 30});
  }
  CHECK(table(trees, {{"columns", "Age,SIZE"}}).pass().data == Floats{10, 1.5, 20, 2.5, 30, 5});

  const std::pair<Attributes, std::string> mistakes[] = {
      {{{"label_column", "ages"}}, "found 'id', 'size', 'kind', 'age'; did you mean 'age'?"},
      {{{"label_column", "0"}}, "from 1 to 4"},
      {{{"label_column", "age"}, {"columns", "age"}}, "'age' named twice"},
      {{{"label_column", "age"}}, "line 2, column 1 ('id'): expected a number, found 't1'"},
      {{{"label_column", "kind"}, {"columns", "age"}}, "set classes"},
      {{{"columns", "age"}, {"data_shape", "2"}}, "expected 2 values in a row"},
      {{{"columns", "['age]"}}, "expected a list of names"},
      {{{"ignore_columns", "1,2,3,4"}}, "expected a column of data"},
  };
  for (const auto& [options, message] : mistakes) {
    CHECK_THROWS_WITH(table(trees, options).pass(), ContainsSubstring(message));
  }
}

TEST_CASE_METHOD(CsvFiles, "names become labels and categories", "[csv]") {
  Attributes options{{"label_column", "kind"}, {"columns", "age"}, {"classes", "auto"}};
  CHECK(table(trees, options).pass().labels == Floats{1, 0, 1});
  CHECK(table("age,kind\n1,10\n2,9\n3,9.0\n", options).pass().labels == Floats{1, 0, 0});
  const DataIterator iterator = table(trees + "t4,1,pine\u00A0,2\n", options);
  int64_t count = 0;
  const char* const* names = nullptr;
  ok(MoxieDataIterGetClassNames(iterator.get(), &count, &names));
  CHECK(std::vector<std::string>(names, names + count) ==
        std::vector<std::string>{"oak, red", "pine"});
  options["classes"] = "['pine', 'elm', 'oak, red']";
  CHECK(table(trees, options).pass().labels == Floats{0, 2, 0});
  options["classes"] = "pine,oak";
  CHECK_THROWS_WITH(table(trees, options).pass(),
                    ContainsSubstring("line 3, column 3 ('kind'): expected one of the 2 classes"));

  options = {{"columns", "kind,age"}, {"categories", "{'kind': ['elm', 'pine']}"}};
  CHECK_THROWS_WITH(table(trees, options).pass(), ContainsSubstring("2 categories"));
  options["fill_value"] = "9";
  CHECK(table(trees, options).pass().data == Floats{0, 1, 10, 0, 0, 20, 0, 1, 30});
}

TEST_CASE_METHOD(CsvFiles, "a table with text loses no row to its header", "[csv]") {
  const Attributes options{{"columns", "2"}, {"fill_value", "0"}};
  for (const char* file : {"Trees;;\n\nid;n;note\na;;x\nb;2;y\n",
                           "id,n,note\na,,\"two\n\nlines\"\nb,2,a;b;c\n", "a,NA,x\nb,2,y\n"}) {
    CAPTURE(file);
    CHECK(table(file, options).pass().data == Floats{0, 2});
  }
  CHECK_THROWS_WITH(table("a,,x\nb,2,y\n", options), ContainsSubstring("set header_lines"));
  CHECK_THROWS_WITH(table("id,n,note\nunit,kg,text\nb,2,y\n", options),
                    ContainsSubstring("set header_lines"));
  CHECK(table("id,2023,2024\n4,5,6\n", {{"label_column", "id"}}).pass().data == Floats{5, 6});
  CHECK(
      table("Trees\nid,n\nunit,kg\nb,2\n", {{"columns", "n"}, {"header_lines", "3"}}).pass().data ==
      Floats{2});
}

TEST_CASE_METHOD(CsvFiles, "CSVIter shuffles uniformly, by its seed", "[csv]") {
  const DataIterator iterator =
      open("0\n1\n2\n", {{"data_shape", "1"}, {"shuffle", "1"}}, "0\n1\n2\n");
  std::map<Floats, int> counts;
  for (int i = 0; i < 1200; ++i) {
    const Pass pass = iterator.pass();
    REQUIRE(pass.labels == pass.data);
    ++counts[pass.data];
  }
  CHECK(counts.size() == 6);
  for (const auto& [order, count] : counts) CHECK(std::abs(count - 200) < 50);  // 4 deviations

  const auto order = [&](const char* seed) {
    return table(ten_rows, {{"shuffle", "1"}, {"seed", seed}}).pass().data;
  };
  CHECK(order("1") == order("1"));
  CHECK(order("1") != order("2"));
}

TEST_CASE_METHOD(CsvFiles, "subsets and parts of many files hold each row once", "[csv]") {
  REQUIRE(mkdir((folder / "parts").c_str(), 0700) == 0);
  for (int file = 0; file < 40; ++file) {
    std::string text = "x,note,y\r\n";
    for (int row = 5 * file; row < 5 * file + 5; ++row) {
      text += fmt::format("{0},\"{1}\n\",{0}\r\n", row, std::string(row % 7 * 300, 'a'));
    }
    folder.write(fmt::format("parts/{:02}.csv", file), text);
  }
  Attributes options{{"data_csv", folder / "parts"},
                     {"label_column", "y"},
                     {"columns", "x"},
                     {"shuffle", "1"},
                     {"holdout", "0.25"},
                     {"num_parts", "2"}};
  Floats all;
  for (const auto& [subset, size] : {std::pair("train", 75), std::pair("validation", 25)}) {
    for (const char* part : {"0", "1"}) {
      options["subset"] = subset;
      options["part_index"] = part;
      const Pass pass = table("", options).pass();
      CHECK(std::ssize(pass.data) == size);
      CHECK(pass.labels == pass.data);
      CHECK(Floats(pass.indices.begin(), pass.indices.end()) == pass.data);
      all.insert(all.end(), pass.data.begin(), pass.data.end());
    }
  }
  CHECK(std::set(all.begin(), all.end()).size() == 200);

  folder.write("parts/99.csv", "y,note,x\n1,a,2\n");
  CHECK_THROWS_WITH(table("", options), ContainsSubstring("99.csv': expected the columns of"));
  CHECK_THROWS_WITH(table(ten_rows, {{"subset", "validation"}}), ContainsSubstring("holdout 0"));
  CHECK_THROWS_WITH(table(ten_rows, {{"part_index", "1"}}), ContainsSubstring("below num_parts"));
}

TEST_CASE_METHOD(CsvFiles, "a table is described", "[csv]") {
  using Json = nlohmann::json;
  const Json table = describe(trees + "t4,NA,elm,1e9\n", {{"label_column", "kind"}});
  CHECK(table["rows"] == 4);
  CHECK(table["label"]["classes"] == Json{"elm", "oak, red", "pine"});
  REQUIRE(table["columns"].size() == 3);
  CHECK(table["columns"][0]["texts"] == 4);
  CHECK(table["columns"][0]["mean"].is_null());
  CHECK(table["columns"][0]["categories"] == Json{"t1", "t2", "t3", "t4"});
  const Json& size = table["columns"][1];
  CHECK(size["name"] == "size");
  CHECK(size["numbers"] == 3);
  CHECK(size["missing"] == 1);
  CHECK(size["mean"] == 3);
  CHECK(size["deviation"].get<double>() == Catch::Approx(std::sqrt(6.5 / 3)));
  CHECK(table["columns"][2]["number"] == 4);

  CHECK(describe("1000000000001\n1000000000003\n")["columns"][0]["deviation"] == 1);
  CHECK(describe("1,2\n", {{"max_rows", "0"}})["columns"][1]["name"].is_null());
  CHECK(describe("Gr\xF6n,b\n1,2\n")["columns"][0]["name"] == "Gr\uFFFDn");
  CHECK_THROWS_WITH(describe("a,b\n1,gr\xFCn\n", {{"label_column", "b"}}),
                    ContainsSubstring("line 2, column 2 ('b'): expected a class name in UTF-8"));
  CHECK_THROWS_WITH(describe(trees + "Total,9,,60\n"), ContainsSubstring("line 5: expected data"));
  CHECK(describe("a,b\nTotal,1\nTotal,2\n")["rows"] == 2);
  CHECK_THROWS_WITH(describe(trees, {{"label", "kind"}}), ContainsSubstring("'label'"));
}

TEST_CASE_METHOD(CsvFiles, "a table of nothing but white space has no rows", "[csv]") {
  for (const std::string file : {" \t\n", "\f\f", "\v,\v\n", "\"\n\"\n"}) {
    CAPTURE(file);
    CHECK_THROWS_WITH(describe(file), ContainsSubstring("expected rows of numbers, found none"));
    CHECK_THROWS_WITH(table(file, {}), ContainsSubstring("expected rows of numbers, found none"));
  }
}

TEST_CASE_METHOD(CsvFiles, "large batches give the same rows, however few are unusual", "[csv]") {
  constexpr int kRows = 900;
  constexpr int kColumns = 100;
  std::mt19937 random(1);
  std::string text;
  Floats expected;
  for (int i = 0; i < kRows * kColumns; ++i) {
    const int number = static_cast<int>(random() % 1000);
    const std::pair<std::string, float> forms[] = {{fmt::format("{}", number), number},
                                                   {fmt::format("\"{}\"", number), number},
                                                   {fmt::format("{}.5", number), number + 0.5},
                                                   {"", -1}};
    const auto& [cell, value] = forms[i > kColumns && random() % 500 == 0 ? 1 + random() % 3 : 0];
    text += cell + (i % kColumns == kColumns - 1 ? "\n" : ",");
    expected.push_back(value);
  }
  const Attributes options{{"data_shape", "(100,)"}, {"batch_size", "450"}, {"fill_value", "-1"}};
  CHECK(open(text, options).pass().data == expected);
  text.insert(text.size() - 1, " kg");
  CHECK_THROWS_WITH(open(text, options).pass(), ContainsSubstring("line 900, column 100"));
}

TEST_CASE_METHOD(CsvFiles, "decimals of every length are rounded as strtod does", "[csv]") {
  constexpr int kColumns = 6;
  std::mt19937 random(2);
  const auto digits = [&] {
    std::string text(1 + random() % 9, '0');
    for (char& digit : text) digit = static_cast<char>('0' + random() % 10);
    return text;
  };
  std::string text = "0.5,0.5,0.5,0.5,0.5,0.5\n";
  Floats expected(kColumns, 0.5);
  for (int i = 0; i < 999 * kColumns; ++i) {
    std::string cell = (random() % 2 ? "-" : "") + digits();
    if (random() % 4) cell += "." + digits();
    text += cell + (i % kColumns == kColumns - 1 ? "\n" : ",");
    expected.push_back(static_cast<float>(std::stod(cell)));
  }
  CHECK(open(text, {{"data_shape", "(6,)"}, {"batch_size", "100"}}).pass().data == expected);
}
