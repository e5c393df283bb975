// What to try. A remedy is looked for where the sample shows waste, and kept if the model says that
// it would make a difference.
#pragma once

#include "model/estimate.h"
#include "model/pace.h"

// `estimate` is whole but for its suggestions. `pace` is that of `plan`.
void remedies_suggest(const ReplayPlan *plan, const GridPace *pace, double effort,
                      Estimate *estimate);
