/* Functions that even the smallest machines can compile, for `observed`. It is compiled, never run. */

void fill(void *data, int size);
int pick(int a, int b, int c);

int sum_bytes(int count) {
  char bytes[200];
  int sum = 0;
  fill(bytes, count);
  for (int at = 0; at < count; at++) sum += bytes[at];
  return sum;
}

int beyond_a_buffer(int seed) {
  volatile int first = seed;
  char buffer[300];
  volatile int last = seed + 1;
  fill(buffer, first);
  return pick(first, last, buffer[last]);
}

int keep_across_calls(int a, int b, int c) {
  int x = pick(a, b, c), y = pick(b, c, x), z = pick(c, x, y), w = pick(x, y, z);
  return pick(a ^ x, b ^ y, c ^ z) + w + x + y + z;
}

int leave_early(int *value) {
  int copy[8];
  if (!value) return 0;
  for (int at = 0; at < 8; at++) copy[at] = value[at] << at;
  fill(copy, 8);
  return copy[*value & 7];
}

int leaf(int a, int b) { return a < b ? a + 1 : b - 1; }
