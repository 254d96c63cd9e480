// The shading languages' built-in functions under OpenCL's names. CUDA has none of them, so there
// they follow the definitions in the GLSL specification.

#if defined(DIALECT_VULKAN)
#define mix lerp
#define fmin min
#define fmax max

#elif defined(DIALECT_CUDA)
template <class T>
FUNCTION T clamp(T x, T low, T high) {
  return fmin(fmax(x, low), high);
}
template <class T>
FUNCTION T step(T edge, T x) {
  return x < edge ? 0 : 1;
}
template <class T>
FUNCTION T sign(T x) {
  return x > 0 ? 1 : x < 0 ? -1 : 0;
}
template <class T>
FUNCTION T mix(T a, T b, T share) {
  return a + (b - a) * share;
}
template <class T>
FUNCTION T smoothstep(T low, T high, T x) {
  const T t = clamp<T>((x - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}
FUNCTION float dot(float4 a, float4 b) {
  return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}
FUNCTION float length(float4 a) {
  return sqrt(dot(a, a));
}
FUNCTION float4 normalize(float4 a) {
  const float scale = rsqrt(dot(a, a));
  return make_float4(a.x * scale, a.y * scale, a.z * scale, a.w * scale);
}
FUNCTION float3 cross(float3 a, float3 b) {
  return make_float3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
#endif
