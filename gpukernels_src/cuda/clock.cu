// Each SM notes its cycle counter and the time. A stamp before and one after a submission give
// the mean clock during it; the driver's own reading lags by tens of milliseconds.
// Shape: one thread per SM. Layout: stamps[slot][SM] = (cycles, nanoseconds).

KERNEL stamp(OUT(longlong2) stamps, VALUE(uint) slot) {
  uint sm;
  i64 nanoseconds;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  stamps[slot * MAX_SM_IDS + sm] = make_longlong2(clock64(), nanoseconds);
}
