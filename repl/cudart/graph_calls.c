// The calls that build graphs, instantiate them and launch them.
#include "cudart/handles.h"
#include "cudart/releases.h"
#include "cudart/stream.h"
#include "cudart/transfer.h"

static HandleTable instances = {.tag = 'X'};

// The arguments that every call that adds a node begins with.
typedef struct NodePlace {
    cudaGraphNode_t *handle;
    cudaGraph_t graph;
    const cudaGraphNode_t *dependencies;
    size_t dependency_count;
} NodePlace;

#define NODE_PARAMETERS                                                                            \
    cudaGraphNode_t *pGraphNode, cudaGraph_t graph, const cudaGraphNode_t *pDependencies,          \
        size_t numDependencies
#define NODE_PLACE ((NodePlace){pGraphNode, graph, pDependencies, numDependencies})

cudaError_t cudaGraphCreate(cudaGraph_t *pGraph, unsigned flags) {
    (void)flags;
    return CALL(CALL_GIVE(pGraph, graph_create()->handle));
}

static cudaError_t destroy_graph(cudaGraph_t handle) {
    WorkGraph *graph;
    cudaError_t code = graph_find(handle, &graph);
    if (!code) graph_destroy(graph);
    return code;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return CALL(destroy_graph(graph));
}

static cudaError_t clone_graph(cudaGraph_t *clone_handle, cudaGraph_t handle) {
    WorkGraph *graph;
    cudaError_t code = clone_handle ? graph_find(handle, &graph) : call_refuse_null();
    if (code) return code;
    WorkGraph *clone = graph_create();
    VEC_EACH (node, &graph->nodes) {
        WorkNode *twin = graph_add_node(clone, &(*node)->work);
        if ((*node)->child_steps) twin->child_steps = graph_copy_steps((*node)->child_steps);
    }
    VEC_EACH (node, &graph->nodes) {
        WorkNode *twin = clone->nodes.items[(*node)->position];
        VEC_EACH (dependency, &(*node)->dependencies)
            VEC_PUSH(&twin->dependencies, clone->nodes.items[(*dependency)->position]);
    }
    *clone_handle = clone->handle;
    return cudaSuccess;
}

cudaError_t cudaGraphClone(cudaGraph_t *pGraphClone, cudaGraph_t originalGraph) {
    return CALL(clone_graph(pGraphClone, originalGraph));
}

static cudaError_t find_member(const WorkGraph *graph, cudaGraphNode_t handle, WorkNode **node) {
    cudaError_t code = graph_find_node(handle, node);
    if (code || (*node)->graph == graph) return code;
    return call_refuse(cudaErrorInvalidValue, "a dependency is a node of another graph");
}

// It takes over `child_steps`.
static cudaError_t add_node(NodePlace place, const StreamWork *work, WorkSteps *child_steps) {
    WorkGraph *graph;
    WorkNode *dependency;
    bool lacks_pointer = !place.handle || (place.dependency_count && !place.dependencies);
    cudaError_t code = lacks_pointer ? call_refuse_null() : graph_find(place.graph, &graph);
    for (size_t i = 0; !code && i < place.dependency_count; i++)
        code = find_member(graph, place.dependencies[i], &dependency);
    if (code) {
        graph_free_steps(child_steps);
        return code;
    }
    WorkNode *node = graph_add_node(graph, work);
    node->child_steps = child_steps;
    for (size_t i = 0; i < place.dependency_count; i++) {
        graph_find_node(place.dependencies[i], &dependency);
        VEC_PUSH(&node->dependencies, dependency);
    }
    *place.handle = node->handle;
    return cudaSuccess;
}

cudaError_t cudaGraphAddEmptyNode(NODE_PARAMETERS) {
    return CALL(add_node(NODE_PLACE, &(StreamWork){.kind = WORK_NOTHING}, NULL));
}

// `work` lasts until the next call.
static cudaError_t read_kernel_node(const struct cudaKernelNodeParams *node, StreamWork *work) {
    static char params[PROTOCOL_MAX_PAYLOAD];
    if (!node) return call_refuse_null();
    if (node->extra) call_unsupported("a kernel node whose arguments are in `extra`");
    KernelSymbol *kernel;
    cudaError_t code = symbols_find_kernel(node->func, &kernel);
    if (code) return code;
    return work_make_launch(work, kernel, node->gridDim, node->blockDim, node->sharedMemBytes,
                            node->kernelParams, params);
}

static cudaError_t add_kernel_node(NodePlace place, const struct cudaKernelNodeParams *node) {
    StreamWork work;
    cudaError_t code = read_kernel_node(node, &work);
    return code ? code : add_node(place, &work, NULL);
}

cudaError_t cudaGraphAddKernelNode(NODE_PARAMETERS,
                                   const struct cudaKernelNodeParams *pNodeParams) {
    return CALL(add_kernel_node(NODE_PLACE, pNodeParams));
}

static cudaError_t add_copy_node(NodePlace place, ProtocolCopy copy) {
    copy.is_async = true;
    return add_node(place, &(StreamWork){WORK_COPY, call_site(), .copy = copy}, NULL);
}

