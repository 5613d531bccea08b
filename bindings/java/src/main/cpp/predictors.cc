// Trained networks, bound to inputs of fixed shapes.
#include <mxnet/c_predict_api.h>

#include "conversions.h"

namespace moxie::jni {
namespace {

jfloatArray row_of(jobject rows, jsize index) {
  jobject row = env()->GetObjectArrayElement(static_cast<jobjectArray>(rows), index);
  check_pending();
  return static_cast<jfloatArray>(row);
}

// Both are float[][], of the sizes of the predictor's arrays, which are all float32.
void run_on_floats(Handle predictor, const Texts& names, jobject inputs, jobject outputs) {
  JNIEnv& jvm = *env();
  for (jsize i = 0; i < names.size(); ++i) {
    jfloatArray row = row_of(inputs, i);
    const jsize count = jvm.GetArrayLength(row);
    // An idle predictor has no work to wait for while the collector waits for us.
    void* const pinned = jvm.GetPrimitiveArrayCritical(row, nullptr);
    if (!pinned) throw Pending{};
    const int status =
        MXPredSetInput(predictor, names.data()[i], static_cast<float*>(pinned), count);
    jvm.ReleasePrimitiveArrayCritical(row, pinned, JNI_ABORT);
    jvm.DeleteLocalRef(row);
    check(status);
  }
  check(MXPredForward(predictor));
  std::vector<float> values;
  for (jsize i = 0, rows = jvm.GetArrayLength(static_cast<jarray>(outputs)); i < rows; ++i) {
    jfloatArray row = row_of(outputs, i);
    const jsize count = jvm.GetArrayLength(row);
    values.resize(count);
    check(MXPredGetOutput(predictor, i, values.data(), count));
    jvm.SetFloatArrayRegion(row, 0, count, values.data());
    check_pending();
    jvm.DeleteLocalRef(row);
  }
}

// The predict API calls its buffers floats, whatever the type of their elements.
std::vector<float> buffer_for(int count, int element_bytes) {
  return std::vector<float>(static_cast<size_t>(count) * element_bytes / sizeof(float) + 1);
}

const Natives natives(
    kNative,
    {
        method("predictorLoad",
               [](const std::string& prefix, int64_t epoch, int device_type, int device_id,
                  const Texts& names, const Shapes& shapes, const Ints& dtypes) {
                 const RankedShapes given(shapes);
                 return get(MoxiePredictorLoad, prefix.c_str(), epoch, device_type, device_id,
                            names.size(), names.data(), given.ranks.data(), given.extents.data(),
                            dtypes.data());
               }),
        method("predictorReshape",
               [](Handle predictor, const Texts& names, const Shapes& shapes) {
                 const PackedShapes<uint32_t, uint32_t> packed(shapes);
                 return get(MXPredReshape, names.size(), names.data(), packed.offsets.data(),
                            packed.extents.data(), predictor);
               }),
        method("predictorOutputShape",
               [](Handle predictor, int index) {
                 uint32_t* extents = nullptr;
                 const auto rank = get<uint32_t>(MXPredGetOutputShape, predictor, index, &extents);
                 return Longs(extents, extents + rank);
               }),
        method("predictorOutputDType",
               [](Handle predictor, int i) { return get<int>(MXPredGetOutputType, predictor, i); }),
        method("predictorRunOnFloats",
               [](Handle predictor, const Texts& names, jobject inputs, jobject outputs) {
                 run_on_floats(predictor, names, inputs, outputs);
               }),
        method("predictorSetInput",
               [](Handle predictor, const std::string& name, Handle array, int count, int bytes) {
                 std::vector<float> buffer = buffer_for(count, bytes);
                 check(MXNDArraySyncCopyToCPU(array, buffer.data(), count));
                 check(MXPredSetInput(predictor, name.c_str(), buffer.data(), count));
               }),
        method("predictorForward", [](Handle predictor) { check(MXPredForward(predictor)); }),
        method("predictorGetOutput",
               [](Handle predictor, int index, Handle array, int count, int bytes) {
                 std::vector<float> buffer = buffer_for(count, bytes);
                 check(MXPredGetOutput(predictor, index, buffer.data(), count));
                 check(MXNDArraySyncCopyFromCPU(array, buffer.data(), count));
               }),
    });

}  // namespace
}  // namespace moxie::jni
