// The C ABI as AI::Moxie::Native. typemaps.i explains the words in capitals.
%module "AI::Moxie::Native"

%{
#include <moxie/moxie.h>
#include <nnvm/c_api.h>

#include "callbacks.h"
%}

%init %{
  MoxieSetInterruptCheck(handle_signals, NULL);
%}

%include "typemaps.i"
%include "adapters.i"

%handle(CachedOpHandle, MXFreeCachedOp)
%handle(DataIterHandle, MXDataIterFree)
%handle(ExecutorHandle, MXExecutorFree)
%handle(KVStoreHandle, MXKVStoreFree)
%handle(MoxieInitializer, MoxieInitializerFree)
%handle(MoxieMetric, MoxieMetricFree)
%handle(MoxieModule, MoxieModuleFree)
%handle(MoxieOptimizer, MoxieOptimizerFree)
%handle(MoxieUpdater, MoxieUpdaterFree)
%handle(RecordReader, MXRecordIOReaderFree)
%handle(RecordWriter, MXRecordIOWriterFree)

%trampoline(ExecutorMonitorCallback, watch_array)
%trampoline(MXKVStoreStrUpdater*, update_named)
%trampoline(MXKVStoreUpdater*, update_numbered)
%trampoline(MoxieBucketCallback, make_bucket)
%trampoline(MoxieFitCallback after_batch, end_batch)
%trampoline(MoxieFitCallback after_epoch, end_epoch)
%trampoline(MoxieInitializerCallback, fill_parameter)
%trampoline(MoxieIteratorNextCallback, next_batch)
%trampoline(MoxieIteratorStartCallback, start_pass)
%trampoline(MoxieMetricMeasureCallback, measure_batch)
%trampoline(MoxieMetricResetCallback, reset_metric)

#define ARRAYS_OUT int64_t* count, void* ARRAYS
#define ARRAYS32_OUT uint32_t* count, void* ARRAYS
#define NAMED_ARRAYS_OUT int64_t* count, void* NAMES, void* ARRAYS
#define NAMES_OUT uint32_t* count, void* NAMES
#define SHAPES_OUT size_t* count, void* RANKS, void* EXTENTS
#define TYPES_OUT uint32_t* count, void* INTEGERS

int MoxieGetLiveBytes(int64_t* OUT);
int MoxieGetLiveHandles(int64_t* OUT);
int MXGetGPUCount(int* OUT);
int MXRandomSeed(int seed);
int MXRandomSeedContext(int seed, int device_type, int device_id);

int MXSetProfilerConfig(OPTIONS);
int MXSetProfilerState(int state);
int MXDumpProfile(int finished);
int MXAggregateProfileStatsPrint(const char** OUT, int reset);

int MXNDArrayCreateEx64(MORE_LONGS, int rank, int device_type, int device_id, ZERO, int dtype, NDArrayHandle* OUT);
int MXNDArrayGetShapeEx64(HANDLE, int* count, void* EXTENTS);
int MXNDArrayGetDType(HANDLE, int* OUT);
int MXNDArrayGetStorageType(HANDLE, int* OUT);
int MXNDArrayGetContext(HANDLE, int* OUT, int* OUT);
int MoxieArrayCopyFromBuffer(HANDLE, BUFFER, int dtype, int64_t size);
int MoxieArrayCopyToBuffer(HANDLE, BUFFER, int dtype, int64_t size);
int MXNDArrayWaitToRead(HANDLE);
int MXNDArrayWaitAll();
int MXNDArraySlice64(HANDLE, int64_t begin, int64_t end, NDArrayHandle* OUT);
int MXNDArrayAt64(HANDLE, int64_t index, NDArrayHandle* OUT);
int MXNDArrayReshape64(HANDLE, LONGS, bool reverse, NDArrayHandle* OUT);
int MXNDArrayDetach(HANDLE, NDArrayHandle* OUT);
int MXNDArrayGetGrad(HANDLE, NDArrayHandle* OUT);
int MXNDArraySave(const char* path, HANDLES, MORE_STRINGS);
int MXNDArrayLoad(const char* path, ARRAYS32_OUT, NAMES_OUT);
int MXNDArrayLoadFromBuffer(BYTES, ARRAYS32_OUT, NAMES_OUT);
int MXNDArrayLoadFromRawBytes(BYTES, NDArrayHandle* OUT);
int MXImperativeInvoke(OpHandle, HANDLES, int* count, void* OUTPUTS, OPTIONS);

int MXAutogradSetIsRecording(bool on, int* OUT);
int MXAutogradSetIsTraining(bool on, int* OUT);
int MXAutogradIsRecording(bool* OUT);
int MXAutogradIsTraining(bool* OUT);
int MXAutogradMarkVariables(HANDLES, MORE_INTS, MORE_HANDLES);
int MXAutogradGetSymbol(HANDLE, SymbolHandle* OUT);
int MXCreateCachedOp(HANDLE, CachedOpHandle* OUT);
int MXInvokeCachedOp(HANDLE, HANDLES, int* count, void* OUTPUTS);

