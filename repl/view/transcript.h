// What a session has shown, kept for its handout: prose, statements, their output and their
// figures.
#pragma once

#include "base/source.h"
#include "view/drawing.h"
#include "view/view.h"

enum {
    TRANSCRIPT_LIMIT = 64 << 20,        // bytes in all
    TRANSCRIPT_OUTPUT_LIMIT = 32 << 10, // bytes of one statement's output
};

typedef enum TranscriptKind {
    TRANSCRIPT_PROSE, // lines of a script, as prose.h reads them
    TRANSCRIPT_QUESTION,
    TRANSCRIPT_ANSWER,
    TRANSCRIPT_CODE,
    TRANSCRIPT_OUTPUT, // as it was sent, with any colours
    TRANSCRIPT_FIGURE, // an <svg> element
} TranscriptKind;

typedef struct TranscriptPart {
    TranscriptKind kind;
    Text text;
    uint64_t left_out; // bytes of output past the limit
} TranscriptPart;

// Zero is the empty one.
struct Transcript {
    VEC(TranscriptPart) parts;
    size_t ended;      // the parts that nothing more is added to
    size_t bytes;      // over the limit once something has been lost
    bool is_listening; // to output and figures
};

// Prose or output goes on with the part before it, if that is of its kind.
void transcript_add(Transcript *transcript, TranscriptKind kind, const char *chars, size_t length);
void transcript_add_figure(Transcript *transcript, Drawing *drawing); // if it is listening
bool transcript_listen(Transcript *transcript, bool is_listening);    // gives the setting before
size_t transcript_mark(Transcript *transcript); // ends the last part, and gives how many there are
void transcript_truncate(Transcript *transcript, size_t count); // to that many parts

static inline bool transcript_is_full(const Transcript *transcript) {
    return transcript->bytes > TRANSCRIPT_LIMIT;
}

static inline bool transcript_wants_figures(const Transcript *transcript) {
    return transcript->is_listening && !transcript_is_full(transcript);
}
