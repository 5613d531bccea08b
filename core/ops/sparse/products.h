// Products of a csr matrix, whose time follows its entries and not its width.
#pragma once

#include "array/sparse.h"

namespace moxie {

// Dense. `table` is dense or row_sparse, and has a row for each column of the matrix.
Array multiply_csr(const SparseParts& matrix, const Array& table);

// Row-sparse: the transpose of a matrix of that width, times a dense table.
Array multiply_csr_transposed(const SparseParts& matrix, int64_t width, const Array& table);

}  // namespace moxie