int MXSymbolCreateVariable(const char* name, SymbolHandle* OUT);
int MXSymbolCreateGroup(HANDLES, SymbolHandle* OUT);
int MXSymbolCreateAtomicSymbol(OpHandle, OPTIONS, SymbolHandle* OUT);
int MXSymbolCompose(HANDLE, const char* name, int count, MORE_STRINGS, MORE_HANDLES);
int MXSymbolCopy(HANDLE, SymbolHandle* OUT);
int MXSymbolCreateFromFile(const char* path, SymbolHandle* OUT);
int MXSymbolCreateFromJSON(const char* json, SymbolHandle* OUT);
int MXSymbolSaveToFile(HANDLE, const char* path);
int MXSymbolSaveToJSON(HANDLE, const char** OUT);
int MXSymbolPrint(HANDLE, const char** OUT);
int MXSymbolGetName(HANDLE, const char** OUT, int* OUT);
int MXSymbolGetAttr(HANDLE, const char* key, const char** OUT, int* OUT);
int MXSymbolListArguments(HANDLE, NAMES_OUT);
int MXSymbolListAuxiliaryStates(HANDLE, NAMES_OUT);
int MXSymbolListOutputs(HANDLE, NAMES_OUT);
int NNSymbolListInputNames(HANDLE, ZERO, NAMES_OUT);
int MXSymbolGetOutput(HANDLE, int index, SymbolHandle* OUT);
int MXSymbolGetInternals(HANDLE, SymbolHandle* OUT);
int MXSymbolGetChildren(HANDLE, SymbolHandle* OUT);
int MXSymbolInferShapeEx64(HANDLE, STRINGS, MORE_LONGS, MORE_LONGS, SHAPES_OUT, SHAPES_OUT, SHAPES_OUT, int* OUT);
int MXSymbolInferType(HANDLE, STRINGS, MORE_INTS, TYPES_OUT, TYPES_OUT, TYPES_OUT, int* OUT);
int MoxieSymbolToDot(HANDLE, STRINGS, SHAPES, OPTIONS, const char** OUT);
int MoxieSymbolToTable(HANDLE, STRINGS, SHAPES, const char** OUT);

int MXExecutorBindX(HANDLE, int device_type, int device_id, STRINGS, MORE_INTS, MORE_INTS, HANDLES, MORE_HANDLES, MORE_INTS, HANDLES, ExecutorHandle* OUT);
int MXExecutorReshapeEx(bool partial, bool allow_larger, int device_type, int device_id, ZERO, NOTHING, NOTHING, NOTHING, STRINGS, MORE_INTS, MORE_INTS, uint32_t* count, void* ARGUMENTS, void* GRADIENTS, ARRAYS32_OUT, HANDLE, ExecutorHandle* OUT);
int MXExecutorForward(HANDLE, bool is_train);
int MXExecutorBackward(HANDLE, HANDLES);
int MXExecutorOutputs(HANDLE, ARRAYS32_OUT);
int MXExecutorPrint(HANDLE, const char** OUT);
int MXExecutorSetMonitorCallback(HANDLE, ExecutorMonitorCallback, BORROWED_CODE);

int MXDataIterCreateIter(DataIterCreator, OPTIONS, DataIterHandle* OUT);
int MXDataIterBeforeFirst(HANDLE);
int MoxieDataIterNextBatch(HANDLE, int64_t* data_count, int64_t* label_count, void* BATCH, int64_t* OUT, int64_t* OUT);
int MoxieArrayIteratorCreate(HANDLES, HANDLES, OPTIONS, DataIterHandle* OUT);
int MoxieCustomIteratorCreate(int64_t data_count, int64_t label_count, MoxieIteratorStartCallback, MoxieIteratorNextCallback, CODE, DataIterHandle* OUT);

int MXRecordIOWriterCreate(const char* path, RecordWriter* OUT);
int MXRecordIOWriterWriteRecord(HANDLE, BYTES);
int MXRecordIOWriterTell(HANDLE, size_t* OUT);
int MXRecordIOReaderCreate(const char* path, RecordReader* OUT);
int MXRecordIOReaderReadRecord(HANDLE, const char** BYTES_OUT, size_t* size);
int MXRecordIOReaderSeek(HANDLE, int64_t position);

int MXKVStoreCreate(const char* type, KVStoreHandle* OUT);
int MXKVStoreGetType(HANDLE, const char** OUT);
int MXKVStoreGetRank(HANDLE, int* OUT);
int MXKVStoreGetGroupSize(HANDLE, int* OUT);
int MXKVStoreBarrier(HANDLE);
int MXKVStoreSetGradientCompression(HANDLE, OPTIONS);
int MoxieKVStoreSetOptimizer(HANDLE, HANDLE);
int MoxieDataIterShard(HANDLE, int64_t index, int64_t count);
int MXKVStoreInitEx(HANDLE, STRINGS, MORE_HANDLES);
int MXKVStorePushEx(HANDLE, STRINGS, MORE_HANDLES, ZERO);
int MXKVStorePullEx(HANDLE, STRINGS, MORE_HANDLES, ZERO);
int MXKVStorePullRowSparseEx(HANDLE, STRINGS, MORE_HANDLES, MORE_HANDLES, ZERO);
int MXKVStoreSetUpdaterEx(HANDLE, MXKVStoreUpdater*, MXKVStoreStrUpdater*, BORROWED_CODE);

