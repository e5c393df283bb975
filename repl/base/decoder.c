#include "base/decoder.h"

#include <errno.h>

#include "base/charset.h"

// An input with no line ends is not held back for longer than this. It is more than callers feed at
// once, so that a character cut by the end of a block is never all there is to judge by.
enum { LONGEST_WAIT = 128 << 10 };

static GuessObserver *guess_observer;
static void *guess_context;

void decoder_observe_guesses(GuessObserver *observer, void *context) {
    guess_observer = observer;
    guess_context = context;
}

static bool open_converter(TextDecoder *decoder, bool is_last, Error *error) {
    size_t size = decoder->pending.length;
    const Charset *charset = charset_detect(decoder->pending.chars, size, is_last, error);
    if (!charset) return false;
    // What began as ASCII cannot turn wide: it has a stray zero byte, which the caller refuses.
    if (charset->is_wide && decoder->has_started) charset = &charset_latin_1;
    iconv_t converter = iconv_open("UTF-8", charset->form ? charset->form : charset->name);
    if (converter == (iconv_t)-1)
        return error_set(error, "this system's iconv cannot read %s text", charset->name);
    decoder->converter = converter;
    decoder->is_wide = charset->is_wide;
    if (!charset->guess || !decoder->name || !guess_observer) return true;
    bool is_text = !memchr(decoder->pending.chars, 0, size);
    if (is_text) guess_observer(guess_context, decoder->name, charset->guess);
    return true;
}

// Whether the bytes are all from 1 to 127. Most of a large table of numbers is, and needs no work.
static bool is_ascii(const char *bytes, size_t size) {
    uint64_t all = 0;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        all |= word;
    }
    for (; at < size; at++) all |= (uint8_t)bytes[at];
    return !(all & 0x8080808080808080) && !memchr(bytes, 0, size);
}

// Whether a line that is not ASCII has ended, so that there are whole characters to judge by.
static bool is_enough_to_judge(const Text *pending) {
    if (pending->length >= LONGEST_WAIT) return true;
    size_t end = pending->length;
    while (end && pending->chars[end - 1] != '\n' && pending->chars[end - 1] != '\r') end--;
    return !is_ascii(pending->chars, end);
}

// Appends UTF-8, with \n for each \r\n or \r.
static void put_lines(TextDecoder *decoder, const char *chars, size_t length, Text *text) {
    static const char mark[] = "\xef\xbb\xbf";
    if (!length) return;
    const char *end = chars + length;
    if (!decoder->has_started && length >= strlen(mark) && !memcmp(chars, mark, strlen(mark)))
        chars += strlen(mark);
    decoder->has_started = true;
    while (chars < end) {
        if (decoder->after_return && *chars == '\n') chars++;
        const char *found = memchr(chars, '\r', end - chars);
        decoder->after_return = found != NULL;
        if (!found) {
            text_append(text, chars, end - chars);
            return;
        }
        text_append(text, chars, found + 1 - chars);
        text->chars[text->length - 1] = '\n';
        chars = found + 1;
    }
}

// Leaves in `pending` only the start of a character.
static void convert_pending(TextDecoder *decoder, bool is_last, Text *text) {
    static const char replacement[] = "\xef\xbf\xbd";
    Text *pending = &decoder->pending;
    char *in = pending->chars;
    size_t in_left = pending->length;
    while (in_left) {
        char converted[16 << 10];
        char *out = converted;
        size_t out_left = sizeof converted;
        bool stopped = iconv(decoder->converter, &in, &in_left, &out, &out_left) == (size_t)-1;
        int reason = errno;
        put_lines(decoder, converted, out - converted, text);
        if (!stopped || reason == E2BIG) continue;
        if (reason == EINVAL && !is_last) break;
        put_lines(decoder, replacement, strlen(replacement), text);
        size_t skipped = MIN(decoder->is_wide ? 2 : 1, in_left);
        in += skipped;
        in_left -= skipped;
    }
    memmove(pending->chars, in, in_left);
    text_truncate(pending, in_left);
}

bool decoder_feed(TextDecoder *decoder, const char *bytes, size_t size, bool is_last, Text *text,
                  Error *error) {
    if (!decoder->is_wide && !decoder->pending.length && is_ascii(bytes, size)) {
        put_lines(decoder, bytes, size, text);
        return true;
    }
    text_append(&decoder->pending, bytes, size);
    if (!decoder->converter) {
        if (!is_last && !is_enough_to_judge(&decoder->pending)) return true;
        if (!open_converter(decoder, is_last, error)) return false;
    }
    convert_pending(decoder, is_last, text);
    return true;
}

void decoder_free(TextDecoder *decoder) {
    if (decoder->converter) iconv_close(decoder->converter);
    text_free(&decoder->pending);
    *decoder = (TextDecoder){0};
}

bool decoder_decode(const char *name, const char *bytes, size_t size, Text *text, Error *error) {
    TextDecoder decoder = {.name = name};
    bool ok = decoder_feed(&decoder, bytes, size, true, text, error);
    decoder_free(&decoder);
    return ok;
}

void decoder_put_utf8(const char *chars, size_t length, Text *text) {
    TextDecoder decoder = {0};
    put_lines(&decoder, chars, length, text);
}
