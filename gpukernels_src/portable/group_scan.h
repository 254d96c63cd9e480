// Declares `before`, the sum of `value` over the group's earlier threads. It holds two barriers.
// Threads are summed in rows, where a tree would take eight barriers. It is a macro because OpenCL
// declares shared memory only in kernels.

#define SCAN_ROW 16
#define SUM_BEFORE(before, value)                                                          \
  SHARED uint thread_sums[GROUP_SIZE];                                                     \
  SHARED uint row_sums[GROUP_SIZE / SCAN_ROW];                                             \
  thread_sums[LOCAL_ID] = value;                                                           \
  BARRIER();                                                                               \
  uint before = 0;                                                                         \
  for (uint other = LOCAL_ID / SCAN_ROW * SCAN_ROW; other < LOCAL_ID; other++)             \
    before += thread_sums[other];                                                          \
  if (LOCAL_ID % SCAN_ROW == SCAN_ROW - 1) row_sums[LOCAL_ID / SCAN_ROW] = before + value; \
  BARRIER();                                                                               \
  for (uint row = 0; row < LOCAL_ID / SCAN_ROW; row++) {                                   \
    before += row_sums[row];                                                               \
  }
