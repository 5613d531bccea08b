// Padding with a chosen value, in place of rows from the start of a pass.
#pragma once

#include "io/iterator.h"

namespace moxie {

// Overwrites the padding rows of each batch's data, and of its labels, where a value is given.
std::unique_ptr<Iterator> with_padding_values(std::unique_ptr<Iterator> source,
                                              std::optional<double> data_value,
                                              std::optional<double> label_value);

}  // namespace moxie
