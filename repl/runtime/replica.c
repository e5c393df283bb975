#include "runtime/replica.h"

#include "ptx/ptx.h"
#include "runtime/mirrors.h"
#include "runtime/state.h"
#include "sim/sim.h"

static void free_buffers(Replica *replica) {
    VEC_EACH (buffer, &replica->buffers) mirrors_detach(replica->runtime, *buffer);
    buffer_set_free(&replica->buffers);
}

static bool copy_heap(const Replica *replica, Error *error) {
    Device *from = replica->runtime->device;
    Device *to = replica->device;
    if (replica->before && replica->before->heap)
        return to->ops->write_heap(to, replica->before->heap, error);
    HeapImage image = {0};
    bool ok = from->ops->read_heap(from, &image, error) && to->ops->write_heap(to, &image, error);
    heap_image_free(&image);
    return ok;
}

bool replica_start(Replica *replica, const PtxModule *ptx, Error *error) {
    Runtime *runtime = replica->runtime;
    replica_close(replica);
    if (!runtime->replica_device) runtime->replica_device = sim_open(error);
    replica->device = runtime->replica_device;
    if (!replica->device) return false;
    replica->module = replica->device->ops->load(replica->device, ptx);
    return copy_heap(replica, error);
}

bool replica_has(const Replica *replica, const Buffer *buffer) {
    return buffer && buffer_set_has(&replica->buffers, buffer);
}

// 0 for a buffer that nothing had written.
static DeviceAddress source_of(const Replica *replica, const Buffer *buffer) {
    const Snapshot *snapshot = replica->before ? change_find(replica->before, buffer) : NULL;
    if (snapshot) return snapshot->copy;
    return buffer->is_fresh ? 0 : buffer->address;
}

bool replica_add(Replica *replica, Buffer *buffer, Error *error) {
    if (replica_has(replica, buffer)) return true;
    const KeptInput *input = replica->inputs ? inputs_find(replica->inputs, buffer->address) : NULL;
    DeviceAddress source = input ? 0 : source_of(replica, buffer);
    if (!mirrors_attach(replica->runtime, buffer, source, &replica->copied_bytes, error))
        return false;
    buffer_set_add(&replica->buffers, buffer);
    if (!input || !input->values) return true;
    Device *device = replica->device;
    return device->ops->write(device, input->address, input->values, input->written, input->bytes,
                              error);
}

Region replica_region(const Replica *replica, Region region) {
    if (replica_has(replica, region.buffer)) region.device = replica->device;
    return region;
}

void replica_close(Replica *replica) {
    free_buffers(replica);
    if (replica->module) replica->device->ops->unload(replica->device, replica->module);
    replica->module = NULL;
}
