// Sums modulo 2^32, which make every load of a memory kernel count towards its check.

FUNCTION uint lane_sum(uint4 v) {
  return v.x + v.y + v.z + v.w;
}

// Declares `total`, the group's sum. A macro, because OpenCL declares shared memory only in
// kernels.
#define GROUP_SUM(total, sum)   \
  SHARED uint total;            \
  if (LOCAL_ID == 0) total = 0; \
  BARRIER();                    \
  ATOMIC_ADD(total, sum);       \
  BARRIER()
