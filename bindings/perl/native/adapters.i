// The calls whose parameters fit none of the patterns in typemaps.i.

%{
typedef RecordIOHandle RecordReader, RecordWriter;

static DataIterCreator to_iterator_creator(SV* value) {
  const char* wanted = to_string(value, "iterator");
  uint32_t count = 0, argument_count = 0;
  DataIterCreator* creators = NULL;
  const char *name = NULL, *text = NULL, **texts = NULL;
  check(MXListDataIters(&count, &creators));
  for (uint32_t i = 0; i < count; ++i) {
    check(MXDataIterGetIterInfo(creators[i], &name, &text, &argument_count, &texts, &texts, &texts));
    if (strEQ(name, wanted)) return creators[i];
  }
  return NULL;
}

// Frees a handle now, for the sake of the status.
static int MoxieClose(SV* object) {
  Owner* owner = find_owner(object);
  if (!owner) return 0;
  Owner closing = *owner;
  owner->handle = NULL;
  return destroy_owned(&closing);
}

static int MXNDArrayToBytes(void* array, const char** bytes, size_t* size) {
  return MXNDArraySaveRawBytes(array, size, bytes);
}

static int MXSymbolSetAttrs(void* symbol, int64_t count, const char** keys, const char** values) {
  int status = 0;
  for (int64_t i = 0; i < count && !status; ++i) status = MXSymbolSetAttr(symbol, keys[i], values[i]);
  return status;
}

static int MXSymbolListAttrs(void* symbol, bool deep, uint32_t* count, const char*** texts) {
  const int status = (deep ? MXSymbolListAttr : MXSymbolListAttrShallow)(symbol, count, texts);
  *count *= 2;
  return status;
}

static int MXListFeatures(size_t* count, const struct LibFeature** features) {
  return MXLibInfoFeatures(features, count);
}

static int MXAutogradWalk(int64_t count, void** heads, void** head_gradients, int64_t variable_count,
                          void** variables, bool retain, bool create, bool is_train,
                          int64_t* gradient_count, void*** gradients) {
  int* storage_types = NULL;
  *gradient_count = variable_count;
  return MXAutogradBackwardEx(count, heads, head_gradients, variable_count, variables, retain,
                              create, is_train, gradients, &storage_types);
}
%}

%results(size_t, FEATURES, struct LibFeature, new_pair(new_string(items[i].name), newSViv(items[i].enabled)))

int MoxieClose(SV* object);
int MXListFeatures(size_t* count, void* FEATURES);
int MXNDArrayToBytes(HANDLE, const char** BYTES_OUT, size_t* size);
int MXSymbolSetAttrs(HANDLE, OPTIONS);
int MXSymbolListAttrs(HANDLE, bool deep, uint32_t* count, void* NAMES);
int MXAutogradWalk(HANDLES, MORE_HANDLES, HANDLES, bool retain, bool create, bool is_train, int64_t* count, void* ARRAYS);

%typemap(in) DataIterCreator "$1 = to_iterator_creator($input);"

%paired_results(uint32_t, ARGUMENTS, void*, GRADIENTS, void*, new_pair(new_array(firsts[i]), new_array(seconds[i])))

// Gives the data and the labels.
%typemap(in, numinputs=0) (int64_t* data_count, int64_t* label_count, void* BATCH)
    (int64_t data, int64_t labels, void** batch) {
  $1 = &data;
  $2 = &labels;
  $3 = &batch;
}
%typemap(argout) (int64_t* data_count, int64_t* label_count, void* BATCH) {
  %give(NEW_LIST(*$1, new_array(batch$argnum[i])))
  %give(NEW_LIST(*$2, new_array(batch$argnum[*$1 + i])))
}
