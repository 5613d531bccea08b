/* Tables in CSV files. See docs/tables.md. Part of moxie/moxie.h. */
#ifndef MOXIE_TABLES_H_
#define MOXIE_TABLES_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reads a file, or a directory of them, once and as CSVIter does. The options are max_rows, and
 * CSVIter's label_column, columns, ignore_columns, header_lines, separator and decimal_mark.
 *
 *   {"rows": 150, "width": 2,
 *    "columns": [{"name": "girth", "number": 1, "numbers": 148, "missing": 2, "texts": 0,
 *                 "mean": 3.1, "deviation": 0.4, "least": 2, "most": 4.4, "categories": ["NA"]}],
 *    "label": {"name": "species", "number": 2, ..., "classes": ["oak", "pine"]}}
 *
 * "width" counts all columns, "columns" are those of the data, and "label" is null without a
 * label_column. "name" is null without a header. Each cell counts as one of "numbers", "missing"
 * and "texts". The statistics are of the numbers, and null if there are none. "categories" are the
 * distinct cells that are neither numbers nor empty, or null past 1,000. "classes" are those of
 * CSVIter's classes=auto, or null past 100,000. Objects may gain keys. */
MOXIE_API int MoxieTableDescribe(const char* path, int64_t option_count, const char* const* keys,
                                 const char* const* values, const char** json);

#ifdef __cplusplus
}
#endif

#endif
