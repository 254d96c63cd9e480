// A snapshot of the fma kernel, with its macros written out.

[shader("compute")]
[numthreads(256, 1, 1)]
void fma_chains(uint3 local : SV_GroupThreadID, uint3 group : SV_GroupID,
                uniform StructuredBuffer<float> start, uniform RWStructuredBuffer<float> end,
                uniform float forward, uniform float back, uniform uint threads,
                uniform uint rounds) {
  const uint thread = (group.x * 256 + local.x);
  const float a = (float)(forward), b = (float)(back);
  float x[4], y[4];
  [ForceUnroll]
  for (uint c = 0; c < 4; c++) {
    x[c] = start[2 * c * threads + thread];
    y[c] = start[(2 * c + 1) * threads + thread];
  }

  for (uint left = rounds; left != 0; left--) {
    [ForceUnroll]
    for (uint step = 0; step < 4; step++) {
      [ForceUnroll]
      for (uint c = 0; c < 4; c++)
        x[c] = mad(y[c], a, x[c]);
      [ForceUnroll]
      for (uint c = 0; c < 4; c++)
        y[c] = mad(x[c], b, y[c]);
    }
  }
  [ForceUnroll]
  for (uint c = 0; c < 4; c++) {
    end[2 * c * threads + thread] = x[c];
    end[(2 * c + 1) * threads + thread] = y[c];
  }
}
