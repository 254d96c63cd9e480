// Sphere tracing through a scene of distance fields, built from interfaces and generics.

struct View {
  float4 eye_time;
  float4 size;
};

ConstantBuffer<View> view;

interface IField {
  float distance_to(float3 place);
}

struct Ball : IField {
  float radius;
  float distance_to(float3 place) { return length(place) - radius; }
};

struct Block : IField {
  float3 half_size;
  float distance_to(float3 place) {
    const float3 beyond = abs(place) - half_size;
    return length(max(beyond, 0)) + min(max(beyond.x, max(beyond.y, beyond.z)), 0);
  }
};

struct Ring : IField {
  float radius, thickness;
  float distance_to(float3 place) { return length(float2(length(place.xz) - radius, place.y)) - thickness; }
};

struct Folded : IField {
  int folds;
  float distance_to(float3 place) {
    float scale = 1;
    for (int i = 0; i < folds; i++) {
      place = abs(place);
      if (place.x < place.y) place.xy = place.yx;
      if (place.x < place.z) place.xz = place.zx;
      place = 2.1 * place - float3(1.1, 0.8, 0.3);
      scale *= 2.1;
    }
    return (length(place) - 1.5) / scale;
  }
};

struct Melted<A : IField, B : IField> : IField {
  A first;
  B second;
  float3 offset;
  float distance_to(float3 place) {
    const float a = first.distance_to(place), b = second.distance_to(place - offset);
    const float overlap = max(0.4 - abs(a - b), 0);
    return min(a, b) - overlap * overlap / 1.6;
  }
};

struct Twisted<T : IField> : IField {
  T inner;
  float rate;
  float distance_to(float3 place) {
    const float c = cos(rate * place.y), s = sin(rate * place.y);
    return 0.7 * inner.distance_to(float3(c * place.x - s * place.z, place.y, s * place.x + c * place.z));
  }
};

float3 normal_of<T : IField>(T field, float3 place) {
  const float2 nudge = float2(1e-3, 0);
  return normalize(float3(field.distance_to(place + nudge.xyy), field.distance_to(place + nudge.yxy),
                          field.distance_to(place + nudge.yyx)) - field.distance_to(place));
}

bool march<T : IField>(T field, float3 origin, float3 direction, out float travelled, out float clearance) {
  travelled = 0.01;
  clearance = 1;
  for (int i = 0; i < 96 && travelled < 40; i++) {
    const float gap = field.distance_to(origin + travelled * direction);
    if (gap < 1e-4 * travelled) return true;
    clearance = min(clearance, 12 * gap / travelled);
    travelled += gap;
  }
  return false;
}

float4 render<T : IField>(T field, float2 pixel) {
  float3 origin = view.eye_time.xyz, colour = 0, carried = 1;
  float3 direction = normalize(float3((2 * pixel - view.size.xy) / view.size.y, 1.8));
  const float3 sun = normalize(float3(0.5, 0.8, -0.3));
  for (int bounce = 0; bounce < 3; bounce++) {
    float travelled, clearance;
    if (!march(field, origin, direction, travelled, clearance)) {
      colour += carried * lerp(float3(0.9), float3(0.3, 0.5, 0.9), saturate(direction.y));
      break;
    }
    origin += travelled * direction;
    const float3 normal = normal_of(field, origin);
    const bool shadowed = march(field, origin + 0.01 * normal, sun, travelled, clearance);
    const float3 paint = 0.5 + 0.4 * cos(origin.yzx + float3(0, 2, 4));
    colour += carried * paint * (0.1 + (shadowed ? 0 : clearance * saturate(dot(normal, sun))));
    carried *= 0.3 * paint;
    direction = reflect(direction, normal);
  }
  return float4(sqrt(colour), 1);
}

[shader("fragment")]
float4 sculpture(float4 pixel : SV_Position) : SV_Target {
  const Melted<Twisted<Block>, Ring> field = {{{float3(0.5, 1.5, 0.5)}, sin(view.eye_time.w)}, {1.2, 0.2}, float3(0, 0.3, 0)};
  return render(field, pixel.xy);
}

[shader("fragment")]
float4 fractal(float4 pixel : SV_Position) : SV_Target {
  const Melted<Folded, Ball> field = {{9}, {0.6}, float3(cos(view.eye_time.w), 0, 0)};
  return render(field, pixel.xy);
}
