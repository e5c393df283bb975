// What `profile` says of one launch: its time and what bounds it, the share of each limit, a
// roofline, the costliest lines, and what to try.
#pragma once

#include "model/estimate.h"
#include "show/screen.h"

typedef struct LaunchProfile {
    const char *title;  // of the launch, for as long as its statement lasts
    const char *card;   // "H100 SXM"
    bool is_measured;   // `seconds`; the estimate is an estimate either way
    bool has_own_table; // the card has been through the microbenchmarks
    bool is_cold;
    bool is_unexplained; // it was measured, but the simulator could not run it
    double seconds;
    Estimate estimate;
} LaunchProfile;

const char *show_bound_name(Bound bound); // one word, as CSV and JSON have it
// In CSV and JSON it is three tables. With a `path`, the limits and the roofline go to a picture.
bool show_profile(Screen screen, const Kernel *kernel, const LaunchProfile *profile,
                  const char *path);
// What the estimate leaves out, as a note.
void show_omissions(Screen screen, const LaunchProfile *profile);
