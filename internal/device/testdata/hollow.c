// A stand-in for libcuda and libcublas whose kernels do nothing. Memory is the host's. It refuses what a GPU would:
// a kernel that is not in its module, a launch beyond the hardware's limits, and a product with impossible strides.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 0, INVALID_VALUE = 1, NOT_FOUND = 500, BLAS_INVALID_VALUE = 7 };

// The test reads these.
static int64_t copied, recorded, replayed;
int64_t bytesCopied(void) { return copied; }
int64_t graphsRecorded(void) { return recorded; }
int64_t graphsReplayed(void) { return replayed; }

#define SUCCEED(name) int name() { return OK; }
#define CREATE(name) int name(void **handle) { *handle = malloc(1); return OK; }

SUCCEED(cuInit) SUCCEED(cuCtxSetCurrent) SUCCEED(cuCtxGetCurrent) SUCCEED(cuCtxSynchronize) SUCCEED(cuDeviceGet)
SUCCEED(cuDevicePrimaryCtxRelease) SUCCEED(cuDeviceTotalMem_v2) SUCCEED(cuGetErrorName) SUCCEED(cuGetErrorString)
SUCCEED(cuEventDestroy_v2) SUCCEED(cuEventElapsedTime) SUCCEED(cuEventRecord) SUCCEED(cuEventSynchronize)
SUCCEED(cuGraphDestroy) SUCCEED(cuGraphExecDestroy) SUCCEED(cuGraphExecUpdate_v2) SUCCEED(cuMemGetInfo_v2)
SUCCEED(cuMemPoolSetAttribute) SUCCEED(cuMemPoolTrimTo) SUCCEED(cuModuleLoadDataEx) SUCCEED(cuModuleUnload)
SUCCEED(cuMemcpyDtoD_v2) SUCCEED(cuMemcpyDtoDAsync_v2) SUCCEED(cuMemsetD8_v2) SUCCEED(cuMemsetD8Async)
SUCCEED(cuStreamBeginCapture_v2) SUCCEED(cuStreamDestroy_v2) SUCCEED(cuStreamIsCapturing) SUCCEED(cuStreamSynchronize)
SUCCEED(cuStreamWaitEvent)
SUCCEED(cublasDestroy_v2) SUCCEED(cublasGetVersion_v2) SUCCEED(cublasSetMathMode) SUCCEED(cublasSetStream_v2)
SUCCEED(cublasSetWorkspace_v2) SUCCEED(cublasGetStatusName) SUCCEED(cublasGetStatusString)
CREATE(cuDevicePrimaryCtxRetain) CREATE(cuDeviceGetDefaultMemPool) CREATE(cuEventCreate) CREATE(cuStreamCreate)
CREATE(cuGraphInstantiateWithFlags) CREATE(cublasCreate_v2)

int cuDriverGetVersion(int *version) { *version = 12040; return OK; }
int cuDeviceGetCount(int *count) { *count = 1; return OK; }
int cuDeviceGetName(char *name, int size) { snprintf(name, size, "Hollow"); return OK; }

// The attributes are an H100's.
int cuDeviceGetAttribute(int *value, int attribute) {
  static const int values[256] = {[1] = 1024, [8] = 49152, [10] = 32, [16] = 132, [41] = 1, [75] = 9, [115] = 1};
  *value = values[attribute];
  return OK;
}

int cuMemAlloc_v2(void **memory, size_t size) { *memory = calloc(size, 1); return OK; }
int cuMemAllocAsync(void **memory, size_t size) { return cuMemAlloc_v2(memory, size); }
int cuMemHostAlloc(void **memory, size_t size) { return cuMemAlloc_v2(memory, size); }
int cuMemFree_v2(void *memory) { free(memory); return OK; }
int cuMemFreeAsync(void *memory) { return cuMemFree_v2(memory); }
int cuMemFreeHost(void *memory) { return cuMemFree_v2(memory); }

// Every result is 0.5, from which training and sampling can go on.
int cuMemcpyDtoH_v2(float *to, const void *from, size_t size) {
  for (size_t i = 0; i < size / sizeof(float); i++) to[i] = 0.5f;
  copied += size;
  return OK;
}
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { copied += size; return OK; }
int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t size) { return cuMemcpyDtoH_v2(to, from, size); }
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t size) { return cuMemcpyHtoD_v2(to, from, size); }

int cuStreamEndCapture(void *stream, void **graph) { *graph = malloc(1); recorded++; return OK; }
int cuGraphLaunch() { replayed++; return OK; }

int cuModuleLoadData(char **module, const char *text) { *module = strdup(text); return OK; }

int cuModuleGetFunction(const char **kernel, const char *module, const char *name) {
  char entry[256];
  snprintf(entry, sizeof entry, ".entry %s(", name);
  *kernel = strstr(module, entry);
  return *kernel ? OK : NOT_FOUND;
}

int cuLaunchKernel(void *kernel, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height, unsigned depth, unsigned shared) {
  unsigned threads = width * height * depth;
  int fits = x - 1 < INT32_MAX && y - 1 < 65535 && z - 1 < 65535 && threads - 1 < 1024 && depth <= 64 && shared <= 49152;
  return fits ? OK : INVALID_VALUE;
}

int cublasGemmEx(void *handle, int turnA, int turnB, int m, int n, int k, void *alpha, void *a, int typeA, int strideA,
                 void *b, int typeB, int strideB, void *beta, void *c, int typeC, int strideC) {
  return strideA >= (turnA ? k : m) && strideB >= (turnB ? n : k) && strideC >= m ? OK : BLAS_INVALID_VALUE;
}
SUCCEED(cublasGemmStridedBatchedEx)
