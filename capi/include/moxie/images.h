/* Images: lists of image files, packing them into records, and encoding. See docs/data.md.
 * Part of moxie/moxie.h, whose conventions hold here.
 *
 * To decode, call the operators _cvimread and _cvimdecode. To make batches, use the iterators
 * ImageRecordIter and ImageFolderIter, which have the same attributes but for their source:
 *
 *   ImageRecordIter   path_imgrec, and optionally path_imgidx and path_imglist
 *   ImageFolderIter   path_root (a folder), or path_imglist (a .lst file) and optionally path_root
 *   both              batch_size, data_shape, label_width, shuffle, seed, last_batch_handle,
 *                     skip_damaged, resize, rand_crop, rand_mirror, mean_r, std_r, scale and more
 *
 * The shorter side of an image is scaled to `resize`, and then `data_shape` is cut from the middle.
 * Without `resize`, ImageRecordIter does not scale, and ImageFolderIter scales the image to just
 * cover `data_shape`. MXDataIterGetIndex gives the images' ids.
 */
#ifndef MOXIE_IMAGES_H_
#define MOXIE_IMAGES_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using): this is C. */

/* Image files, each with an id and labels. A list never changes. */
typedef struct MoxieImageListObject* MoxieImageList;

/* `done` of `total` images are behind. Returns MOXIE_CONTINUE or MOXIE_STOP. */
typedef int (*MoxiePackCallback)(void* user_data, int64_t done, int64_t total);

/* NOLINTEND(modernize-use-using) */

/* ---- Lists of images ---- */

/* The image files in a folder, at any depth, sorted by path and with ids from 0. If all are
 * in subfolders, each subfolder is a class, and its place among the sorted names is the label.
 * Otherwise there are no classes, and every label is 0. */
MOXIE_API int MoxieImageListFromFolder(const char* folder, MoxieImageList* list);
/* Reads a .lst file, whose paths start from `root`, or from the file's folder if that is NULL.
 * Class names come from the file beside it that ends in .classes, if there is one. */
MOXIE_API int MoxieImageListLoad(const char* path, const char* root, MoxieImageList* list);
/* `labels` has `label_counts[i]` numbers for image i, one image after the other. `root` may be NULL
 * for the working directory, `ids` for 0, 1, 2..., and `label_counts` for a label of 0 each. */
MOXIE_API int MoxieImageListCreate(const char* root, int64_t count, const char* const* paths,
                                   const uint64_t* ids, const int64_t* label_counts,
                                   const float* labels, int64_t class_count,
                                   const char* const* class_names, MoxieImageList* list);
MOXIE_API int MoxieImageListFree(MoxieImageList list);

/* Writes a .lst file and, if the list has classes, a .classes file with a name on each line. */
MOXIE_API int MoxieImageListSave(MoxieImageList list, const char* path);

MOXIE_API int MoxieImageListGetSize(MoxieImageList list, int64_t* size);
MOXIE_API int MoxieImageListGetRoot(MoxieImageList list, const char** root);
/* `path` starts from the root, unless it is absolute. */
MOXIE_API int MoxieImageListGetEntry(MoxieImageList list, int64_t index, uint64_t* id,
                                     const char** path, int64_t* label_count, const float** labels);
MOXIE_API int MoxieImageListGetClassNames(MoxieImageList list, int64_t* count,
                                          const char* const** names);

/* An ImageFolderIter over the list. The options are its attributes, without the paths. */
MOXIE_API int MoxieImageIteratorCreate(MoxieImageList list, int64_t option_count,
                                       const char* const* keys, const char* const* values,
                                       DataIterHandle* iterator);

/* ---- Packing and encoding ---- */

/* Writes PREFIX.rec, PREFIX.idx, PREFIX.lst and, if the list has classes, PREFIX.classes. Every
 * label of an image is kept, so a detection list needs no option. Options:
 *
 *   resize        Scale down so that the shorter side has this many pixels; 0, the default, is off.
 *   center_crop   Keep the square in the middle.
 *   format        "jpeg", the default, or "png".
 *   quality       Of JPEG, from 1 to 100; 95 by default.
 *   pass_through  Store each file as it is, after checking that it decodes.
 *   shuffle, seed Store the images in a random order.
 *   skip_damaged  Leave out the images that cannot be read, rather than fail.
 *
 * `progress` may be NULL. After a failure, or MOXIE_STOP, no file has changed; a stop succeeds,
 * with `*packed` at 0. `skipped` gets a message for each image that was left out. */
MOXIE_API int MoxieImageListPack(MoxieImageList list, const char* prefix, int64_t option_count,
                                 const char* const* keys, const char* const* values,
                                 MoxiePackCallback progress, void* user_data, int64_t* packed,
                                 int64_t* skipped_count, const char* const** skipped);

/* The bytes of an image file. `image` is uint8, of shape (height, width, 3) for RGB, or
 * (height, width, 1) or (height, width) for grey. Options: format and quality, as above. */
MOXIE_API int MoxieImageEncode(NDArrayHandle image, int64_t option_count, const char* const* keys,
                               const char* const* values, int64_t* size, const void** bytes);

/* ---- Any data iterator ---- */

/* Label i stands for name i. There are none if the data does not name its classes. */
MOXIE_API int MoxieDataIterGetClassNames(DataIterHandle iterator, int64_t* count,
                                         const char* const** names);
/* The batches in the current pass, or -1 if that is not known. Skipping can make them fewer. */
MOXIE_API int MoxieDataIterGetBatchCount(DataIterHandle iterator, int64_t* count);
/* How many damaged records or images `skip_damaged` has left out so far, each counted once, and
 * a message for each of the first 100. */
MOXIE_API int MoxieDataIterGetSkipped(DataIterHandle iterator, int64_t* count,
                                      int64_t* message_count, const char* const** messages);

#ifdef __cplusplus
}
#endif

#endif /* MOXIE_IMAGES_H_ */
