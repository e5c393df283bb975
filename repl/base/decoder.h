// The one place where bytes become text. charset.h names the encoding, and iconv converts it.
//
// The result is UTF-8 with no byte-order mark, and every line ends in \n. A byte that is invalid in
// its encoding becomes U+FFFD.
#pragma once

#include <iconv.h>

#include "base/error.h"

// Zero is the start of an input.
typedef struct TextDecoder {
    const char *name;  // of the input, for the observer of guesses; NULL if it need not be told
    iconv_t converter; // NULL for as long as the input has been ASCII
    bool is_wide;      // an ASCII character takes several bytes
    bool has_started;
    bool after_return; // the last character was \r
    Text pending;      // bytes that need the next ones to be decoded
} TextDecoder;

// Appends to `text` what these next bytes complete. It fails only if a library is missing.
bool decoder_feed(TextDecoder *decoder, const char *bytes, size_t size, bool is_last, Text *text,
                  Error *error);
void decoder_free(TextDecoder *decoder);

// Likewise for a whole input.
bool decoder_decode(const char *name, const char *bytes, size_t size, Text *text, Error *error);

// Some files are valid as both GBK and Latin-1, so either is a guess. The observer is told of each.
typedef void GuessObserver(void *context, const char *name, const char *encoding);
void decoder_observe_guesses(GuessObserver *observer, void *context);

// For text that is known to be UTF-8, of which only the line ends and any BOM change.
void decoder_put_utf8(const char *chars, size_t length, Text *text);