static cudaError_t add_volume_node(NodePlace place, const struct cudaMemcpy3DParms *parameters) {
    ProtocolCopy copy;
    cudaError_t code = transfer_read_parameters(parameters, &copy);
    return code ? code : add_copy_node(place, copy);
}

cudaError_t cudaGraphAddMemcpyNode(NODE_PARAMETERS, const struct cudaMemcpy3DParms *pCopyParams) {
    return CALL(add_volume_node(NODE_PLACE, pCopyParams));
}

cudaError_t cudaGraphAddMemcpyNode1D(NODE_PARAMETERS, void *dst, const void *src, size_t count,
                                     enum cudaMemcpyKind kind) {
    return CALL(add_copy_node(NODE_PLACE, transfer_plain_copy(dst, src, count, kind)));
}

static cudaError_t add_set_node(NodePlace place, const struct cudaMemsetParams *node) {
    if (!node) return call_refuse_null();
    unsigned size = node->elementSize;
    if (size != 1 && size != 2 && size != 4)
        return call_refuse(cudaErrorInvalidValue, "elementSize is %u, and not 1, 2 or 4", size);
    ProtocolSet set = {.to = {.address = (uintptr_t)node->dst, .pitch = node->pitch},
                       .extent = {node->width * size, node->height, 1},
                       .value = node->value,
                       .element_size = size,
                       .is_async = true};
    return add_node(place, &(StreamWork){WORK_SET, call_site(), .set = set}, NULL);
}

cudaError_t cudaGraphAddMemsetNode(NODE_PARAMETERS, const struct cudaMemsetParams *pMemsetParams) {
    return CALL(add_set_node(NODE_PLACE, pMemsetParams));
}

static cudaError_t add_host_node(NodePlace place, const struct cudaHostNodeParams *node) {
    if (!node || !node->fn) return call_refuse_null();
    return add_node(place, &(StreamWork){WORK_HOST_FUNCTION, call_site(), .host = *node}, NULL);
}

cudaError_t cudaGraphAddHostNode(NODE_PARAMETERS, const struct cudaHostNodeParams *pNodeParams) {
    return CALL(add_host_node(NODE_PLACE, pNodeParams));
}

static cudaError_t make_steps(cudaGraph_t handle, WorkSteps **steps) {
    WorkGraph *graph;
    cudaError_t code = graph_find(handle, &graph);
    return code ? code : graph_make_steps(graph, steps);
}

static cudaError_t add_child_graph(NodePlace place, cudaGraph_t child) {
    WorkSteps *steps;
    cudaError_t code = make_steps(child, &steps);
    return code ? code : add_node(place, &(StreamWork){.kind = WORK_NOTHING}, steps);
}

cudaError_t cudaGraphAddChildGraphNode(NODE_PARAMETERS, cudaGraph_t childGraph) {
    return CALL(add_child_graph(NODE_PLACE, childGraph));
}

static cudaError_t add_edges(cudaGraph_t handle, const cudaGraphNode_t *from,
                             const cudaGraphNode_t *to, size_t count) {
    WorkGraph *graph;
    cudaError_t code = count && (!from || !to) ? call_refuse_null() : graph_find(handle, &graph);
    for (size_t i = 0; !code && i < count; i++) {
        WorkNode *earlier, *later;
        code = find_member(graph, from[i], &earlier);
        if (!code) code = find_member(graph, to[i], &later);
        if (!code) VEC_PUSH(&later->dependencies, earlier);
    }
    return code;
}

cudaError_t add_dependencies_12(cudaGraph_t graph, const cudaGraphNode_t *from,
                                const cudaGraphNode_t *to, size_t count)
    FORM_12(cudaGraphAddDependencies);
cudaError_t add_dependencies_12(cudaGraph_t graph, const cudaGraphNode_t *from,
                                const cudaGraphNode_t *to, size_t count) {
    return CALL_AS("cudaGraphAddDependencies", add_edges(graph, from, to, count));
}

cudaError_t add_dependencies_13(cudaGraph_t graph, const cudaGraphNode_t *from,
                                const cudaGraphNode_t *to, const void *edge_data, size_t count)
    FORM_13(cudaGraphAddDependencies);
cudaError_t add_dependencies_13(cudaGraph_t graph, const cudaGraphNode_t *from,
                                const cudaGraphNode_t *to, const void *edge_data, size_t count) {
    (void)edge_data;
    return CALL_AS("cudaGraphAddDependencies", add_edges(graph, from, to, count));
}

static cudaError_t give_nodes(cudaGraph_t handle, cudaGraphNode_t *nodes, size_t *count) {
    WorkGraph *graph;
    cudaError_t code = count ? graph_find(handle, &graph) : call_refuse_null();
    if (code) return code;
    size_t room = nodes ? *count : 0;
    for (size_t i = 0; i < room; i++)
        nodes[i] = i < graph->nodes.count ? graph->nodes.items[i]->handle : NULL;
    *count = nodes ? MIN(room, graph->nodes.count) : graph->nodes.count;
    return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *numNodes) {
    return CALL(give_nodes(graph, nodes, numNodes));
}

