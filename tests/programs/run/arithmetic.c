// Expressions, recursion and short vectors: work for Reassociate, TailCallElim and the SLP vectorizer.
int printf(const char *, ...);
#define APART __attribute__((noinline))
volatile int seed = 11;

APART int tangle(int a, int b, int c, int d) { return (a - b) * 3 + (c - (a - d)) + b * a + a * c - (d + 7); }
APART unsigned bits(unsigned a, unsigned b) { return ((a | 5) ^ (a | 9) ^ b ^ (b & 12)) + (a * a * a * a); }
APART int sum_to(int n) { return n <= 0 ? 0 : n + sum_to(n - 1); }
APART int gcd(int a, int b) { return b == 0 ? a : gcd(b, a % b); }
APART int either(int n, int k) { if (n < 2) return k; if (n & 1) return either(n - 3, k + 1); return 2 * either(n - 1, k); }
APART void blend(int *restrict out, const int *restrict a, const int *restrict b) {
    out[0] = a[0] * 3 + b[0], out[1] = a[1] * 3 + b[1], out[2] = a[2] * 3 + b[2], out[3] = a[3] * 3 + b[3];
}
APART int total(const int *a) { return a[0] + a[1] + a[2] + a[3] + a[4] + a[5] + a[6] + a[7]; }
APART double scaled(double *p, double x) { p[0] = p[0] * x + 1, p[1] = p[1] * x + 2; return p[0] - p[1]; }
APART int divide(int a, int b) { return a / b + a % b + (a > b ? a - b : b - a); }
APART int inverted(int a, int b, int *p) {
    int less = a < b;
    *p = less ? a : 3;
    if (!less) *p += b;
    return !less + (!(a == 3 || b > 9) ? 4 : 5);
}

int main(void) {
    int v = seed, a[8], b[8], out[4], slot;
    for (int i = 0; i < 8; i++) a[i] = v * i, b[i] = v - i;
    double pair[2] = {v, v + 1};
    blend(out, a, b);
    printf("%d %u %d %d %d\n", tangle(v, 5, v * 2, -4), bits(v, 77), sum_to(v), gcd(v * 6, 42), either(v + 9, 1));
    printf("%d %d %d %g %d\n", out[0], out[3], total(b), scaled(pair, 2.5), divide(v * 9, 7));
    for (int i = 0; i < 3; i++) { int r = inverted(v - i * 4, 8, &slot); printf("%d %d\n", r, slot); }
    return 0;
}
