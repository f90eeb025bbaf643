/* Frames of every shape, for `builds` and `verdicts`. It is compiled, never run. */

#include <stdarg.h>

void use(void *);
void use2(void *, void *);
long many(long, long, long, long, long, long, long, long, long, long, long, long);
double real(double);
struct wide { long words[40]; };
long by_value(struct wide);

#define BUFFER(bytes)                      \
  long buffer_##bytes(long at) {           \
    volatile long near = at;               \
    char buffer[bytes];                    \
    use(buffer);                           \
    return buffer[at] + near;              \
  }
BUFFER(24) BUFFER(500) BUFFER(2040) BUFFER(4096) BUFFER(9000) BUFFER(33000) BUFFER(70000)
#ifndef __AMDGCN__
BUFFER(1100000)
#endif

#define ALIGNED(bytes, align)                                \
  long aligned_##bytes##_##align(long at) {                  \
    _Alignas(align) char buffer[bytes];                      \
    long other = at;                                         \
    use2(buffer, &other);                                    \
    return buffer[at] + other;                               \
  }
#ifndef __XTENSA__
ALIGNED(64, 32) ALIGNED(300, 64) ALIGNED(40000, 128)
#endif

long leaf_array(long at) {
  volatile long words[12];
  words[at] = at;
  return words[3];
}

long large_leaf(long at) {
  volatile long words[3000];
  words[2900] = at;
  return words[at];
}

long stack_arguments(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
  return many(j, i, h, g, f, e, d, c, b, a, a + j, b + i) + j;
}

long copies(struct wide value) {
  value.words[7]++;
  return by_value(value) + value.words[9];
}

double floats(double a, double b, double c) {
  double x = real(a), y = real(b), z = real(c), w = real(x * y);
  return real(z * w) + a * x + b * y + c * z + w;
}

long pressure(long *p) {
  long a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], g = p[6], h = p[7], i = p[8], j = p[9];
  long k = p[10], l = p[11], m = p[12], n = p[13], o = p[14], q = p[15], r = p[16], s = p[17], t = p[18];
  char far[5000];
  use2(p, far);
  return many(a, b, c, d, e, f, g, h, i, j, k, l) ^ a * b ^ c * d ^ e * m ^ n * o ^ q * r ^ s * t ^ far[4999];
}

long sum(int count, ...) {
  va_list list;
  long total = 0;
  va_start(list, count);
  while (count--) total += va_arg(list, long);
  va_end(list);
  use(&total);
  return total;
}

long tail(long at) {
  if (at > 9) use(0);
  return leaf_array(at + 1);
}

long early(long *p, long at) {
  if (!p) return at;
  char buffer[6000];
  use(buffer);
  return buffer[*p];
}

long table(long at, long *p) {
  switch (at) {
  case 0: use(p); return 4;
  case 1: return p[3];
  case 2: use2(p, &at); return at;
  case 3: return (long)real(1.5 * *p);
  case 4: return 77;
  case 5: use(&p); return *p;
  }
  return 0;
}

_Noreturn void stop(long *);
long checked(long at) {
  if (at < 0) stop(&at);
  return at;
}

#ifndef __AMDGCN__
long variable(long count) {
  long fixed = count, words[count];
  use2(words, &fixed);
  return many(words[0], 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, fixed) + fixed;
}

long variable_in_a_loop(long count) {
  long total = 0;
  for (long at = 1; at < count; at++) {
    char bytes[at];
    use2(bytes, &total);
  }
  return total;
}

#ifndef __XTENSA__
long variable_and_aligned(long count) {
  _Alignas(64) long fixed[9];
  use2(count & 1 ? __builtin_alloca(count) : 0, fixed);
  return fixed[count];
}
#endif

void addresses(void) { use2(__builtin_frame_address(0), __builtin_return_address(0)); }

__attribute__((returns_twice)) int mark(void *);
long resumes(long at) {
  volatile long kept = at;
  long state[30];
  return mark(state) ? kept : many(at, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
}
#endif

#if defined __x86_64__ || defined __aarch64__
__attribute__((preserve_most)) void most(long *p) { use(p); }
__attribute__((preserve_all)) void all(long *p) { use(p + 1); }
__attribute__((swiftcall)) long swift(long *p) { use(p); return *p; }
#endif

#if defined __riscv || defined __arm__ && !defined __linux__
__attribute__((interrupt)) void handler(void) {
  char buffer[40];
  use(buffer);
}
#endif

#if __ARM_FEATURE_CMSE == 3
__attribute__((cmse_nonsecure_entry)) long gate(long at) { use(&at); return at; }
#endif

#if defined __ARM_FEATURE_SVE || defined __riscv_vector
#ifdef __riscv_vector
#include <riscv_vector.h>
typedef vfloat32m2_t vector;
#define LOAD(p) __riscv_vle32_v_f32m2(p, 8)
#define ADD(a, b) __riscv_vfadd_vv_f32m2(a, b, 8)
#define STORE(p, v) __riscv_vse32_v_f32m2(p, v, 8)
#else
#include <arm_sve.h>
typedef svfloat32_t vector;
#define LOAD(p) svld1(svptrue_b32(), p)
#define ADD(a, b) svadd_x(svptrue_b32(), a, b)
#define STORE(p, v) svst1(svptrue_b32(), p, v)
#endif
#define VECTORS(name, declaration)             \
  void name(float *p, long count) {            \
    declaration;                               \
    vector a = LOAD(p), b = LOAD(p + 64), c;   \
    use2(extra, &c);                           \
    STORE(p, ADD(ADD(a, b), c));               \
  }
VECTORS(vectors, char extra[8])
VECTORS(vectors_far, char extra[20000])
VECTORS(vectors_aligned, _Alignas(64) char extra[80])
VECTORS(vectors_variable, char extra[count])
void vectors_spilled(float *p) {
  vector a = LOAD(p), b = LOAD(p + 64), c = LOAD(p + 128), d = LOAD(p + 192), e = LOAD(p + 256), f = ADD(a, e);
  use(p);
  STORE(p, ADD(ADD(a, b), ADD(c, d)));
  use(p + 1);
  STORE(p, ADD(ADD(e, f), ADD(a, d)));
}
vector vector_convention(vector a, float *p) {
  use(p);
  return ADD(a, LOAD(p));
}
#endif
