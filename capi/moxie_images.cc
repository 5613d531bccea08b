#include <cmath>

#include "data_iter.h"
#include "io/image_iterators.h"
#include "io/image_packer.h"
#include "io/prefetcher.h"
#include "moxie/images.h"
#include "objects.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

struct ListObject : ImageList {
  static constexpr std::string_view kKind = "a list of images";

  explicit ListObject(ImageList list) : ImageList(std::move(list)) {}
};

void return_list(MoxieImageList* out, ImageList list) {
  return_handle(out, std::make_shared<ListObject>(std::move(list)));
}

template <class Kind>
void return_strings(int64_t* count, const char* const** out, std::vector<std::string> strings) {
  required(count, "count") = std::ssize(strings);
  required(out, "the strings") = keep_strings<Kind>(std::move(strings));
}

std::shared_ptr<const DataNotes> notes_of_handle(DataIterHandle iterator) {
  const auto notes = notes_of(*unlocked_iterator_of(iterator));
  return notes ? notes : std::make_shared<DataNotes>();
}

}  // namespace

int MoxieImageListFromFolder(const char* folder, MoxieImageList* list) {
  return guard(
      [&] { return_list(list, list_image_folder(std::string(text_of(folder, "folder")))); });
}

int MoxieImageListLoad(const char* path, const char* root, MoxieImageList* list) {
  return guard([&] {
    return_list(list, load_image_list(std::string(text_of(path, "path")), root ? root : ""));
  });
}

int MoxieImageListCreate(const char* root, int64_t count, const char* const* paths,
                         const uint64_t* ids, const int64_t* label_counts, const float* labels,
                         int64_t class_count, const char* const* class_names,
                         MoxieImageList* list) {
  return guard([&] {
    ImageList made{.root = root ? root : "",
                   .class_names = strings_of(class_names, class_count, "class_names")};
    for (std::string& path : strings_of(paths, count, "paths")) {
      const size_t i = made.entries.size();
      ImageEntry entry{ids ? ids[i] : i, {0}, std::move(path)};
      narrow<int64_t>(entry.id, "an id");
      if (label_counts) {
        const std::span<const float> own = list_of(labels, label_counts[i], "labels");
        if (own.empty() || !std::ranges::all_of(own, [](float x) { return std::isfinite(x); })) {
          refuse("expected one or more finite labels for {}", quoted_path(entry.path));
        }
        entry.labels.assign(own.begin(), own.end());
        labels += own.size();
      }
      made.entries.push_back(std::move(entry));
    }
    return_list(list, std::move(made));
  });
}

int MoxieImageListFree(MoxieImageList list) {
  return guard([&] { free_handle<ListObject>(list); });
}

int MoxieImageListSave(MoxieImageList list, const char* path) {
  return guard(
      [&] { save_image_list(*object_of<ListObject>(list), std::string(text_of(path, "path"))); });
}

int MoxieImageListGetSize(MoxieImageList list, int64_t* size) {
  return guard([&] { required(size, "size") = std::ssize(object_of<ListObject>(list)->entries); });
}

int MoxieImageListGetRoot(MoxieImageList list, const char** root) {
  return guard(
      [&] { required(root, "root") = keep_text<struct Root>(object_of<ListObject>(list)->root); });
}

int MoxieImageListGetEntry(MoxieImageList list, int64_t index, uint64_t* id, const char** path,
                           int64_t* label_count, const float** labels) {
  return guard([&] {
    const auto object = object_of<ListObject>(list);
    MOXIE_REQUIRE(0 <= index && index < std::ssize(object->entries), ErrorKind::kIndex,
                  "expected an index below the list's size, {}, found {}", object->entries.size(),
                  index);
    const ImageEntry& entry = keep<struct Entry>(object->entries[index]);
    required(id, "id") = entry.id;
    required(path, "path") = entry.path.c_str();
    required(label_count, "label_count") = std::ssize(entry.labels);
    required(labels, "labels") = entry.labels.data();
  });
}

int MoxieImageListGetClassNames(MoxieImageList list, int64_t* count, const char* const** names) {
  return guard([&] {
    return_strings<struct ListClasses>(count, names, object_of<ListObject>(list)->class_names);
  });
}

int MoxieImageIteratorCreate(MoxieImageList list, int64_t option_count, const char* const* keys,
                             const char* const* values, DataIterHandle* iterator) {
  return guard([&] {
    return_iterator(iterator, make_image_list_iterator(object_of<ListObject>(list),
                                                       attributes_of(option_count, keys, values)));
  });
}

int MoxieImageListPack(MoxieImageList list, const char* prefix, int64_t option_count,
                       const char* const* keys, const char* const* values,
                       MoxiePackCallback progress, void* user_data, int64_t* packed,
                       int64_t* skipped_count, const char* const** skipped) {
  return guard([&] {
    const auto object = object_of<ListObject>(list);
    required(packed, "packed");
    required(skipped_count, "skipped_count");
    required(skipped, "skipped");
    const auto goes_on = [&](int64_t done) {
      if (!progress) return true;
      const int status = progress(user_data, done, std::ssize(object->entries));
      MOXIE_REQUIRE(status == MOXIE_CONTINUE || status == MOXIE_STOP,
                    "a callback failed with status {} after {} images", status, done);
      return status == MOXIE_CONTINUE;
    };
    PackResult result = pack_images(
        *object, std::string(text_of(prefix, "prefix")),
        parse_attributes<PackOptions>(attributes_of(option_count, keys, values)), goes_on);
    *packed = result.packed;
    return_strings<struct Unpacked>(skipped_count, skipped, std::move(result.skipped));
  });
}

int MoxieImageEncode(NDArrayHandle image, int64_t option_count, const char* const* keys,
                     const char* const* values, int64_t* size, const void** bytes) {
  return guard([&] {
    const auto encoding = parse_attributes<Encoding>(attributes_of(option_count, keys, values));
    const Array array = array_of(image);
    const Shape& shape = array.shape();
    const int64_t channels = shape.rank() == 2 ? 1 : shape.rank() == 3 ? shape[2] : 0;
    if (array.dtype() != DType::kUInt8 || (channels != 1 && channels != 3)) {
      refuse("expected uint8 of shape (height, width) or (height, width, 1 or 3), found {}",
             array.type());
    }
    array.read([&](std::span<const std::byte> pixels) {
      const std::string& encoded = keep<struct Encoded>(encoding.encode(
          {reinterpret_cast<const uint8_t*>(pixels.data()), shape[0], shape[1], channels}));
      required(size, "size") = std::ssize(encoded);
      required(bytes, "bytes") = encoded.data();
    });
  });
}

int MoxieDataIterGetClassNames(DataIterHandle iterator, int64_t* count, const char* const** names) {
  return guard([&] {
    return_strings<struct Classes>(count, names, notes_of_handle(iterator)->class_names);
  });
}

int MoxieDataIterGetBatchCount(DataIterHandle iterator, int64_t* count) {
  return guard(
      [&] { required(count, "count") = iterator_of(iterator)->batches_per_epoch().value_or(-1); });
}

int MoxieDataIterGetSkipped(DataIterHandle iterator, int64_t* count, int64_t* message_count,
                            const char* const** messages) {
  return guard([&] {
    SkippedRows skipped = notes_of_handle(iterator)->skipped();
    required(count, "count") = skipped.count;
    return_strings<struct Skipped>(message_count, messages, std::move(skipped.messages));
  });
}
