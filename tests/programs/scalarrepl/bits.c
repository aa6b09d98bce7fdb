// Unions, bit-fields, padding and vectors: what one wide scalar is for.
int printf(const char *, ...);

typedef float Four __attribute__((vector_size(16)));
typedef struct { unsigned version : 4, length : 4, service : 8; unsigned short total; } Header;
typedef struct __attribute__((packed)) { char tag; int value; short check; } Wire;
typedef struct { char tag; long value; } Padded;

static float inverse_root(float x) {
  union { float real; unsigned bits; } u = {x};
  u.bits = 0x5f3759df - (u.bits >> 1);
  return u.real * (1.5f - x / 2 * u.real * u.real);
}

static unsigned swapped(unsigned word) {
  union { unsigned word; unsigned char bytes[4]; unsigned short halves[2]; } in = {word}, out;
  out.bytes[0] = in.bytes[3];
  out.bytes[1] = in.bytes[2];
  out.halves[1] = in.bytes[0] << 8 | in.bytes[1];
  return out.word;
}

static int exponent(double x) {
  struct { unsigned long fraction : 52, exponent : 11, sign : 1; } parts;
  __builtin_memcpy(&parts, &x, sizeof x);
  return (parts.sign ? -1 : 1) * ((int)parts.exponent - 1023);
}

static unsigned header(int length) {
  Header h = {4, length, 0x2e, 20 * length};
  h.service ^= h.length;
  unsigned word;
  __builtin_memcpy(&word, &h, sizeof word);
  return word;
}

static Wire relay(Wire wire) {
  Wire copy = wire;
  copy.check = copy.tag + copy.value;
  return copy;
}

// The bytes between the fields must survive both copies.
static int through_padding(int seed) {
  unsigned char from[sizeof(Padded)], to[sizeof(Padded)];
  for (unsigned i = 0; i < sizeof from; i++) from[i] = seed * i + 1;
  Padded middle;
  __builtin_memcpy(&middle, from, sizeof middle);
  __builtin_memcpy(to, &middle, sizeof middle);
  return to[3] + 256 * to[9] + middle.tag;
}

static float lanes(int lane, float x) {
  Four v = {x, 2 * x, 3 * x, 4 * x};
  ((float *)&v)[lane & 3] = -1;
  ((float *)&v)[2] += 0.5f;
  v = v * v + v;
  return ((float *)&v)[(lane + 1) & 3] + v[2];
}

static int days(int month) {
  int table[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return table[month % 12];
}

static long double extended(int n) {
  struct { long double sum; int count; } mean = {0}, copy;
  for (int i = 1; i <= n; i++) mean.sum += 1.0L / i, mean.count++;
  copy = mean;
  return copy.sum / copy.count;
}

int main(void) {
  for (int i = 1; i < 9; i++) {
    Wire wire = relay((Wire){i, 1000 * i, 0});
    printf("%a %x %d %x %d %d %a %d %La\n", inverse_root(i), swapped(0x01020304u * i), exponent(-37.5 * i),
           header(i), wire.check, through_padding(i), lanes(i, 1.25f), days(5 * i), extended(i));
  }
}
