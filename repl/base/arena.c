#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum { FIRST_CHUNK = 4096, LARGEST_CHUNK = 1 << 20, ALIGNMENT = 16 };

struct ArenaChunk {
    ArenaChunk *previous;
    size_t used, size;
    _Alignas(ALIGNMENT) char bytes[];
};

void *arena_alloc(Arena *arena, size_t size) {
    size = mem_align_up(size, ALIGNMENT);
    ArenaChunk *chunk = arena->chunk;
    if (!chunk || size > chunk->size - chunk->used) {
        size_t usual = chunk ? MIN(chunk->size * 2, LARGEST_CHUNK) : FIRST_CHUNK;
        chunk = mem_alloc(sizeof *chunk + MAX(size, usual));
        chunk->previous = arena->chunk;
        chunk->size = MAX(size, usual);
        arena->chunk = chunk;
    }
    chunk->used += size;
    return chunk->bytes + chunk->used - size;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *copy = arena_alloc(arena, size);
    if (size) memcpy(copy, bytes, size);
    return copy;
}

char *arena_strdup(Arena *arena, const char *string) {
    return arena_copy(arena, string, strlen(string) + 1);
}

char *arena_strndup(Arena *arena, const char *chars, size_t length) {
    char *copy = arena_alloc(arena, length + 1);
    if (length) memcpy(copy, chars, length);
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    char guess[256];
    va_list args;
    va_start(args, format);
    size_t length = (size_t)vsnprintf(guess, sizeof guess, format, args);
    va_end(args);
    if (length < sizeof guess) return arena_strndup(arena, guess, length);

    Text text = {0};
    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    return arena_take_text(arena, &text);
}

void arena_adopt(Arena *arena, Arena *other) {
    ArenaChunk **end = &arena->chunk;
    while (*end) end = &(*end)->previous;
    *end = other->chunk;
    other->chunk = NULL;
}

void arena_free(Arena *arena) {
    while (arena->chunk) {
        ArenaChunk *previous = arena->chunk->previous;
        free(arena->chunk);
        arena->chunk = previous;
    }
}

char *arena_take_text(Arena *arena, Text *text) {
    char *kept = arena_strdup(arena, text_string(text));
    text_free(text);
    return kept;
}