static cudaError_t replace_launch(StreamWork *kept, const struct cudaKernelNodeParams *node) {
    if (kept->kind != WORK_LAUNCH)
        return call_refuse(cudaErrorInvalidValue, "that is not a kernel node");
    StreamWork work;
    cudaError_t code = read_kernel_node(node, &work);
    if (code) return code;
    work.launch.shape.is_cooperative = kept->launch.shape.is_cooperative;
    work_free(kept);
    *kept = work_keep(&work);
    return cudaSuccess;
}

static cudaError_t set_kernel_node(cudaGraphNode_t handle,
                                   const struct cudaKernelNodeParams *parameters) {
    WorkNode *node;
    cudaError_t code = graph_find_node(handle, &node);
    return code ? code : replace_launch(&node->work, parameters);
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                         const struct cudaKernelNodeParams *pNodeParams) {
    return CALL(set_kernel_node(node, pNodeParams));
}

static cudaError_t instantiate(cudaGraphExec_t *instance, cudaGraph_t graph) {
    WorkSteps *steps;
    cudaError_t code = instance ? make_steps(graph, &steps) : call_refuse_null();
    if (!code) *instance = handles_add(&instances, steps);
    return code;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags) {
    (void)flags;
    return CALL(instantiate(pGraphExec, graph));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags) {
    (void)flags;
    return CALL(instantiate(pGraphExec, graph));
}

static cudaError_t find_instance(cudaGraphExec_t handle, WorkSteps **steps) {
    *steps = handles_find(&instances, handle);
    if (*steps) return cudaSuccess;
    return call_refuse(cudaErrorInvalidValue, "the graph was never instantiated, or was destroyed");
}

static cudaError_t destroy_instance(cudaGraphExec_t handle) {
    WorkSteps *steps;
    cudaError_t code = find_instance(handle, &steps);
    if (code) return code;
    handles_remove(&instances, handle);
    graph_free_steps(steps);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    return CALL(destroy_instance(graphExec));
}

// Messages about a step name the call that put it in the graph.
static cudaError_t launch_instance(cudaGraphExec_t handle, cudaStream_t stream) {
    WorkSteps *steps;
    cudaError_t code = find_instance(handle, &steps);
    CallSite site = call_site();
    for (size_t i = 0; !code && i < steps->steps.count; i++) {
        const StreamWork *work = &steps->steps.items[i].work;
        if (work->kind == WORK_NOTHING) continue;
        call_set_site(work->site);
        code = stream_submit(stream, work);
    }
    call_set_site(site);
    return code;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    return CALL(launch_instance(graphExec, stream));
}

cudaError_t cudaGraphUpload(cudaGraphExec_t graphExec, cudaStream_t stream) {
    WorkSteps *steps;
    (void)stream;
    return CALL(find_instance(graphExec, &steps));
}

static cudaError_t set_kernel_step(cudaGraphExec_t handle, cudaGraphNode_t node,
                                   const struct cudaKernelNodeParams *parameters) {
    WorkSteps *steps;
    cudaError_t code = find_instance(handle, &steps);
    if (code) return code;
    VEC_EACH (step, &steps->steps) {
        if (node && step->origin == node) return replace_launch(&step->work, parameters);
    }
    return call_refuse(cudaErrorInvalidValue, "the node is not of the graph that was instantiated");
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t hGraphExec, cudaGraphNode_t node,
                                             const struct cudaKernelNodeParams *pNodeParams) {
    return CALL(set_kernel_step(hGraphExec, node, pNodeParams));
}

static bool are_alike(const WorkSteps *a, const WorkSteps *b) {
    if (a->steps.count != b->steps.count) return false;
    for (size_t i = 0; i < a->steps.count; i++)
        if (a->steps.items[i].work.kind != b->steps.items[i].work.kind) return false;
    return true;
}

// A program expects it to fail at times, and then instantiates again, so that is no mistake.
static cudaError_t update_instance(cudaGraphExec_t handle, cudaGraph_t graph,
                                   cudaGraphExecUpdateResultInfo *info) {
    WorkSteps *steps, *newer;
    cudaError_t code = info ? find_instance(handle, &steps) : call_refuse_null();
    if (!code) code = make_steps(graph, &newer);
    if (code) return code;
    bool is_alike = are_alike(steps, newer);
    for (size_t i = 0; is_alike && i < steps->steps.count; i++) {
        StreamWork older = steps->steps.items[i].work;
        steps->steps.items[i].work = newer->steps.items[i].work;
        newer->steps.items[i].work = older;
    }
    graph_free_steps(newer);
    *info = (cudaGraphExecUpdateResultInfo){
        .result = is_alike ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged};
    return is_alike ? cudaSuccess : cudaErrorGraphExecUpdateFailure;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t hGraphExec, cudaGraph_t hGraph,
                                cudaGraphExecUpdateResultInfo *resultInfo) {
    return CALL(update_instance(hGraphExec, hGraph, resultInfo));
}
