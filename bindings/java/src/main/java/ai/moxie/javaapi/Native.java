package ai.moxie.javaapi;

/**
 * The methods of src/main/cpp. A long that one returns is a new handle unless its name says
 * otherwise, and an Object[] holds several results.
 */
final class Native {
  static {
    NativeLoader.load();
  }

  private Native() {}

  // library.cc

  static native void free(int kind, long handle);

  static native long weakReference(Object object);

  static native String version();

  static native long liveBytes();

  static native long liveHandles();

  static native void seed(int seed);

  static native void seedDevice(int seed, int deviceType, int deviceId);

  static native void setThreads(int count);

  static native int gpuCount();

  static native void profilerConfigure(String[] keys, String[] values);

  static native void profilerRun(boolean on);

  static native void profilerDump(boolean finished);

  static native String profilerTables(boolean resets);

  // arrays.cc

  static native long arrayCreate(long[] shape, int deviceType, int deviceId, int dtype);

  static native long[] arrayShape(NativeResource array);

  static native int arrayDType(NativeResource array);

  static native int arrayStorage(NativeResource array);

  static native int[] arrayContext(NativeResource array);

  static native void arrayWrite(NativeResource array, Object elements, int dtype);

  static native void arrayRead(NativeResource array, Object elements, int dtype);

  static native long arrayWrap(Object buffer, long[] shape, int dlpackCode, int bits);

  static native Object arrayMap(NativeResource array, int bytes);

  static native long arraySlice(NativeResource array, long begin, long end);

  static native long arrayAt(NativeResource array, long index);

  static native long arrayReshape(NativeResource array, long[] shape);

  static native long arrayShare(NativeResource array);

  static native long arrayDetach(NativeResource array);

  static native void arrayWait(NativeResource array);

  static native void waitAll();

  static native void arraysSave(String path, NativeResource[] arrays, String[] names);

  static native Object[] arraysLoad(String path);

  static native Object[] arraysParse(byte[] bytes);

  static native byte[] arraySerialize(NativeResource array);

  static native long arrayDeserialize(byte[] bytes);

  static native long operatorNamed(String name);

  static native long[] invoke(
      long op, NativeResource[] inputs, String[] keys, String[] values, NativeResource[] outputs);

  static native long cachedOpCreate(NativeResource symbol);

  static native long[] cachedOpInvoke(NativeResource op, NativeResource[] inputs);

  static native boolean setRecording(boolean on);

  static native boolean setTraining(boolean on);

  static native boolean isRecording();

  static native boolean isTraining();

  static native void markVariable(NativeResource array, NativeResource gradient, int request);

  static native long arrayGradient(NativeResource array);

  static native long[] backward(
      NativeResource[] heads,
      NativeResource[] headGradients,
      NativeResource[] variables,
      boolean retainGraph,
      boolean createGraph,
      boolean isTraining);

  // symbols.cc

  static native long symbolVariable(String name);

  static native long symbolGroup(NativeResource[] parts);

  static native long symbolCreate(
      long op,
      String name,
      NativeResource[] inputs,
      String[] inputNames,
      String[] keys,
      String[] values);

  static native void symbolCompose(NativeResource symbol, NativeResource[] inputs, String[] names);

  static native long symbolCopy(NativeResource symbol);

  static native long symbolShare(NativeResource symbol);

  static native long symbolLoad(String path);

  static native long symbolParse(String json);

  static native void symbolSave(NativeResource symbol, String path);

  static native String symbolToJson(NativeResource symbol);

  static native String symbolDescribe(NativeResource symbol);

  static native String symbolToDot(
      NativeResource symbol, String[] names, long[][] shapes, String[] keys, String[] values);

  static native String symbolToTable(NativeResource symbol, String[] names, long[][] shapes);

  static native String symbolName(NativeResource symbol);

  static native String symbolAttribute(NativeResource symbol, String key);

  static native void symbolSetAttribute(NativeResource symbol, String key, String value);

  static native String[] symbolAttributes(NativeResource symbol, boolean ofAllNodes);

  static native String[] symbolArguments(NativeResource symbol);

  static native String[] symbolOutputs(NativeResource symbol);

