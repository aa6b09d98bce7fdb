// Switches, computed gotos, bitfields, varargs, atomics, recursion and static data.
#include <stdarg.h>

struct flags { unsigned ready : 1, level : 3, count : 12; };
struct span { const char *text; long length; };
union bits { float real; unsigned whole; };

static int calls;
static const char *const names[] = {"zero", "one", "two"};
int report(const char *format, ...);

static int weight(int kind) {
  switch (kind) {
  case 0: return 3;
  case 1: return 17;
  case 2: case 3: return 5;
  case 5: return 41;
  default: return -1;
  }
}

static long last(const struct span *span, int unused) { return span->text[span->length - 1]; }
static unsigned gcd(unsigned a, unsigned b) { return b ? gcd(b, a % b) : a; }

int interpret(const unsigned char *code) {
  static void *const labels[] = {&&add, &&twice, &&stop};
  int value = 0;
  goto *labels[*code++];
add:
  value += weight(*code++);
  goto *labels[*code++];
twice:
  value *= 2;
  goto *labels[*code++];
stop:
  return value;
}

int total(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  int sum = 0;
  while (count--) sum += va_arg(arguments, int);
  va_end(arguments);
  return sum;
}

unsigned mix(struct flags *flags, float real, struct span span, int *shared) {
  union bits bits = {real};
  struct flags copy = *flags;
  copy.level++;
  *flags = copy;
  calls++;
  __atomic_fetch_add(shared, 1, __ATOMIC_ACQ_REL);
  report("%s", names[copy.ready]);
  return gcd(bits.whole, last(&span, 7));
}
