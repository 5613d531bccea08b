// Functions of the driver that the real cuDNN looks up, and complains of if they are missing.
#define REFUSED(function) \
  extern "C" __attribute__((visibility("default"), weak)) int function() { return kNotSupported; }

constexpr int kNotSupported = 801;  // cuda.h would give some of the names a version

REFUSED(cuCtxGetCurrent)
REFUSED(cuCtxGetLimit)
REFUSED(cuCtxPopCurrent)
REFUSED(cuCtxPushCurrent)
REFUSED(cuDriverGetVersion)
REFUSED(cuGetErrorName)
REFUSED(cuLaunchCooperativeKernel)
REFUSED(cuLaunchKernelEx)
REFUSED(cuLibraryLoadFromFile)
REFUSED(cuLinkAddData)
REFUSED(cuLinkComplete)
REFUSED(cuLinkCreate)
REFUSED(cuLinkDestroy)
REFUSED(cuOccupancyMaxPotentialClusterSize)
REFUSED(cuStreamGetCtx)

// cuDNN loads the kernels that it has compiled for a plan. They are never launched.
#define GIVES_A_HANDLE(function)                                                  \
  extern "C" __attribute__((visibility("default"))) int function(void** result) { \
    static int anything;                                                          \
    *result = &anything;                                                          \
    return 0;                                                                     \
  }
#define ACCEPTED(function) \
  extern "C" __attribute__((visibility("default"))) int function() { return 0; }

GIVES_A_HANDLE(cuLibraryGetKernel)
GIVES_A_HANDLE(cuLibraryLoadData)
ACCEPTED(cuKernelGetAttribute)
ACCEPTED(cuKernelSetAttribute)
ACCEPTED(cuLibraryUnload)
