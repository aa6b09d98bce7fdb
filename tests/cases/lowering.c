// Calls, loops, a table of jumps, an atomic, wide constants and inline assembly, for any target.
extern long step(int, long);
extern int table[100];

long walk(int *p, int n, long k) {
  long sum = 0, product = 1;
  if (n > 100)
    return step(n, 5);
  for (int i = 0; i < n; i++) {
    switch (p[i]) {
    case 0: sum += step(1, k); break;
    case 1: sum *= 3; break;
    case 2: sum ^= 0x123456789; break;
    case 3: sum -= table[i]; break;
    case 4: product *= step(i, sum) + k; break;
    }
  }
  __sync_fetch_and_add(p, 1);
#if defined __bpf__
  asm volatile("r1 = 0; r2 = 1 ll\n.byte 0xe5, 0\n.short 0\n.long 0" ::: "r1", "r2");
#elif defined __AMDGPU__
  asm volatile("s_nop 0\n s_nop 1");
#else
  asm volatile("nop\nnop");
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
#endif
  return sum + product;
}

#if defined __x86_64__ && defined __ELF__
extern __thread int counter;
#else
extern int counter;
#endif

int odd(int x) asm("an odd: name");
int odd(int x) { return (x * 77 + counter) ^ x; }
