// Puts a block's steps in an order that hides their latency, as far as the registers allow.
#pragma once

#include "model/code.h"

// Step number i has the result i + 1. `sites` are the module's.
void schedule_steps(MachineStep *steps, uint32_t count, const MachineSite *sites,
                    const CardTable *card, unsigned registers);