  static native String[] symbolAuxiliaryStates(NativeResource symbol);

  static native String[] symbolInputs(NativeResource symbol);

  static native long symbolOutput(NativeResource symbol, int index);

  static native long symbolInternals(NativeResource symbol);

  static native long symbolChildren(NativeResource symbol);

  static native Object[] symbolInferShapes(NativeResource symbol, String[] names, long[][] shapes);

  static native Object[] symbolInferTypes(NativeResource symbol, String[] names, int[] dtypes);

  static native long executorBind(
      NativeResource symbol,
      int deviceType,
      int deviceId,
      String[] groups,
      int[] groupTypes,
      int[] groupIds,
      NativeResource[] arguments,
      NativeResource[] gradients,
      int[] requests,
      NativeResource[] states);

  static native Object[] executorSimpleBind(
      NativeResource symbol,
      int deviceType,
      int deviceId,
      String[] requests,
      String[] names,
      long[][] shapes,
      int[] dtypes);

  static native Object[] executorReshape(
      NativeResource executor,
      int deviceType,
      int deviceId,
      boolean partial,
      boolean mayGrow,
      String[] names,
      long[][] shapes);

  static native void executorForward(NativeResource executor, boolean isTraining);

  static native void executorBackward(NativeResource executor, NativeResource[] heads);

  static native long[] executorOutputs(NativeResource executor);

  static native String executorDescribe(NativeResource executor);

  static native void executorSetMonitor(
      NativeResource executor, NativeResource monitor, boolean showsInputs);

  // predictors.cc

  static native long predictorLoad(
      String prefix,
      long epoch,
      int deviceType,
      int deviceId,
      String[] names,
      long[][] shapes,
      int[] dtypes);

  static native long predictorReshape(NativeResource predictor, String[] names, long[][] shapes);

  static native long[] predictorOutputShape(NativeResource predictor, int index);

  static native int predictorOutputDType(NativeResource predictor, int index);

  static native void predictorRunOnFloats(
      NativeResource predictor, String[] names, Object inputs, Object outputs);

  static native void predictorSetInput(
      NativeResource predictor, String name, NativeResource array, int count, int elementBytes);

  static native void predictorForward(NativeResource predictor);

  static native void predictorGetOutput(
      NativeResource predictor, int index, NativeResource array, int count, int elementBytes);

  // data.cc

  static native long iteratorCreate(String name, String[] keys, String[] values);

  static native long iteratorOfArrays(
      NativeResource[] data, NativeResource[] labels, String[] keys, String[] values);

  static native long iteratorOfCallbacks(int dataCount, int labelCount, Object source);

  static native void iteratorReset(NativeResource iterator);

  static native Object[] iteratorNext(NativeResource iterator);

  static native String[] iteratorClassNames(NativeResource iterator);

  static native long iteratorBatchCount(NativeResource iterator);

  static native long recordReaderCreate(String path);

  static native Object recordReaderRead(NativeResource reader);

  static native void recordReaderSeek(NativeResource reader, long position);

  static native long recordWriterCreate(String path);

  static native void recordWriterWrite(NativeResource writer, byte[] record);

  static native long recordWriterPosition(NativeResource writer);

  static native void recordWriterFinish(NativeResource writer);

  static native long storeCreate(String type);

  static native String storeType(NativeResource store);

  static native int storeRank(NativeResource store);

  static native int storeSize(NativeResource store);

  static native void storeBarrier(NativeResource store);

  static native void storeSetCompression(NativeResource store, String[] keys, String[] values);

  static native void storeSetOptimizer(NativeResource store, NativeResource optimizer);

  static native void iteratorShard(NativeResource iterator, int index, int count);

  static native void moduleSetStore(NativeResource module, NativeResource store);

  static native void trainerSetStore(NativeResource trainer, NativeResource store);

  static native void storeInit(NativeResource store, String[] keys, NativeResource[] arrays);

  static native void storePush(NativeResource store, String[] keys, NativeResource[] arrays);

  static native void storePull(NativeResource store, String[] keys, NativeResource[] arrays);

  static native void storeSetUpdater(NativeResource store, NativeResource updater);

  // training.cc

  static native long initializerCreate(String name, String[] keys, String[] values);

