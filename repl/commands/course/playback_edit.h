// A script that is edited while it is stopped.
#pragma once

#include "commands/course/playback_state.h"

void playback_look_for_edit(Playback *playback); // which goes to `edited`
// Where the place at `offset` is in the newest version.
size_t playback_follow_edit(const Playback *playback, size_t offset);

typedef struct EditEffect {
    bool is_above;       // something before the present statement has changed
    bool hits_statement; // that statement itself has, and the reading is now at its start
} EditEffect;

// Between statements: makes `edited` the text, and keeps the place.
EditEffect playback_take_edit(Playback *playback);
