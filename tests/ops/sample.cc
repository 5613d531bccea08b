#include "ops/sample.h"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <sstream>

#include "support/files.h"

namespace test {
namespace {

const std::map<std::string, int> kDTypes = {
    {"float32", kFloat32}, {"float64", kFloat64}, {"float16", kFloat16}, {"uint8", kUInt8},
    {"int32", kInt32},     {"int8", kInt8},       {"int64", kInt64},     {"bool", kBool}};
const std::set<std::string> kFields = {"gives", "gradients", "heads", "leaves", "into", "infers"};
const std::set<std::string> kMarks = {
    "integers", "own-gradient",  "no-gradient",      "training",    "inference", "random",  "numpy",
    "differs",  "channels-last", "gradient-differs", "interleaved", "eager",     "cpu-only"};

Names words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

// SHAPE[:DTYPE or DOMAIN][=VALUES]
Tensor parse_tensor(const std::string& text) {
  const Names sides = split(text, '=');
  const Names head = split(sides[0], ':');
  Tensor tensor;
  tensor.has_rank = head[0] != "?";
  if (tensor.has_rank && head[0] != "scalar") {
    for (const std::string& extent : split(head[0], 'x')) {
      tensor.shape.push_back(extent == "?" ? -1 : std::stoll(extent));
    }
  }
  if (head.size() > 1 && kDTypes.contains(head[1])) tensor.dtype = kDTypes.at(head[1]);
  if (head.size() > 1 && !tensor.dtype) tensor.domain = head[1];
  if (sides.size() == 1) return tensor;
  for (const std::string& value : split(sides[1], ',')) tensor.values.push_back(std::stod(value));
  REQUIRE(std::ssize(tensor.values) == count_of(tensor.shape));
  return tensor;
}

void parse_column(const std::string& column, Sample& sample) {
  const Names words = words_of(column);
  if (words.empty()) return;
  if (words[0] == "fails") {
    sample.failure = column.substr(column.find(words[1], column.find("fails ") + 5));
  } else if (words[0] == "names") {
    sample.names = {words.begin() + 1, words.end()};
  } else if (kFields.contains(words[0])) {
    std::transform(words.begin() + 1, words.end(), std::back_inserter(sample.fields[words[0]]),
                   parse_tensor);
  } else {
    sample.marks = {words.begin(), words.end()};
    REQUIRE(std::ranges::includes(kMarks, sample.marks));
  }
}

Sample parse_row(const std::string& line) {
  Names columns = split(line, '|');
  columns.resize(std::max<size_t>(columns.size(), 3));
  Sample sample;
  sample.op = words_of(columns[0]).at(0);
  for (const std::string& word : words_of(columns[1])) sample.inputs.push_back(parse_tensor(word));
  for (const std::string& word : words_of(columns[2])) {
    const Names pair = split(word, '=');
    sample.attributes[pair.at(0)] = pair.at(1);
  }
  for (size_t i = 3; i < columns.size(); ++i) parse_column(columns[i], sample);

  std::mt19937 random;
  for (Tensor& input : sample.inputs) {
    if (!input.values.empty() || sample.has("infers")) continue;
    input.values = draw(input.shape, input.domain, random);
  }
  return sample;
}

}  // namespace

Tensor Tensor::of(const Array& array) {
  const Array wide = invoke("Cast", {array}, {{"dtype", "float64"}})[0];
  return {.shape = array.shape(), .dtype = array.dtype(), .values = wide.values<double>()};
}

Array Tensor::array() const {
  const Array result = Array::empty(shape, dtype.value_or(kFloat32));
  return invoke("_copyto", {Array::of(shape, values, kFloat64)}, {}, {result})[0];
}

bool is_floating(int dtype) { return dtype <= kFloat16 || dtype == kBFloat16; }

Names split(const std::string& text, char separator) {
  Names parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

Doubles draw(const Shape& shape, const std::string& domain, std::mt19937& random) {
  static const std::map<std::string, std::pair<double, double>> kRanges = {
      {"", {-2, 2}},     {"positive", {0.5, 2}}, {"index", {0, 3}},
      {"ties", {-1, 3}}, {"unit", {0.1, 0.9}},   {"dominant", {-0.5, 0.5}}};
  const auto [low, high] = kRanges.at(domain);
  std::uniform_real_distribution distribution(low, high);
  Doubles values(count_of(shape));
  for (double& value : values) value = distribution(random);
  if (domain == "index" || domain == "ties") {
    for (double& value : values) value = std::floor(value);
  }
  for (int64_t row = 0; domain == "dominant" && row < count_of(shape) / shape.back(); ++row) {
    values[row * shape.back() + row % shape.end()[-2]] += static_cast<double>(shape.back());
  }
  return values;
}

Samples read_samples(const std::string& path) {
  Samples samples;
  int number = 0;
  std::string comment;
  for (const std::string& line : split(read_file(path), '\n')) {
    ++number;
    if (line.empty()) continue;
    // A row of the reference is too long to read, and the comment before it tells its origin.
    if (line.starts_with('#')) {
      comment = line;
      continue;
    }
    const std::string place =
        fmt::format("{}:{}: {}", path, number, line.size() > 300 ? comment : line);
    INFO(place);
    samples.push_back(parse_row(line));
    samples.back().place = place;
  }
  return samples;
}

// MOXIE_SAMPLES=linalg leaves only samples/linalg.txt.
static bool is_chosen(const std::string& path) {
  const char* name = std::getenv("MOXIE_SAMPLES");
  return !name || path.ends_with(fmt::format("/{}.txt", name));
}

const Samples& table() {
  static const Samples all = [] {
    glob_t files;
    // The bundle that checks a GPU carries its own copy.
    const char* const folder = std::getenv("MOXIE_SAMPLE_DIR");
    const std::string pattern = folder ? folder : MOXIE_SOURCE_DIR "/tests/ops/samples";
    REQUIRE(glob((pattern + "/*.txt").c_str(), 0, nullptr, &files) == 0);
    const Names paths(files.gl_pathv, files.gl_pathv + files.gl_pathc);
    globfree(&files);
    Samples samples;
    for (const std::string& path : paths) {
      if (!is_chosen(path)) continue;
      std::ranges::move(read_samples(path), std::back_inserter(samples));
    }
    return samples;
  }();
  return all;
}

std::string reference_file(const std::string& name) {
  const std::string path = MOXIE_REFERENCE_DIR "/" + name;
  if (access(path.c_str(), R_OK) != 0) SKIP(path << " is absent; `make test` has MXNet write it");
  return path;
}

}  // namespace test
