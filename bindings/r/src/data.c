// Iterators and record files.
#include <string.h>

#include "glue.h"

SEXP iterator_create(SEXP name, SEXP options) {
  uint32_t count = 0;
  DataIterCreator* creators = NULL;
  check(MXListDataIters(&count, &creators));
  for (uint32_t i = 0; i < count; ++i) {
    const char *found, *description, **names, **types, **descriptions;
    uint32_t argument_count = 0;
    check(MXDataIterGetIterInfo(creators[i], &found, &description, &argument_count, &names, &types,
                                &descriptions));
    if (strcmp(found, text(name)) != 0) continue;
    RETURN_NEW(ITERATOR, DataIterHandle,
               MXDataIterCreateIter(creators[i], OPTIONS(options), &made));
  }
  Rf_errorcall(R_NilValue, "there is no iterator named %s", text(name));
}

SEXP iterator_of_arrays(SEXP data, SEXP labels, SEXP options) {
  RETURN_NEW(ITERATOR, DataIterHandle,
             MoxieArrayIteratorCreate(HANDLES(data, ARRAY), HANDLES(labels, ARRAY),
                                      OPTIONS(options), &made));
}

SEXP iterator_of_functions(SEXP data_count, SEXP label_count, SEXP functions) {
  RETURN_NEW(ITERATOR, DataIterHandle,
             MoxieCustomIteratorCreate(Rf_asInteger(data_count), Rf_asInteger(label_count),
                                       on_start, on_next, keep(functions), release, &made));
}

SEXP iterator_reset(SEXP iterator) {
  return check(MXDataIterBeforeFirst(handle(iterator, ITERATOR)));
}

// The arrays, of which there are none at the end of a pass, with the padding as an attribute.
SEXP iterator_next(SEXP iterator) {
  int64_t data_count = 0, label_count = 0, padding = 0, bucket = 0;
  const NDArrayHandle* arrays = NULL;
  check(MoxieDataIterNextBatch(handle(iterator, ITERATOR), &data_count, &label_count, &arrays,
                               &padding, &bucket));
  const SEXP batch = PROTECT(own_all(ARRAY, data_count + label_count, arrays, NULL));
  Rf_setAttrib(batch, Rf_install("padding"), PROTECT(Rf_ScalarInteger((int)padding)));
  UNPROTECT(2);
  return batch;
}

SEXP iterator_batch_count(SEXP iterator) {
  int64_t count = 0;
  check(MoxieDataIterGetBatchCount(handle(iterator, ITERATOR), &count));
  return Rf_ScalarReal(count < 0 ? NA_REAL : (double)count);
}

SEXP images_list(SEXP path, SEXP root) {
  RETURN_NEW(IMAGE_LIST, MoxieImageList, MoxieImageListLoad(text(path), text(root), &made));
}

static int on_packed(void* unused, int64_t done, int64_t total) { return on_interrupt(NULL); }

SEXP images_pack(SEXP list, SEXP prefix, SEXP options) {
  int64_t packed = 0, skipped_count = 0;
  const char* const* skipped = NULL;
  return check(MoxieImageListPack(handle(list, IMAGE_LIST), text(prefix), OPTIONS(options),
                                  on_packed, NULL, &packed, &skipped_count, &skipped));
}
