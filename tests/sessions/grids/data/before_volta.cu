// What the headers make of grid.sync() for Pascal: fences, atomicAdd and a volatile load.
#include <nv/target>
#undef NV_PROVIDES_SM_70
#define NV_PROVIDES_SM_70 NV_IS_HOST

#include "whole_grid.cu"
