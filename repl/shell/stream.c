#include "shell/stream.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/notebook.h"
#include "commands/interpreter.h"
#include "shell/process.h"

// Asking whether a statement is whole takes time in proportion to its length. A long one is asked
// about only when it has doubled or the input pauses, so the total stays linear.
enum { LONG_STATEMENT = 16 << 10 };

static bool read_chunk(ScriptStream *stream, Error *error) {
    for (;;) {
        if (interrupt_pending()) return error_interrupted(error);
        if (!process_wait_for_input()) continue;
        char bytes[1 << 16];
        ssize_t got = read(STDIN_FILENO, bytes, sizeof bytes);
        if (got < 0 && (errno == EINTR || errno == EAGAIN)) continue;
        if (got < 0) return error_set(error, "cannot read standard input: %s", strerror(errno));
        text_truncate(&stream->chunk, 0);
        stream->start = 0;
        stream->is_last_chunk = got == 0;
        return decoder_feed(&stream->decoder, bytes, got, got == 0, &stream->chunk, error);
    }
}

static bool has_chunk(const ScriptStream *stream) {
    return stream->start < stream->chunk.length;
}

static bool read_line(ScriptStream *stream, Error *error) {
    for (const char *newline = NULL; !newline;) {
        if (!has_chunk(stream)) {
            stream->ended = stream->is_last_chunk;
            if (stream->ended) break;
            if (!read_chunk(stream, error)) return false;
            continue;
        }
        const char *from = stream->chunk.chars + stream->start;
        size_t length = stream->chunk.length - stream->start;
        newline = memchr(from, '\n', length);
        if (newline) length = newline + 1 - from;
        text_append(&stream->entry, from, length);
        stream->start += length;
        if (stream->entry.length > INTERPRETER_SOURCE_LIMIT)
            return error_set(error, "a statement on standard input is over the limit of %d MiB",
                             INTERPRETER_SOURCE_LIMIT >> 20);
    }
    stream->line_count++;
    return true;
}

static bool is_flowing(const ScriptStream *stream) {
    return has_chunk(stream) || process_wait_for_input();
}

static bool read_entry(ScriptStream *stream, Error *error) {
    Text *entry = &stream->entry;
    text_truncate(entry, 0);
    for (size_t asked = 0; read_line(stream, error);) {
        if (stream->line_count == 1) notebook_disarm_magics(entry);
        if (stream->ended) return true;
        if (asked > LONG_STATEMENT && entry->length < 2 * asked && is_flowing(stream)) continue;
        if (!interpreter_wants_more(stream->interpreter, entry->chars, entry->length, NULL))
            return true;
        asked = entry->length;
    }
    return false;
}

bool stream_read(ScriptStream *stream, Source *source, Error *error) {
    unsigned lines_before = stream->line_count;
    if (!read_entry(stream, error)) return false;
    *source = (Source){"<stdin>", text_string(&stream->entry), stream->entry.length, lines_before};
    return true;
}

void stream_free(ScriptStream *stream) {
    decoder_free(&stream->decoder);
    text_free(&stream->chunk);
    text_free(&stream->entry);
}
