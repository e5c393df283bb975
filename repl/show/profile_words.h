// The sentences of a profile, which live in the arena.
#pragma once

#include "show/profile.h"

const char *profile_words_of_bound(Arena *arena, const LaunchProfile *profile);
const char *profile_words_of_remedy(Arena *arena, const Estimate *estimate,
                                    const RemedyAdvice *suggestion);
const char *profile_remedy_name(Remedy remedy); // one word, as CSV and JSON have it
// For a launch that no remedy would help.
const char *profile_words_of_no_remedy(const Estimate *estimate);
