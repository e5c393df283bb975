// A launch's limits as bars, beside its place under the card's roofline.
#pragma once

#include "show/profile.h"

const char *roofline_limit_name(Bound bound); // "double arithmetic"
// The limits that are worth showing, the greatest first. `limits` has room for BOUNDS.
size_t roofline_rank_limits(const LaunchProfile *profile, Bound *limits);
double roofline_share(const LaunchProfile *profile, Bound bound);
Figure roofline_figure(const LaunchProfile *profile);
