// CSV files, which the library describes and then streams.

#include <moxie/tables.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "dataset.h"
#include "text.h"

namespace moxie::cli {
namespace {

using Json = nlohmann::json;
using Kind = Labels::Kind;

constexpr size_t kMostCategories = 100;
constexpr size_t kMostNumberedClasses = 20;  // a label with more whole numbers is a quantity

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json describe(const std::string& path, Options options) {
  const char* text = nullptr;
  check(MoxieTableDescribe(path.c_str(), options.size(), options.keys(), options.values(), &text));
  return Json::parse(text);
}

bool has_name(const Json& column) {
  return column["name"].is_string() && !column["name"].get<std::string>().empty();
}

// Its name, or its number if that does not set it apart.
Json key_of(const Json& column, const Json& table) {
  const Json& name = column["name"];
  const auto is_namesake = [&](const Json& other) { return other["name"] == name; };
  const bool is_unique =
      has_name(column) &&
      std::count_if(table["columns"].begin(), table["columns"].end(), is_namesake) == 1;
  return is_unique ? name : column["number"];
}

std::string as_text(const Json& key) {
  return key.is_string() ? key.get<std::string>() : key.dump();
}

// Row numbers tell nothing about new rows, and give the label away where a file is sorted by it.
bool is_identifier(const Json& column) {
  if (!column["name"].is_string()) return false;
  const std::string name = column["name"];
  const std::string lower = to_lower(name);
  return (name.empty() && column["number"] == 1) || lower == "id" || lower == "unnamed: 0" ||
         lower.ends_with("_id") || lower.ends_with(" id") || name.ends_with("Id");
}

// A few texts among its numbers are faults, which reading it will point out.
bool is_numeric(const Json& column) {
  return column["numbers"] > 0 && column["numbers"] >= column["texts"];
}

bool has_categories(const Json& column) {
  return column["numbers"] == 0 && column["texts"] > 0 && column["categories"].is_array();
}

bool has_few(const Json& names, size_t most, int64_t rows) {
  return names.is_array() && names.size() <= most && 2 * static_cast<int64_t>(names.size()) <= rows;
}

Kind likely_kind(const Json& label, int64_t rows) {
  if (!is_numeric(label)) return Kind::kClasses;
  if (!has_few(label["classes"], kMostNumberedClasses, rows)) return Kind::kNumbers;
  const auto is_whole = [](const Json& name) {
    return as_text(name).find_first_of(".,") == std::string::npos;
  };
  return std::all_of(label["classes"].begin(), label["classes"].end(), is_whole) ? Kind::kClasses
                                                                                 : Kind::kNumbers;
}

class TableData : public Dataset {
 public:
  TableData(const DataFlags& flags, const Request& request) : flags_(flags.table) {
    path = flags.paths.front();
    default_network = "mlp";
    dialect_ = {{"separator", flags_.separator}, {"decimal_mark", flags_.decimal_mark}};
    if (flags_.header_lines) dialect_["header_lines"] = std::to_string(*flags_.header_lines);
    if (!flags_.label.empty() && !flags.label_file.empty()) {
      fail("the labels are either a column, with --label, or a --label-file");
    }

    recipe = request.recipe;
    if (!flags_.label.empty() || !flags.label_file.empty()) recipe["label_column"] = flags_.label;
    choose_columns();
    const Json table = describe(path, options_);
    rows = table["rows"];
    if (request.makes_recipe) make_recipe(table);
    follow_recipe(table, request.makes_recipe || !request.recipe.empty());

    if (!flags.label_file.empty()) {
      take_label_file(flags.label_file, request);
    } else if (table["label"].is_object()) {
      take_label_column(table["label"], request);
      default_holdout = 0.2;
    } else if (request.needs_labels) {
      std::vector<std::string> names;
      for (const Json& column : table["columns"]) names.push_back(as_text(key_of(column, table)));
      fail("'{}' needs labels: set --label to one of {}, or name a {}", path, some_of(names),
           request.is_for_training ? "--label-file" : "--val-label-file");
    }
  }

