#include "gpu/worker/card.h"

#include <pthread.h>
#include <unistd.h>

#include "gpu/worker/latch.h"

Card card;

static struct {
    Latch made;
    CUresult result;
    CUcontext handle;
} context = {.made = LATCH_INITIALIZER};

static uint32_t attribute(CUdevice_attribute which) {
    int value = 0;
    driver.cuDeviceGetAttribute(&value, which, card.device);
    return value;
}

#define ATTRIBUTE(name) attribute(CU_DEVICE_ATTRIBUTE_##name)

static DeviceInfo describe(void) {
    size_t memory = 0;
    int version = 0;
    driver.cuDeviceTotalMem(&memory, card.device);
    driver.cuDriverGetVersion(&version);
    return (DeviceInfo){
        .architecture =
            ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) * 10 + ATTRIBUTE(COMPUTE_CAPABILITY_MINOR),
        .driver_version = version,
        .has_watchdog = ATTRIBUTE(KERNEL_EXEC_TIMEOUT),
        .multiprocessors = ATTRIBUTE(MULTIPROCESSOR_COUNT),
        .memory_bytes = memory,
        .max_block_threads = ATTRIBUTE(MAX_THREADS_PER_BLOCK),
        .max_block = {ATTRIBUTE(MAX_BLOCK_DIM_X), ATTRIBUTE(MAX_BLOCK_DIM_Y),
                      ATTRIBUTE(MAX_BLOCK_DIM_Z)},
        .max_grid = {ATTRIBUTE(MAX_GRID_DIM_X), ATTRIBUTE(MAX_GRID_DIM_Y),
                     ATTRIBUTE(MAX_GRID_DIM_Z)},
        .max_shared_bytes = ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .multiprocessor_threads = ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR),
        .multiprocessor_blocks = ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR),
        .multiprocessor_registers = ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR),
        .multiprocessor_shared_bytes = ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .reserved_shared_bytes = ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK),
        .constant_bytes = ATTRIBUTE(TOTAL_CONSTANT_MEMORY),
        .cache_bytes = ATTRIBUTE(L2_CACHE_SIZE),
        .clock_khz = ATTRIBUTE(CLOCK_RATE),
        .memory_clock_khz = ATTRIBUTE(MEMORY_CLOCK_RATE),
        .memory_bus_bits = ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH),
    };
}

// With a base of 0 the driver chooses one.
static bool reserve(AddressRange *range) {
    uint64_t slot = 1ULL << range->slot_bits;
    uint64_t size = addresses_range_bytes(*range) + slot;
    CUdeviceptr start = 0;
    if (driver.cuMemAddressReserve(&start, size, 0, range->base, 0)) return false;
    if (!range->base) range->base = mem_align_up(start, slot);
    if (range->base >= start && range->base <= start + slot) return true;
    driver.cuMemAddressFree(start, size);
    return false;
}

static bool reserve_at(AddressRange *range, DeviceAddress base, unsigned halvings) {
    enum { NARROWEST = 24 }; // the control block must fit into the first place
    for (unsigned bits = halvings ? NARROWEST : SLOT_BITS; bits >= NARROWEST; bits--) {
        *range = (AddressRange){base, bits, halvings};
        if (reserve(range)) return true;
    }
    return false;
}

// The preferred range is clear of all that Linux and the sanitizers put into a process, so a later
// worker finds it free too. Some systems have fewer address bits, and Jetson boards and Windows may
// refuse even the 30 GiB of the narrowest slots.
static bool choose_range(AddressRange *range) {
    const DeviceAddress bases[] = {DEVICE_ADDRESS_START, 0x1000000000, 0};
    for (unsigned halvings = 0; halvings <= MOST_HALVINGS; halvings++) {
        for (size_t i = 0; i < COUNT_OF(bases); i++)
            if (reserve_at(range, bases[i], halvings)) return true;
    }
    return false;
}

// A card in exclusive mode has one context at a time, and the last worker's takes a moment to go.
static CUresult retain_context(void) {
    for (double end = clock_seconds() + 2;; usleep(20000)) {
        CUresult result = driver.cuDevicePrimaryCtxRetain(&context.handle, card.device);
        if (result != CUDA_ERROR_DEVICE_UNAVAILABLE || clock_seconds() > end) return result;
    }
}

static void *make_context(void *unused) {
    CUresult result = getenv("CUREPL_GPU_FULL") ? CUDA_ERROR_OUT_OF_MEMORY : retain_context();
    if (!result) result = driver.cuCtxSetCurrent(context.handle);
    if (!result) result = driver.cuStreamCreate(&card.stream, CU_STREAM_NON_BLOCKING);
    if (!result) result = driver.cuStreamCreate(&card.aside, CU_STREAM_NON_BLOCKING);
    if (!result) result = driver.cuMemAllocHost(&card.pinned, WAIT_FETCH_BYTES);
    context.result = result;
    latch_open(&context.made);
    return unused;
}

CUmemAllocationProp card_memory_kind(bool exported) {
    return (CUmemAllocationProp){
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .requestedHandleTypes = exported ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR : 0,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = card.device}};
}

static bool find_device(int ordinal, Error *error) {
    int count = 0;
    driver.cuDeviceGetCount(&count);
    if (ordinal < count && !driver.cuDeviceGet(&card.device, ordinal)) return true;
    return error_raise(error, ERROR_NO_GPU, (Span){0}, "there is no GPU %d: CUDA sees %d", ordinal,
                       count);
}

bool card_open(int ordinal, WorkerHello *hello, Error *error) {
    if (!driver_start(error) || !find_device(ordinal, error)) return false;
    hello->info = describe();
    card.architecture = hello->info.architecture;
    card.reads_host_memory = ATTRIBUTE(PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES);
    driver.cuDeviceGetName(hello->name, sizeof hello->name, card.device);
    hello->can_export =
        ATTRIBUTE(HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED) && !getenv("CUREPL_GPU_HOST_COPIES");
    CUmemAllocationProp kind = card_memory_kind(hello->can_export);
    size_t granularity = 0;
    if (!ATTRIBUTE(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) ||
        driver.cuMemGetAllocationGranularity(&granularity, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM))
        return error_set(error, "the driver has no virtual memory management for this GPU");
    hello->granularity = granularity;
    if (!(hello->range.base ? reserve(&hello->range) : choose_range(&hello->range)))
        return error_set(error, "the driver could not reserve addresses for the buffers");
    card.range = hello->range;
    pthread_t thread;
    if (pthread_create(&thread, NULL, make_context, NULL))
        return error_set(error, "cannot start a thread");
    pthread_detach(thread);
    return true;
}

CUresult card_enter(double seconds) {
    static _Thread_local bool entered;
    if (entered) return CUDA_SUCCESS;
    if (!latch_wait(&context.made, seconds)) return WORKER_BUSY;
    CUresult result = context.result ? context.result : driver.cuCtxSetCurrent(context.handle);
    entered = !result;
    return result;
}
