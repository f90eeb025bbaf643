int use(void *, int);

int far(int n) {
  char buffer[5000];
  int last = n;
  __asm__ volatile("nop" : "+r"(last));
  return use(buffer, n) + use(&last, 1);
}

int near(int n) {
  int pair[2] = {n, n};
  return use(pair, 2);
}

#ifdef HANDLER
__attribute__((interrupt)) void handler(void) { near(1); }
#endif
