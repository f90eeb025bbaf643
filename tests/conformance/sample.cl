/* OpenCL kernels that make calls, for `builds` and `verdicts`. They are compiled, never run. */

#define CALLED __attribute__((noinline))

float16 external(float16, float16, float16, global float *);

CALLED float lookup(private float *table, int at) { return table[at & 63]; }

CALLED float smooth(global const float *in, int at) {
  float window[64];
  for (int n = 0; n < 64; n++) window[n] = in[at + n];
  return lookup(window, at) + lookup(window, at * 3);
}

CALLED float16 wide(global float16 *rows, int at) {
  float16 a = rows[at], b = rows[at + 1], c = rows[at + 2], d = rows[at + 3], e = rows[at + 4];
  return external(a, b, c, (global float *)rows) * d + external(c, d, e, 0) * a + b * e;
}

CALLED int depth(global const int *tree, int node) {
  if (node < 0) return 0;
  int left = depth(tree, tree[2 * node]), right = depth(tree, tree[2 * node + 1]);
  return 1 + (left > right ? left : right);
}

kernel void filter(global float *out, global const float *in) {
  int at = __builtin_amdgcn_workitem_id_x();
  out[at] = smooth(in, at);
}

kernel void mix(global float16 *rows, global const int *tree, local float *shared) {
  int at = __builtin_amdgcn_workitem_id_x();
  float far[3000];
  far[at] = shared[at];
  rows[at] = wide(rows, at) * lookup(far + 2900, depth(tree, at));
}
