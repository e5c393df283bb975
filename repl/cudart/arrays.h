// CUDA arrays. To curepl each is an allocation like any other, whose address the program never
// sees.
#pragma once

#include "cudart/call.h"

enum { ARRAY_MOST_LEVELS = 32 };

typedef struct ProgramArray {
    TexelLayout layout;
    bool is_level;                   // of a mipmap, with which it ends
    void *levels[ARRAY_MOST_LEVELS]; // the handles of those that have been asked for
} ProgramArray;

void *arrays_add(TexelLayout layout, bool is_level); // gives its handle
void arrays_remove(const void *handle);              // with its levels
bool arrays_have(const void *handle);
// It refuses a handle that is not of such an array.
cudaError_t arrays_find(const void *handle, TexelMemory memory, ProgramArray **array);

cudaError_t arrays_read_format(const struct cudaChannelFormatDesc *given, TexelFormat *format);
struct cudaChannelFormatDesc arrays_describe_format(TexelFormat format);

// Refuses, with `code`, a direction that puts an array on the host.
cudaError_t arrays_check_direction(int direction, bool is_to_array, bool is_from_array,
                                   cudaError_t code);
// One side of a copy, from a `position` whose x is in bytes. It must hold `extent`.
cudaError_t arrays_rows(const ProgramArray *array, struct cudaPos position, ProtocolExtent extent,
                        ProtocolRows *rows);
