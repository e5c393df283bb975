// A session as one web page that needs nothing else, and has no script. handout.html is its
// template.
#pragma once

#include "base/error.h"
#include "view/transcript.h"

bool handout_write(const Transcript *transcript, const char *path, Error *error);
