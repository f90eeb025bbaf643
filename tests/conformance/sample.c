/* Functions with varied frames, for `conform --source`. It is compiled, never run. */

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

struct point { double x, y, z; };
struct packet { uint16_t kind, length; uint8_t payload[1500]; };
struct node { struct node *left, *right; int key; };

void consume(const void *data, size_t size);
size_t produce(void *data, size_t size);
int report(const char *format, ...);
int send_packet(struct packet packet);
_Noreturn void panic(const char *why);
long combine(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j);

uint32_t crc32(const uint8_t *data, size_t size) {
  uint32_t table[256], crc = ~0u;
  for (uint32_t n = 0; n < 256; n++) {
    table[n] = n;
    for (int bit = 0; bit < 8; bit++) table[n] = table[n] >> 1 ^ (table[n] & 1 ? 0xedb88320 : 0);
  }
  while (size--) crc = table[(crc ^ *data++) & 255] ^ crc >> 8;
  return ~crc;
}

int count_primes(void) {
  uint8_t composite[70000] = {0};
  int count = 0;
  for (size_t n = 2; n < sizeof composite; n++) {
    if (composite[n]) continue;
    count++;
    for (size_t m = 2 * n; m < sizeof composite; m += n) composite[m] = 1;
  }
  return count;
}

int edit_distance(const char *a, int rows, const char *b, int columns) {
  short cost[65][65];
  for (int i = 0; i <= rows; i++)
    for (int j = 0; j <= columns; j++) {
      if (!i || !j) {
        cost[i][j] = i + j;
        continue;
      }
      int gap = 1 + (cost[i - 1][j] < cost[i][j - 1] ? cost[i - 1][j] : cost[i][j - 1]);
      int swap = cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
      cost[i][j] = gap < swap ? gap : swap;
    }
  return cost[rows][columns];
}

void square_matrix(void) {
  double in[24][24], out[24][24];
  produce(in, sizeof in);
  for (int i = 0; i < 24; i++)
    for (int j = 0; j < 24; j++) {
      out[i][j] = 0;
      for (int k = 0; k < 24; k++) out[i][j] += in[i][k] * in[k][j];
    }
  consume(out, sizeof out);
}

#define MIX(a, b, c, d) (s[a] += s[b], s[d] = (s[d] ^ s[a]) << 7 | s[d] >> 25, s[c] += s[d], s[b] ^= s[c])

void keystream(const uint32_t key[16]) {
  uint32_t s[16], stream[2048];
  __builtin_memcpy(s, key, sizeof s);
  for (int at = 0; at < 2048; at += 16) {
    MIX(0, 4, 8, 12), MIX(1, 5, 9, 13), MIX(2, 6, 10, 14), MIX(3, 7, 11, 15);
    MIX(0, 5, 10, 15), MIX(1, 6, 11, 12), MIX(2, 7, 8, 13), MIX(3, 4, 9, 14);
    __builtin_memcpy(stream + at, s, sizeof s);
  }
  consume(stream, sizeof stream);
}

void merge_sort(int *items, size_t count) {
  if (count < 2) return;
  size_t half = count / 2, i = 0, j = half;
  int merged[count];
  merge_sort(items, half);
  merge_sort(items + half, count - half);
  for (size_t k = 0; k < count; k++)
    merged[k] = j == count || (i < half && items[i] <= items[j]) ? items[i++] : items[j++];
  __builtin_memcpy(items, merged, count * sizeof *items);
}

void walk_tree(struct node *node) {
  struct node *pending[600];
  for (int depth = 0; node || depth;) {
    for (; node; node = node->left) {
      if (depth == 600) panic("too deep");
      pending[depth++] = node;
    }
    node = pending[--depth];
    consume(&node->key, sizeof node->key);
    node = node->right;
  }
}

double average(int count, ...) {
  va_list values;
  double sum = 0;
  va_start(values, count);
  for (int n = 0; n < count; n++) sum += va_arg(values, double);
  va_end(values);
  return sum / count;
}

