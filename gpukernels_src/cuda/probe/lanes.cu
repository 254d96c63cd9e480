// Each thread of a column of SIDE x SIDE groups writes its lane, the place of its subgroup's first
// lane, and the subgroup's size. It is not timed.

KERNEL lanes(OUT(uint4) map) {
  const uint place = (blockIdx.x * SIDE + threadIdx.y) * SIDE + threadIdx.x;
#ifdef __HIP__
  const uint lane = __lane_id(), first = __shfl(place, 0);
#else
  uint lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  const uint first = __shfl_sync(__activemask(), place, 0);
#endif
  map[place] = make_uint4(lane, first, warpSize, 0);
}
