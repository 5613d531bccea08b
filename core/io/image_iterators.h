#pragma once

#include "io/image_list.h"
#include "io/iterator.h"

namespace moxie {

// An ImageFolderIter over the list. `attributes` are the iterator's, without the paths.
std::unique_ptr<Iterator> make_image_list_iterator(std::shared_ptr<const ImageList> list,
                                                   const AttributeMap& attributes);

}  // namespace moxie
