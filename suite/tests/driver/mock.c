// A driver with one GPU, whose memory is the host's and which runs nothing.
// The call that FAILING_CALL names returns FAILING_CODE.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CALL(name, parameters, body)                                                 \
  int name parameters {                                                              \
    if (!strcmp(getenv("FAILING_CALL"), #name)) return atoi(getenv("FAILING_CODE")); \
    body;                                                                            \
    return 0;                                                                        \
  }

// Like a real driver, it has no words for a code that is newer than itself.
int cuGetErrorName(int code, const char **name) { return !(*name = code < 1000 ? "MOCK_NAME" : NULL); }
int cuGetErrorString(int code, const char **text) { return !(*text = code < 1000 ? "mock text" : NULL); }

static int attribute(int which) {
  switch (which) {
    case 16: return 4;       // multiprocessors
    case 39: return 2048;    // threads of each
    case 75: return 9;       // major compute capability
    case 97: return 232448;  // shared memory of a block
    default: return 0;
  }
}

CALL(cuInit, (int flags), )
CALL(cuDriverGetVersion, (int *version), *version = 13000)
CALL(cuDeviceGetCount, (int *count), *count = 1)
CALL(cuDeviceGet, (int *device, int index), *device = index)
CALL(cuDeviceGetName, (char *name, int size, int device), strcpy(name, "Mock"))
CALL(cuDeviceGetAttribute, (int *value, int which, int device), *value = attribute(which))
CALL(cuDeviceTotalMem_v2, (size_t *bytes, int device), *bytes = 1 << 30)
CALL(cuDevicePrimaryCtxRetain, (void **context, int device), *context = "context")
CALL(cuDevicePrimaryCtxRelease_v2, (int device), )
CALL(cuCtxSetCurrent, (void *context), )
CALL(cuStreamCreate, (void **stream, int flags), *stream = "stream")
CALL(cuStreamSynchronize, (void *stream), )
CALL(cuStreamDestroy_v2, (void *stream), )
CALL(cuModuleLoadData, (void **module, void *image), *module = "module")
CALL(cuModuleGetFunction, (void **function, void *module, char *name), abort())
CALL(cuModuleUnload, (void *module), )
CALL(cuMemGetInfo_v2, (size_t *left, size_t *total), *left = *total = 1 << 30)
CALL(cuMemAlloc_v2, (void **memory, size_t bytes), *memory = malloc(bytes))
CALL(cuMemFree_v2, (void *memory), free(memory))
CALL(cuMemcpyHtoDAsync_v2, (void *to, void *from, size_t bytes, void *stream), memcpy(to, from, bytes))
CALL(cuMemcpyDtoHAsync_v2, (void *to, void *from, size_t bytes, void *stream), memcpy(to, from, bytes))
CALL(cuMemcpyDtoDAsync_v2, (void *to, void *from, size_t bytes, void *stream), memcpy(to, from, bytes))
CALL(cuMemsetD8Async, (void *to, uint8_t value, size_t bytes, void *stream), memset(to, value, bytes))
