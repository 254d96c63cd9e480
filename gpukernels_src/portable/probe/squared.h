FUNCTION float4 squared(float4 v) {
  return MAKE(float4, v.x * v.x, v.y * v.y, v.z * v.z, v.w * v.w);
}
