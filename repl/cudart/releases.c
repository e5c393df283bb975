#include "cudart/releases.h"

#include <stddef.h>
#include <string.h>

#define OFFSET(member) offsetof(struct cudaDeviceProp, member)
#define END(member) (OFFSET(member) + sizeof(((struct cudaDeviceProp *)0)->member))

// CUDA 13 took members out of cudaDeviceProp. These are the runs between them: the first member,
// the last, and the first's offset in CUDA 12 and in CUDA 13.
// clang-format off
#define RUNS(X) \
    X(name, maxGridSize, 0, 0) \
    X(totalConstMem, texturePitchAlignment, 352, 352) \
    X(multiProcessorCount, multiProcessorCount, 388, 384) \
    X(integrated, canMapHostMemory, 396, 388) \
    X(maxTexture1D, maxTexture1DMipmap, 408, 396) \
    X(maxTexture2D, unifiedAddressing, 420, 404) \
    X(memoryBusWidth, localL1CacheSupported, 612, 592) \
    X(sharedMemPerMultiprocessor, hostNativeAtomicSupported, 640, 624) \
    X(pageableMemoryAccess, cooperativeLaunch, 672, 652) \
    X(sharedMemPerBlockOptin, unifiedFunctionPointers, 696, 672)
// clang-format on

enum { BYTES_12 = 1032, BYTES_13 = 1008 };

#if CUDART_VERSION < 13000
#define X(first, last, at_12, at_13) _Static_assert(OFFSET(first) == (at_12), #first " has moved");
#else
#define X(first, last, at_12, at_13) _Static_assert(OFFSET(first) == (at_13), #first " has moved");
#endif
RUNS(X)
#undef X

static void put_dropped_members(char *to, size_t (*attribute)(enum cudaDeviceAttr which)) {
    static const struct {
        enum cudaDeviceAttr attribute;
        size_t offset;
    } members[] = {{cudaDevAttrClockRate, 348},
                   {cudaDevAttrGpuOverlap, 384},
                   {cudaDevAttrKernelExecTimeout, 392},
                   {cudaDevAttrMaxTexture1DLinearWidth, 416},
                   {cudaDevAttrMemoryClockRate, 608}};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        int value = (int)attribute(members[i].attribute);
        memcpy(to + members[i].offset, &value, sizeof value);
    }
}

void releases_put_properties(void *to, int major, const struct cudaDeviceProp *properties,
                             size_t (*attribute)(enum cudaDeviceAttr which)) {
    static const struct {
        size_t offset, end, offset_12, offset_13;
    } runs[] = {
#define X(first, last, at_12, at_13) {OFFSET(first), END(last), at_12, at_13},
        RUNS(X)
#undef X
    };
    memset(to, 0, major == 12 ? BYTES_12 : BYTES_13);
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        size_t offset = major == 12 ? runs[i].offset_12 : runs[i].offset_13;
        memcpy((char *)to + offset, (const char *)properties + runs[i].offset,
               runs[i].end - runs[i].offset);
    }
    if (major == 12) put_dropped_members(to, attribute);
}
