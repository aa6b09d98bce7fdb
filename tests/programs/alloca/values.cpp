// Small value types passed, returned, copied and captured: what SROA is for.
using size = decltype(sizeof 0);
void sink(const void *);

template <class A, class B> struct Pair { A first; B second; };
template <class A, class B> Pair<A, B> pair(A a, B b) { return {a, b}; }
template <class T> void swap(T &a, T &b) { T held = a; a = b; b = held; }
template <class T> const T &min(const T &a, const T &b) { return b < a ? b : a; }

template <class T> struct Optional {
  union { char none; T value; };
  bool is_set;
  Optional() : none(), is_set(false) {}
  Optional(T v) : value(v), is_set(true) {}
  T value_or(T other) const { return is_set ? value : other; }
};

template <class T> struct Span {
  T *data;
  size count;
  T *begin() const { return data; }
  T *end() const { return data + count; }
  Span from(size start) const { return {data + start, count - start}; }
};

struct Vec3 { float x, y, z; };
Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
Vec3 operator*(Vec3 a, float k) { return {a.x * k, a.y * k, a.z * k}; }
struct Ray { Vec3 origin, direction; };
Vec3 along(const Ray &ray, float t) { Ray copy = ray; return copy.origin + copy.direction * t; }

struct Colour { unsigned char r, g, b, a; };
Colour blend(Colour x, Colour y) { Colour c = x; c.g = (x.g + y.g) / 2; c.a = y.a; return c; }

struct Header { char kind; short port; long stamp; unsigned low : 3, high : 9; };
Header fresh(short port) { Header h = {}; h.port = port; h.high = 7; return h; }
long age(const Header *from, Header *to) { Header h = *from; h.stamp++; *to = h; return h.port; }

union Bits { double real; unsigned long whole; unsigned halves[2]; };
unsigned top(double d) { Bits b; b.real = d; return b.halves[1]; }

typedef float Quad __attribute__((vector_size(16)));
union Lanes { Quad all; float one[4]; };
Quad rotate(Quad q) { Lanes l = {q}; swap(l.one[0], l.one[3]); return l.all; }

Optional<long> find(Span<const int> all, int wanted) {
  for (const int &each : all)
    if (each == wanted) return &each - all.begin();
  return {};
}
long second_hit(Span<const int> all, int wanted) {
  Optional<long> first = find(all, wanted);
  return find(all.from(first.value_or(0) + 1), wanted).value_or(-1);
}

Pair<int, int> divide(int a, int b) { return pair(a / b, a % b); }
Pair<double, char> graded(int a, int b) {
  auto [quotient, rest] = divide(a, b);
  auto one = pair(1.0 * quotient, 'a'), other = pair(1.0 * rest, 'b');
  if (rest > quotient) swap(one, other);
  return one;
}

template <class F> void each(Span<const int> all, F visit) { for (int v : all) visit(v); }
Pair<long, int> totals(Span<const int> all, int limit) {
  Pair<long, int> result = {0, 0};
  each(all, [&result, limit](int v) { result.first += min(v, limit); result.second++; });
  return result;
}

struct Guard { int *depth; int by; ~Guard() { *depth -= by; } };
int nested(int *depth, int i) {
  Guard guard = {depth, 2};
  int table[4] = {1, 2, 3, i};
  Vec3 seen = {1, 2, 3};
  sink(&seen);
  return table[i & 3];
}