  Batches open(const Reading& reading) const override {
    const int64_t held = held_out_count(reading.holdout, rows);
    const int64_t count = reading.takes_held_out ? held : rows - held;
    Batches batches{.rows = count, .batch_size = std::min(reading.batch_size, count)};
    Options options = options_;
    options["data_csv"] = path;
    options["data_shape"] = to_text(reading.row_shape);
    options["batch_size"] = std::to_string(batches.batch_size);
    options["round_batch"] = "0";
    options["shuffle"] = reading.shuffles ? "1" : "0";
    options["seed"] = std::to_string(reading.seed);
    options["holdout"] = fmt::to_string(reading.holdout);
    options["subset"] = reading.takes_held_out ? "validation" : "train";
    batches.iterator = make_iterator("CSVIter", options);
    return batches;
  }

 private:
  // The top of the file with these columns; null if it lacks any of them.
  Json try_columns(const std::string& columns, const std::string& label) const {
    Options options = dialect_;
    options["columns"] = columns;
    options["label_column"] = label;
    options["max_rows"] = "0";
    try {
      return describe(path, options);
    } catch (const std::runtime_error&) {
      return nullptr;
    }
  }

  void choose_columns() {
    options_ = dialect_;
    if (recipe["columns"].empty()) {
      options_["columns"] = dump(flags_.columns);
      options_["ignore_columns"] = dump(flags_.ignored);
    } else {
      match_columns();
      options_["columns"] = recipe["columns"];
    }
    options_["label_column"] = recipe["label_column"];
  }

  // Finds the model's columns: by name or, where the model or the file has none, by their order.
  void match_columns() {
    const Json wanted = Json::parse(recipe["columns"]);
    const bool has_names =
        std::any_of(wanted.begin(), wanted.end(), [](auto& key) { return key.is_string(); });
    if (flags_.label.empty() && try_columns(recipe["columns"], recipe["label_column"]).is_null()) {
      recipe["label_column"] = "";
    }
    Json found = try_columns(recipe["columns"], recipe["label_column"]);
    if (!found.is_null() && (has_names || as_text(found["width"]) == recipe["table_width"])) return;

    Options options = dialect_;
    options["columns"] = dump(flags_.columns);
    options["ignore_columns"] = dump(flags_.ignored);
    options["label_column"] = recipe["label_column"] = flags_.label;
    options["max_rows"] = "0";
    found = describe(path, options);
    const Json& columns = found["columns"];
    // The library's message will say which name is missing.
    if (has_names && flags_.columns.empty() && !columns.empty() && columns[0]["name"].is_string())
      return;
    if (columns.size() != wanted.size()) {
      fail(
          "'{}' has {} values in a row, but the model takes {}; choose them with --columns or "
          "--ignore",
          path, columns.size(), wanted.size());
    }
    const Json categories = Json::parse(recipe["categories"].empty() ? "{}" : recipe["categories"]);
    Json keys = Json::array();
    Json renamed = Json::object();
    for (size_t i = 0; i < wanted.size(); ++i) {
      keys.push_back(key_of(columns[i], found));
      if (categories.contains(as_text(wanted[i])))
        renamed[as_text(keys[i])] = categories[as_text(wanted[i])];
    }
    recipe["columns"] = dump(keys);
    recipe["categories"] = dump(renamed);
  }

  void make_recipe(const Json& table) {
    const bool is_chosen = !flags_.columns.empty();
    Json keys = Json::array();
    Json categories = Json::object();
    std::vector<std::string> left_out;
    scaling.fills_gaps = true;
    for (const Json& column : table["columns"]) {
      const Json key = key_of(column, table);
      const bool is_useful =
          is_numeric(column) ||
          (has_categories(column) && has_few(column["categories"], kMostCategories, rows));
      if (!is_chosen && (is_identifier(column) || !is_useful)) {
        left_out.push_back(as_text(key));
        continue;
      }
      keys.push_back(key);
      if (has_categories(column)) {
        categories[as_text(key)] = column["categories"];
        point_out_slips(column["categories"], column);
        scaling.mean.resize(scaling.mean.size() + column["categories"].size(), 0);
        scaling.deviation.resize(scaling.mean.size(), 1);
      } else {
        const float deviation = column["numbers"] > 0 ? column["deviation"].get<float>() : 0;
        scaling.mean.push_back(column["numbers"] > 0 ? column["mean"].get<float>() : 0);
        scaling.deviation.push_back(deviation > 0 ? deviation : 1);
      }
    }
    if (keys.empty() && !left_out.empty()) {
      fail("'{}' has no column of numbers or categories to learn from, only {}", path,
           some_of(left_out));
    }
    if (!left_out.empty()) {
      remarks.push_back(fmt::format("Leaving out the columns {}: identifiers, free text or empty",
                                    some_of(left_out)));
    }
    recipe["columns"] = dump(keys);
    recipe["categories"] = dump(categories);
    recipe["table_width"] = as_text(table["width"]);
    if (const Json& label = table["label"];
        label.is_object() && has_name(label) &&
        std::find(keys.begin(), keys.end(), label["name"]) == keys.end()) {
      recipe["label_column"] = label["name"];
    }
  }