  static native long initializerOfCallbacks(Object initializer);

  static native void initializerApply(
      NativeResource initializer, String name, NativeResource array);

  static native long optimizerCreate(String name, String[] keys, String[] values);

  static native double optimizerRate(NativeResource optimizer);

  static native void optimizerSetRate(NativeResource optimizer, double rate);

  static native double optimizerScheduledRate(NativeResource optimizer, long update);

  static native long updaterCreate(NativeResource optimizer);

  static native void updaterSetMultipliers(
      NativeResource updater, int index, double rate, double decay);

  static native void updaterUpdate(
      NativeResource updater,
      int index,
      NativeResource weight,
      NativeResource gradient,
      int batchSize);

  static native void updaterSave(NativeResource updater, String path);

  static native void updaterLoad(NativeResource updater, String path);

  static native long metricCreate(String name, String[] keys, String[] values);

  static native long metricOfCallbacks(String name, Object metric);

  static native void metricReset(NativeResource metric);

  static native void metricUpdate(
      NativeResource metric, NativeResource[] labels, NativeResource[] outputs);

  static native double metricGet(NativeResource metric);

  static native String metricName(NativeResource metric);

  // modules.cc

  static native long moduleCreate(
      NativeResource other,
      NativeResource symbol,
      String[] data,
      String[] labels,
      String[] fixed,
      String[] keys,
      String[] values);

  static native long moduleSequential(NativeResource[] stages);

  static native long moduleBucketing(NativeResource first, long key, Object maker);

  static native void moduleSelectBucket(NativeResource module, long key);

  static native Object[] onnxImport(String path);

  static native void onnxExport(
      String path,
      NativeResource symbol,
      String[] names,
      NativeResource[] arrays,
      String[] inputs,
      long[][] shapes,
      int[] dtypes);

  static native void checkpointSave(
      String prefix, int epoch, NativeResource symbol, String[] names, NativeResource[] arrays);

  static native void moduleBind(
      NativeResource module, String[] names, long[][] shapes, int[] dtypes);

  static native void moduleInitialize(NativeResource module, NativeResource initializer);

  static native void moduleSetInitializer(NativeResource module, NativeResource initializer);

  static native void moduleSetParameters(
      NativeResource module, String[] names, NativeResource[] arrays, int flags);

  static native Object[] moduleParameters(NativeResource module);

  static native Object[] moduleGradients(NativeResource module);

  static native long[] moduleOutputs(NativeResource module);

  static native long[] moduleInputGradients(NativeResource module);

  static native void moduleSetOptimizer(NativeResource module, NativeResource optimizer);

  static native long moduleOptimizer(NativeResource module);

  static native void moduleSetRateMultiplier(NativeResource module, String name, double factor);

  static native void moduleSetDecayMultiplier(NativeResource module, String name, double factor);

  static native void moduleForward(
      NativeResource module, NativeResource[] data, NativeResource[] labels, boolean isTraining);

  static native void moduleBackward(NativeResource module, NativeResource[] gradients);

  static native void moduleUpdate(NativeResource module);

  static native void moduleStep(
      NativeResource module, NativeResource[] data, NativeResource[] labels);

  static native void moduleFit(
      NativeResource module,
      NativeResource iterator,
      NativeResource[] metrics,
      long begin,
      long end,
      Object listener);

  static native void moduleSetValidation(
      NativeResource module,
      NativeResource iterator,
      NativeResource[] metrics,
      String[] keys,
      String[] values);

  static native void moduleScore(
      NativeResource module, NativeResource iterator, long maxBatches, NativeResource[] metrics);

  static native long[] modulePredict(
      NativeResource module, NativeResource iterator, long maxBatches);

  static native void moduleSave(NativeResource module, String prefix, long epoch);

  static native void moduleLoad(NativeResource module, String prefix, long epoch, int flags);

  static native void moduleSaveTraining(
      NativeResource module, NativeResource iterator, String prefix, long epoch);

  static native long moduleResume(
      NativeResource module, NativeResource iterator, String prefix, long epoch);

  // custom.cc

  static native void customSetRegistry(Object registry);

  static native void customRegister(String type);
}
