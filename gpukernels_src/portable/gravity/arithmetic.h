// Vectors and elementary functions of REAL, which has REAL_BITS bits. Vulkan has no float64
// logarithm or arctangent and only rough float32 ones, so one series serves for both everywhere.

#if REAL_BITS == 32
#define CONSTANT(digits) digits##f
#define BY_PRECISION(narrow, wide) (narrow)
#elif defined(DIALECT_VULKAN)
#define CONSTANT(digits) digits##L
#define BY_PRECISION(narrow, wide) (wide)
#else
#define CONSTANT(digits) digits
#define BY_PRECISION(narrow, wide) (wide)
#endif

#define ZERO CONSTANT(0.0)
#define HALF CONSTANT(0.5)
#define ONE CONSTANT(1.0)
#define PI CONSTANT(3.14159265358979323846)
#define LOG_OF_2 CONSTANT(0.69314718055994530942)
#define TAN_OF_EIGHTH_PI CONSTANT(0.41421356237309504880)
#define EPSILON BY_PRECISION(CONSTANT(1.2e-7), CONSTANT(2.3e-16))
// `root` and `inverse` take arguments from here up to float32's largest.
#define TINY CONSTANT(1e-36)

STRUCT(Vector) {
  REAL x, y, z;
};

FUNCTION Vector vector_of(REAL x, REAL y, REAL z) {
  Vector made = {x, y, z};
  return made;
}

FUNCTION Vector row_of(CONST_POINTER(REAL) rows, uint row) {
  CONST_POINTER(REAL) at = rows + 3 * (u64)row;
  return vector_of(at[0], at[1], at[2]);
}

FUNCTION Vector plus(Vector a, Vector b) {
  return vector_of(a.x + b.x, a.y + b.y, a.z + b.z);
}
FUNCTION Vector minus(Vector a, Vector b) {
  return vector_of(a.x - b.x, a.y - b.y, a.z - b.z);
}
FUNCTION Vector times(REAL s, Vector a) {
  return vector_of(s * a.x, s * a.y, s * a.z);
}

FUNCTION Vector times_plus(REAL s, Vector a, Vector b) {
  return vector_of(FMA(s, a.x, b.x), FMA(s, a.y, b.y), FMA(s, a.z, b.z));
}

FUNCTION REAL inner_plus(Vector a, Vector b, REAL c) {
  return FMA(a.x, b.x, FMA(a.y, b.y, FMA(a.z, b.z, c)));
}

FUNCTION REAL inner(Vector a, Vector b) {
  return FMA(a.x, b.x, FMA(a.y, b.y, a.z * b.z));
}

FUNCTION Vector crossed(Vector a, Vector b) {
  return vector_of(FMA(a.y, b.z, -(a.z * b.y)), FMA(a.z, b.x, -(a.x * b.z)),
                   FMA(a.x, b.y, -(a.y * b.x)));
}

FUNCTION REAL larger(REAL a, REAL b) {
  return a > b ? a : b;
}

// NVIDIA's exact roots and quotients spend most of their time on the last bit and on subnormals.
#if defined(__CUDA_ARCH__) || defined(__NV_CL_C_VERSION)
#define HAS_PTX 1
#else
#define HAS_PTX 0
#endif

#if REAL_BITS == 32
FUNCTION REAL inverse(REAL x) {
  return RECIPROCAL(x);
}

FUNCTION REAL root(REAL x) {
#if HAS_PTX
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return sqrt(x);
#endif
}
#else
FUNCTION REAL rough_inverse(REAL x) {
#if HAS_PTX
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
#else
  return (REAL)RECIPROCAL((float)x);
#endif
}

FUNCTION REAL rough_inverse_root(REAL x) {
#if HAS_PTX
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
#else
  return (REAL)RSQRT((float)x);
#endif
}

// One step of third order takes 20 good bits to all 53.
FUNCTION REAL root(REAL x) {
  const REAL y = rough_inverse_root(x), guess = x * y, miss = FMA(-guess, y, ONE);
  return FMA(guess * miss, FMA(miss, CONSTANT(0.375), HALF), guess);
}

FUNCTION REAL inverse(REAL x) {
  const REAL y = rough_inverse(x), miss = FMA(-x, y, ONE);
  return FMA(y, FMA(miss, miss, miss), y);
}
#endif

// 1/3 + z/5 + z^2/7 + ..., for |z| up to the number in the name. With it, x (1 + z tail(z)) is
// atanh(x) at z = x^2 and atan(x) at z = -x^2.
#define TAIL(name, terms)                         \
  FUNCTION REAL name(REAL z) {                    \
    REAL sum = ONE / (REAL)(2 * terms + 1);       \
    UNROLL                                        \
    for (int k = terms - 1; k > 0; k--)           \
      sum = FMA(sum, z, ONE / (REAL)(2 * k + 1)); \
    return sum;                                   \
  }
TAIL(tail_to_0_001, BY_PRECISION(1, 4))
TAIL(tail_to_0_03, BY_PRECISION(3, 8))
TAIL(tail_to_0_18, BY_PRECISION(8, 19))

// log(1 + excess / base) / 2, for a positive base and a ratio within float32's range.
FUNCTION REAL half_log1p(REAL excess, REAL base) {
  const uint exponent = AS_UINT((float)((base + excess) * inverse(base)) * 1.4142135f) >> 23;
  const REAL power = (REAL)AS_FLOAT(exponent << 23);
  const REAL x = FMA(ONE - power, base, excess) * inverse(FMA(ONE + power, base, excess));
  return FMA((REAL)((int)exponent - 127), HALF * LOG_OF_2, FMA(x * x * x, tail_to_0_03(x * x), x));
}

// atan2(|y|, x), and 0 at the origin.
FUNCTION REAL upper_angle(REAL y, REAL x) {
  const REAL rise = ABS(y), run = ABS(x);
  const REAL low = rise < run ? rise : run, high = larger(larger(rise, run), TINY);
  const bool turned = low > TAN_OF_EIGHTH_PI * high;
  const REAL t = (turned ? low - high : low) * inverse(turned ? low + high : high);
  REAL angle = FMA(-t * t * t, tail_to_0_18(-t * t), t) + (turned ? HALF * HALF * PI : ZERO);
  angle = rise > run ? HALF * PI - angle : angle;
  return x < ZERO ? PI - angle : angle;
}