  void point_out_slips(const Json& names, const Json& column) {
    std::map<std::string, std::string> spellings;
    for (const std::string& name : names.get<std::vector<std::string>>()) {
      const std::string plain = to_lower(name.substr(0, name.find_last_not_of('.') + 1));
      if (const auto [first, is_new] = spellings.emplace(plain, name); !is_new) {
        remarks.push_back(fmt::format("Taking {} in column {} for different names",
                                      some_of({first->second, name}), as_text(column["number"])));
        return;
      }
    }
  }

  void follow_recipe(const Json& table, bool is_standardized) {
    if (flags_.fill == "mean" && !is_standardized) {
      fail("--fill mean needs a model that 'moxie train' made for a table; give a number");
    }
    if (!flags_.fill.empty()) recipe["fill_value"] = flags_.fill == "mean" ? "nan" : flags_.fill;
    if (!recipe["fill_value"].empty()) options_["fill_value"] = recipe["fill_value"];

    int64_t width = std::ssize(table["columns"]);
    if (!recipe["columns"].empty()) {
      options_["columns"] = recipe["columns"];
      options_["categories"] = recipe["categories"];
      width = std::ssize(Json::parse(recipe["columns"]));
      for (const Json& names :
           Json::parse(recipe["categories"].empty() ? "{}" : recipe["categories"])) {
        width += std::ssize(names) - 1;
      }
    }
    if (width == 0) fail("'{}' has no column besides its label", path);
    row_shape = {width};
  }

  void take_label_column(const Json& label, const Request& request) {
    const Kind kind = request.kind == Kind::kNone ? likely_kind(label, rows) : request.kind;
    // New rows often come with the label's column, empty.
    const bool is_sound = label["missing"] == 0 && (kind == Kind::kClasses || label["texts"] == 0);
    if (!is_sound && !request.needs_labels && flags_.label.empty()) {
      options_["label_column"] = "";
    } else if (kind == Kind::kNumbers) {
      labels = is_numeric(label) ? Labels::numbers(label["mean"], label["deviation"])
                                 : Labels::numbers(0, 1);
    } else {
      if (!label["classes"].is_array() || label["classes"].empty()) {
        fail("'{}': expected from 1 to 100,000 classes in column {}", path,
             as_text(label["number"]));
      }
      point_out_slips(label["classes"], label);
      std::vector<std::string> names = label["classes"];
      // Among numbered classes, NA or a text is a fault, which reading will point out.
      if (is_numeric(label)) {
        std::erase_if(names, [](auto& name) {
          return name.find_first_of("0123456789") == std::string::npos;
        });
      }
      labels = Labels::named(request.classes.empty() ? names : request.classes);
      options_["classes"] = dump(labels.names);
    }
  }

  void take_label_file(const std::string& file, const Request& request) {
    options_["label_csv"] = file;
    const Batches batches = open({.row_shape = row_shape, .batch_size = 256});
    std::vector<float> values;
    for (Batch batch = next_batch(batches.iterator); batch.data;
         batch = next_batch(batches.iterator)) {
      std::ranges::copy(values_of(batch.labels), std::back_inserter(values));
    }
    values.resize(rows);
    if (request.kind != Kind::kNumbers) {
      labels = Labels::numbered(values, file);
      return;
    }
    double mean = 0;
    double variance = 0;
    for (const float value : values) mean += value / static_cast<double>(rows);
    for (const float value : values)
      variance += (value - mean) * (value - mean) / static_cast<double>(rows);
    labels = Labels::numbers(mean, std::sqrt(variance));
  }

  TableFlags flags_;
  Options dialect_;
  Options options_;  // of the description, and then of CSVIter
};

}  // namespace

std::unique_ptr<Dataset> open_table(const DataFlags& flags, const Request& request) {
  return std::make_unique<TableData>(flags, request);
}

}  // namespace moxie::cli
