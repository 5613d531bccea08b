// What a table holds, found by reading it once.
#pragma once

#include <string>

#include "io/csv_table.h"

namespace moxie::csv {

// The distinct names in a column: by value if all are numbers, and otherwise by their bytes.
Names find_classes(Table& table, int64_t column);

// The JSON of MoxieTableDescribe.
std::string describe_table(const std::string& path, const AttributeMap& options);

}  // namespace moxie::csv
