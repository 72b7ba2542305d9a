/* The parts of CUDA's driver API and of NVRTC that are used, in the form of shared_library.h. Where
 * a function has a version, its bare name is exported too, and is an old 32-bit interface. */
#ifndef LANEWISE_DEVICES_GPU_CUDA_API_H
#define LANEWISE_DEVICES_GPU_CUDA_API_H

// clang-format off
#define CUDA_TYPES(X) \
    X(CUresult, int) X(CUdevice, int) X(CUdevice_attribute, int) X(CUfunction_attribute, int) \
    X(CUdeviceptr, uint64_t) X(CUcontext, void *) X(CUstream, void *) X(CUevent, void *) \
    X(CUmodule, void *) X(CUfunction, void *)

#define CUDA_CONSTANTS(X) \
    X(CUDA_SUCCESS, 0) \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2) \
    X(CUDA_ERROR_NOT_INITIALIZED, 3) \
    X(CUDA_ERROR_STUB_LIBRARY, 34) \
    X(CUDA_ERROR_NO_DEVICE, 100) \
    X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209) \
    X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222) \
    X(CUDA_ERROR_NOT_READY, 600) \
    X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803) \
    X(CU_STREAM_NON_BLOCKING, 1) \
    X(CU_EVENT_DISABLE_TIMING, 2) \
    X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1) \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8) \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)

#define CUDA_FUNCTIONS(X) \
    X(CUresult, cuDriverGetVersion, , (int *)) \
    X(CUresult, cuInit, , (unsigned)) \
    X(CUresult, cuGetErrorName, , (CUresult, const char **)) \
    X(CUresult, cuDeviceGetCount, , (int *)) \
    X(CUresult, cuDeviceGet, , (CUdevice *, int)) \
    X(CUresult, cuDeviceGetName, , (char *, int, CUdevice)) \
    X(CUresult, cuDeviceGetAttribute, , (int *, CUdevice_attribute, CUdevice)) \
    X(CUresult, cuDeviceTotalMem, _v2, (size_t *, CUdevice)) \
    X(CUresult, cuDevicePrimaryCtxRetain, , (CUcontext *, CUdevice)) \
    X(CUresult, cuDevicePrimaryCtxRelease, _v2, (CUdevice)) \
    X(CUresult, cuCtxPushCurrent, _v2, (CUcontext)) \
    X(CUresult, cuCtxPopCurrent, _v2, (CUcontext *)) \
    X(CUresult, cuCtxSynchronize, , (void)) \
    X(CUresult, cuStreamCreate, , (CUstream *, unsigned)) \
    X(CUresult, cuStreamSynchronize, , (CUstream)) \
    X(CUresult, cuStreamWaitEvent, , (CUstream, CUevent, unsigned)) \
    X(CUresult, cuMemAlloc, _v2, (CUdeviceptr *, size_t)) \
    X(CUresult, cuMemFree, _v2, (CUdeviceptr)) \
    X(CUresult, cuMemcpyHtoDAsync, _v2, (CUdeviceptr, const void *, size_t, CUstream)) \
    X(CUresult, cuMemcpyDtoHAsync, _v2, (void *, CUdeviceptr, size_t, CUstream)) \
    X(CUresult, cuModuleLoadData, , (CUmodule *, const void *)) \
    X(CUresult, cuModuleUnload, , (CUmodule)) \
    X(CUresult, cuModuleGetFunction, , (CUfunction *, CUmodule, const char *)) \
    X(CUresult, cuFuncGetAttribute, , (int *, CUfunction_attribute, CUfunction)) \
    X(CUresult, cuLaunchKernel, , (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, \
        unsigned, unsigned, CUstream, void **, void **)) \
    X(CUresult, cuEventCreate, , (CUevent *, unsigned)) \
    X(CUresult, cuEventRecord, , (CUevent, CUstream)) \
    X(CUresult, cuEventQuery, , (CUevent)) \
    X(CUresult, cuEventDestroy, _v2, (CUevent))

#define NVRTC_TYPES(X) X(nvrtcResult, int) X(nvrtcProgram, void *)

#define NVRTC_CONSTANTS(X) X(NVRTC_SUCCESS, 0) X(NVRTC_ERROR_OUT_OF_MEMORY, 1)

#define NVRTC_FUNCTIONS(X) \
    X(nvrtcResult, nvrtcVersion, , (int *, int *)) \
    X(nvrtcResult, nvrtcGetNumSupportedArchs, , (int *)) \
    X(nvrtcResult, nvrtcGetSupportedArchs, , (int *)) \
    X(const char *, nvrtcGetErrorString, , (nvrtcResult)) \
    X(nvrtcResult, nvrtcCreateProgram, , (nvrtcProgram *, const char *, const char *, int, \
        const char *const *, const char *const *)) \
    X(nvrtcResult, nvrtcDestroyProgram, , (nvrtcProgram *)) \
    X(nvrtcResult, nvrtcCompileProgram, , (nvrtcProgram, int, const char *const *)) \
    X(nvrtcResult, nvrtcGetProgramLogSize, , (nvrtcProgram, size_t *)) \
    X(nvrtcResult, nvrtcGetProgramLog, , (nvrtcProgram, char *)) \
    X(nvrtcResult, nvrtcGetCUBINSize, , (nvrtcProgram, size_t *)) \
    X(nvrtcResult, nvrtcGetCUBIN, , (nvrtcProgram, char *)) \
    X(nvrtcResult, nvrtcGetPTXSize, , (nvrtcProgram, size_t *)) \
    X(nvrtcResult, nvrtcGetPTX, , (nvrtcProgram, char *))
// clang-format on

#endif
