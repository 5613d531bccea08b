#include <moxie/tables.h>

#include "guard.h"
#include "io/csv_description.h"

using namespace moxie;
using namespace moxie::capi;

int MoxieTableDescribe(const char* path, int64_t option_count, const char* const* keys,
                       const char* const* values, const char** json) {
  return guard([&] {
    const char*& result = required(json, "json");
    result = keep_text<struct TableDescription>(csv::describe_table(
        std::string(text_of(path, "path")), attributes_of(option_count, keys, values)));
  });
}
