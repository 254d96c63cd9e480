// The OpenCL form of cuda/probe/lanes.cu. A driver that cannot tell writes a size of 0.

__kernel void lanes(OUT(uint4) map) {
  const uint place = (get_group_id(0) * SIDE + get_local_id(1)) * SIDE + get_local_id(0);
  uint lane = 0, first = 0, size = 0;
#if TAKES_PTX
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  asm("mov.u32 %0, WARP_SZ;" : "=r"(size));
  asm volatile("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(first) : "r"(place));
#elif defined(cl_intel_subgroups) || defined(__opencl_c_subgroups)
  lane = get_sub_group_local_id();
  first = sub_group_broadcast(place, 0);
  size = get_max_sub_group_size();
#endif
  map[place] = (uint4)(lane, first, size, 0);
}
