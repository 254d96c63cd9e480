// The Vulkan form of cuda/probe/lanes.cu.

[shader("compute")]
[numthreads(SIDE, SIDE, 1)]
void lanes(OUT(uint4) map) {
  const uint place = (GROUP_ID * SIDE + local_invocation().y) * SIDE + local_invocation().x;
  map[place] = uint4(WaveGetLaneIndex(), WaveReadLaneFirst(place), WaveGetLaneCount(), 0);
}
