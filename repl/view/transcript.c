#include "view/transcript.h"

#include "view/drawing_picture.h"

void transcript_add(Transcript *transcript, TranscriptKind kind, const char *chars, size_t length) {
    if (!length || transcript_is_full(transcript)) return;
    size_t count = transcript->parts.count;
    bool may_go_on = kind == TRANSCRIPT_PROSE || kind == TRANSCRIPT_OUTPUT;
    if (!may_go_on || count <= transcript->ended ||
        transcript->parts.items[count - 1].kind != kind) {
        VEC_PUSH(&transcript->parts, (TranscriptPart){.kind = kind});
        transcript->bytes += sizeof(TranscriptPart);
    }
    TranscriptPart *part = &transcript->parts.items[transcript->parts.count - 1];
    size_t kept = length;
    if (kind == TRANSCRIPT_OUTPUT) kept = MIN(length, TRANSCRIPT_OUTPUT_LIMIT - part->text.length);
    text_append(&part->text, chars, kept);
    part->left_out += length - kept;
    transcript->bytes += kept;
}

// A picture that cannot be made is only missing from the handout.
void transcript_add_figure(Transcript *transcript, Drawing *drawing) {
    if (!transcript_wants_figures(transcript)) return;
    Text svg = {0};
    Error ignored = {0};
    if (drawing_put_svg(&svg, drawing, &ignored))
        transcript_add(transcript, TRANSCRIPT_FIGURE, svg.chars, svg.length);
    error_clear(&ignored);
    text_free(&svg);
}

bool transcript_listen(Transcript *transcript, bool is_listening) {
    bool before = transcript->is_listening;
    transcript->is_listening = is_listening;
    return before;
}

size_t transcript_mark(Transcript *transcript) {
    transcript->ended = transcript->parts.count;
    return transcript->ended;
}

void transcript_truncate(Transcript *transcript, size_t count) {
    transcript->ended = MIN(transcript->ended, count);
    while (transcript->parts.count > count) {
        TranscriptPart *part = &transcript->parts.items[--transcript->parts.count];
        if (!transcript_is_full(transcript)) transcript->bytes -= sizeof *part + part->text.length;
        text_free(&part->text);
    }
    if (count) return;
    VEC_FREE(&transcript->parts);
    transcript->bytes = 0;
}
