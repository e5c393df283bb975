// Texture and surface instructions get the card's handles in place of ours. In a checked form the
// handle is tested, and so are a surface's coordinates.
#pragma once

#include "gpu/rewrite/writer.h"

// This goes before the other checks. For a surface it leaves %curepl_texel, the address in the
// allocation of what is accessed, and %curepl_inside, without which nothing is.
void textures_rewrite(Writer *writer);