void log_words(int level, const char *first, ...) {
  char line[5000], *end = line;
  va_list words;
  va_start(words, first);
  for (const char *word = first; word; word = va_arg(words, const char *))
    while (*word) *end++ = *word++;
  va_end(words);
  report("%d: %.*s", level, (int)(end - line), line);
}

long rotate_arguments(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
  return combine(j, a, b, c, d, e, f, g, h, i);
}

long far_arguments(long a, long b, long c, long d, long e, long f, long g, long h, long i, short j) {
  long table[1100];
  produce(table, sizeof table);
  return combine(table[0], table[1099], a, b, c, d, e, f, g, h) + i + j;
}

int forward_packet(uint16_t kind) {
  struct packet packet = {.kind = kind};
  packet.length = produce(packet.payload, sizeof packet.payload);
  return send_packet(packet);
}

int packet_sum(int seed, struct packet packet) {
  for (int n = 0; n < packet.length; n++) seed += packet.payload[n];
  return seed;
}

struct point cross(struct point a, struct point b) {
  struct point c = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  consume(&c, sizeof c);
  return c;
}

float aligned_dot(int count) {
  _Alignas(64) float a[300], b[300];
  float sum = 0;
  produce(a, sizeof a), produce(b, sizeof b);
  for (int n = 0; n < count; n++) sum += a[n] * b[n];
  return sum;
}

void aligned_page(size_t extra) {
  _Alignas(4096) char page[4096];
  char *tail = __builtin_alloca(extra);
  consume(page, produce(page, sizeof page));
  consume(tail, produce(tail, extra));
}

int cached(const int *cache) {
  if (cache) return *cache;
  int fresh[520];
  produce(fresh, sizeof fresh);
  return fresh[0] + fresh[519];
}

uint64_t far_scalars(void) {
  volatile uint8_t byte = 1;
  volatile int16_t half = 2;
  char gap[33000];
  volatile uint64_t wide = 3;
  volatile float real = 4;
  produce(gap, sizeof gap);
  return byte + half + wide + (uint64_t)real;
}

void copy_far(void) {
  struct packet packets[6];
  produce(packets, sizeof packets);
  __builtin_memcpy(packets[5].payload, packets[3].payload, 40);
  packets[4] = packets[0];
  consume(packets, sizeof packets);
}

double integrate(double (*f)(double), double from, double step, int steps) {
  double sum = 0;
  for (int n = 0; n < steps; n++, from += step)
    sum += step / 6 * (f(from) + 4 * f(from + step / 2) + f(from + step));
  return sum;
}

int interpret(const uint8_t *code) {
  int64_t stack[512], *top = stack;
  for (;;) switch (*code++) {
    case 0: return *top;
    case 1: *++top = *code++; break;
    case 2: top--, *top += top[1]; break;
    case 3: top--, *top *= top[1]; break;
    case 4: code += *top-- ? (int8_t)*code : 1; break;
    case 5: consume(top, sizeof *top); break;
    default: panic("bad opcode");
  }
}

void histogram(const uint16_t *samples, size_t count) {
  uint32_t low[256] = {0}, high[256] = {0};
  while (count--) low[*samples & 255]++, high[*samples >> 8]++, samples++;
  consume(low, sizeof low), consume(high, sizeof high);
}

int atomic_local(void) {
  int counter = 0;
  char gap[2100];
  consume(&counter, produce(gap, sizeof gap));
  return __atomic_load_n(&counter, __ATOMIC_ACQUIRE);
}

void trace_caller(void) {
  void *frame[2] = {__builtin_return_address(0), frame};
  consume(frame, sizeof frame);
}

typedef int32_t quad __attribute__((vector_size(16)));

quad across_calls(quad a, quad b) {
  quad rows[300];
  produce(rows, sizeof rows);
  a += rows[299] * b;
  produce(rows, sizeof rows);
  return a + b + rows[150];
}

/* At -O0, a constant index into 8 KiB or more gives AArch64 MIR that llc cannot read back. */
int read_magic(int expected) {
  char block[8192], seen = 0;
  if (produce(block, sizeof block) > 1) seen = block[0] ^ block[1];
  return seen == expected || expected < 0;
}

void send_zero(void) {
  char block[10000];
  short size = 1;
  block[0] = 0;
  consume(block, size);
}
