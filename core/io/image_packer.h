// From a list of image files to one file of records.
#pragma once

#include "base/function_ref.h"
#include "image/codec.h"
#include "io/image_list.h"

namespace moxie {

struct PackOptions {
  int resize = 0;
  bool center_crop = false;
  Encoding encoding;
  bool pass_through = false;
  bool shuffle = false;
  int64_t seed = 0;
  bool skip_damaged = false;

  void declare(Schema& schema);
};

struct PackResult {
  int64_t packed = 0;
  std::vector<std::string> skipped;  // a message for each
};

// Writes the .rec, .idx, .lst and .classes files of the prefix, or none of them. If `progress`,
// which gets the number of images done, returns false, nothing is packed.
PackResult pack_images(const ImageList& list, const std::string& prefix, const PackOptions& options,
                       FunctionRef<bool(int64_t done)> progress);

}  // namespace moxie