int MoxieInitializerCreate(const char* name, OPTIONS, MoxieInitializer* OUT);
int MoxieInitializerCreateMixed(STRINGS, MORE_HANDLES, MoxieInitializer* OUT);
int MoxieInitializerCreateLoad(STRINGS, MORE_HANDLES, HANDLE, MoxieInitializer* OUT);
int MoxieInitializerCreateCustom(MoxieInitializerCallback, CODE, MoxieInitializer* OUT);
int MoxieInitializerApply(HANDLE, const char* name, HANDLE);

int MoxieOptimizerCreate(const char* name, OPTIONS, MoxieOptimizer* OUT);
int MoxieOptimizerGetLearningRate(HANDLE, double* OUT);
int MoxieOptimizerSetLearningRate(HANDLE, double rate);
int MoxieOptimizerGetScheduledRate(HANDLE, int64_t update, double* OUT);
int MoxieUpdaterCreate(HANDLE, MoxieUpdater* OUT);
int MoxieUpdaterSetMultipliers(HANDLE, int64_t index, double lr_mult, double wd_mult);
int MoxieUpdaterUpdate(HANDLE, int64_t index, HANDLE, HANDLE, int64_t batch_size);
int MoxieUpdaterSaveState(HANDLE, const char* path);
int MoxieUpdaterLoadState(HANDLE, const char* path);

int MoxieMetricCreate(const char* name, OPTIONS, MoxieMetric* OUT);
int MoxieMetricCreateCustom(const char* name, MoxieMetricMeasureCallback, MoxieMetricResetCallback, NOTHING, CODE, MoxieMetric* OUT);
int MoxieMetricReset(HANDLE);
int MoxieMetricUpdate(HANDLE, HANDLES, HANDLES, ZERO);
int MoxieMetricGet(HANDLE, double* OUT);

int MoxieModuleCreate(HANDLE, STRINGS, STRINGS, STRINGS, OPTIONS, MoxieModule* OUT);
int MoxieModuleCreateShared(HANDLE, HANDLE, STRINGS, STRINGS, STRINGS, OPTIONS, MoxieModule* OUT);
int MoxieModuleCreateBucketing(HANDLE, int64_t default_key, MoxieBucketCallback, CODE, MoxieModule* OUT);
int MoxieModuleSelectBucket(HANDLE, int64_t key);
int MoxieModuleBind(HANDLE, STRINGS, SHAPES, MORE_INTS);
int MoxieModuleInitParameters(HANDLE, HANDLE);
int MoxieModuleSetParameters(HANDLE, STRINGS, MORE_HANDLES, int flags);
int MoxieModuleGetParameters(HANDLE, NAMED_ARRAYS_OUT);
int MoxieOnnxImport(const char* path, SymbolHandle* OUT, NAMED_ARRAYS_OUT);
int MoxieOnnxExport(const char* path, HANDLE, STRINGS, MORE_HANDLES, STRINGS, SHAPES, NOTHING);
int MoxieModuleSetOptimizer(HANDLE, HANDLE);
int MoxieModuleSetKVStore(HANDLE, HANDLE);
int MoxieModuleSetRateMultiplier(HANDLE, const char* name, double lr_mult);
int MoxieModuleSetDecayMultiplier(HANDLE, const char* name, double wd_mult);
int MoxieModuleForward(HANDLE, HANDLES, HANDLES, bool is_train);
int MoxieModuleBackward(HANDLE, HANDLES);
int MoxieModuleUpdate(HANDLE);
int MoxieModuleGetOutputs(HANDLE, ARRAYS_OUT);
int MoxieModuleGetInputGradients(HANDLE, ARRAYS_OUT);
int MoxieModuleFit(HANDLE, HANDLE, HANDLES, int64_t begin_epoch, int64_t end_epoch, MoxieFitCallback after_batch, MoxieFitCallback after_epoch, BORROWED_CODE);
int MoxieModuleScore(HANDLE, HANDLE, int64_t max_batches, HANDLES);
int MoxieModulePredict(HANDLE, HANDLE, int64_t max_batches, ARRAYS_OUT);
int MoxieModuleSaveTraining(HANDLE, NOTHING, const char* prefix, int64_t epoch);
int MoxieModuleResumeTraining(HANDLE, NOTHING, const char* prefix, int64_t epoch, int64_t* OUT, int64_t* OUT);

%include "layers.i"
