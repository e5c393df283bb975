#include "analysis/advise_pointer.h"

// An address this far above a pointer is taken to have been computed from it.
#define INDEX_REACH (UINT64_C(1) << 32)

// Where the access cannot be followed, one argument alone must be near the address.
static const ContextArgument *only_argument_near(const DiagnosticContext *diagnostics,
                                                 DeviceAddress address) {
    size_t count;
    const ContextArgument *arguments = diagnostics->list_arguments(diagnostics->context, &count),
                          *found = NULL;
    for (const ContextArgument *argument = arguments; argument < arguments + count; argument++) {
        if (!argument->is_pointer || address - argument->value >= INDEX_REACH) continue;
        if (found) return NULL;
        found = argument;
    }
    return found;
}

const ContextArgument *advise_pointer_argument(const AccessModel *model) {
    if (model->is_reached) return model->address.pointer.argument;
    return only_argument_near(model->diagnostics, model->fault->address);
}

bool advise_put_pointer(Text *text, const AccessModel *model) {
    const ContextArgument *argument = advise_pointer_argument(model);
    if (argument) {
        text_printf(text, "the argument `%s`", argument->name);
        return true;
    }
    DeviceAddress stored_at = model->is_reached ? model->address.pointer.read_at : 0;
    const ContextBuffer *buffer =
        stored_at ? context_buffer_near(model->diagnostics, stored_at) : NULL;
    if (!buffer) return false;
    // A loop reads several, and nothing tells which of them failed.
    if (model->is_in_loop) {
        text_printf(text, "a pointer in %s", buffer->name);
        return true;
    }
    MemoryObject holder = object_of_buffer(buffer);
    text_puts(text, "the pointer in ");
    object_put_element(text, &holder, (int64_t)(stored_at - buffer->address), sizeof stored_at);
    return true;
}
