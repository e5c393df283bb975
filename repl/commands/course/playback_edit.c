#include "commands/course/playback_edit.h"

#include "commands/course/line_diff.h"

void playback_look_for_edit(Playback *playback) {
    struct stat status;
    if (!playback->path || stat(playback->path, &status) != 0) return;
    // A pipe cannot be read again, and an editor may empty a file on the way to saving it.
    if (!S_ISREG(status.st_mode) || !status.st_size) return;
    Error error = {0};
    ScriptText *now = script_text_read(playback->path, &error);
    if (!now) {
        error_note(&error, "The script goes on as it was.");
        view_warning(playback->interpreter->view, &error);
        error_clear(&error);
        return;
    }
    script_text_free(playback->edited);
    playback->edited = NULL;
    if (strcmp(now->source.text, playback->text->source.text) != 0)
        playback->edited = now;
    else
        script_text_free(now);
}

size_t playback_follow_edit(const Playback *playback, size_t offset) {
    if (!playback->edited) return offset;
    LineDiff diff = line_diff_between(&playback->text->source, &playback->edited->source);
    size_t now = script_text_boundary(playback->edited, line_diff_map(&diff, offset));
    line_diff_free(&diff);
    return now;
}

// False if its text has changed.
static bool move_span(Span *span, const LineDiff *diff, const Source *source) {
    Span moved = {source, line_diff_map(diff, span->offset), span->length};
    if (moved.offset + moved.length > source->length) return false;
    if (memcmp(span_chars(moved), span_chars(*span), span->length) != 0) return false;
    *span = moved;
    return true;
}

static void move_asides(Playback *playback, const LineDiff *diff) {
    size_t kept = 0;
    VEC_EACH (aside, &playback->asides) {
        if (move_span(&aside->statement, diff, &playback->edited->source))
            playback->asides.items[kept++] = *aside;
        else
            free(aside->statements);
    }
    playback->asides.count = kept;
}

// False if the statement that it has just read is gone or changed.
static bool move_reading(Playback *playback, const LineDiff *diff) {
    ScriptText *now = playback->edited;
    TextReading *reading = &playback->reading;
    Span statement = {&playback->text->source, playback->start,
                      reading->lexer.offset - playback->start};
    bool is_kept = move_span(&statement, diff, &now->source);
    playback->start = script_text_boundary(now, line_diff_map(diff, playback->start));
    size_t next = is_kept ? statement.offset + statement.length : playback->start;
    *reading = execute_reading(playback->interpreter, &now->source, next);
    return is_kept;
}

EditEffect playback_take_edit(Playback *playback) {
    LineDiff diff = line_diff_between(&playback->text->source, &playback->edited->source);
    EditEffect effect = {.is_above = diff.first_change < playback->start};
    effect.hits_statement = !move_reading(playback, &diff);
    move_asides(playback, &diff);
    if (playback->furthest) playback->furthest = line_diff_map(&diff, playback->furthest - 1) + 1;
    line_diff_free(&diff);
    script_text_free(playback->text);
    playback->text = playback->edited;
    playback->edited = NULL;
    return effect;
}
