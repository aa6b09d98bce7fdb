// Variables whose debug values survive, or are lost in several ways.

struct pair { long kept, dropped; };
long sink(long);

static long halve(const long *p) {
  long unused = p[1];
  return p[0] / 2;
}

long twice(const long *p, const long *q) { return halve(p) + halve(q); }

long parts(const long *p) {
  struct pair both;
  both.kept = p[0];
  both.dropped = p[1];
  return sink(both.kept);
}

long shadows(const long *p) {
  long n = p[0];
  sink(n);
  {
    long n = p[1];
  }
  long shifted = n + 5;
  return n;
}

long other(long n) { return n; }
