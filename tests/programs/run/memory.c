// Structs, copies, globals and internal functions: work for SROA, GVN, DSE and the module's passes.
int printf(const char *, ...);
void *memset(void *, int, unsigned long), *memcpy(void *, const void *, unsigned long), *malloc(unsigned long);
#define APART __attribute__((noinline))
struct box { int low, high; char tag[12]; double weight; };
volatile int seed = 5;
static int mode, table[4] = {9, 4, 7, 1};
static struct { int hits, misses; } stats;

APART static struct box make(int x) { struct box b = {x, x * 2, "box", x / 4.0}; b.tag[3] = '0' + x; return b; }
APART static int width(const struct box *b, int unused) { return b->high - b->low; }
APART static int pick(int k) { switch (k) { case 0: return 12; case 1: return 40; case 2: return 7; case 3: return 19; default: return k; } }
APART void wipe(struct box *b) { memset(b, 1, sizeof *b); b->low = 0, b->high = 0; memset(b->tag, 0, 12); }
APART void copy_twice(struct box *to, const struct box *from) { struct box between; memcpy(&between, from, sizeof between); memcpy(to, &between, sizeof between); }
APART int reload(int *p, int *q, int c) { if (c) *p = 4; else *q += *p; return *p + table[c & 3]; }
APART void branches(int *p, int c, int x) { if (c > 2) { p[0] = x + 1; stats.hits++; } else { p[0] = x - 1; stats.misses++; } }
APART int same(const struct box *a, const struct box *b) { return a->low == b->low && a->high == b->high; }
APART int fresh(int n) { int *p = malloc(32); memset(p, 0, 32); p[n & 7] = n; return p[5] + p[2]; }

int main(void) {
    int v = seed, x = 3, y = 8;
    struct box one = make(v), two, three;
    if (v > 2) mode = 6;
    copy_twice(&two, &one), three = two, wipe(&one);
    branches(&x, v, y), branches(&y, v - 4, x);
    int first = reload(&x, &y, v), second = reload(&y, &x, v - 5);
    printf("%d %s %g %d %d %d\n", width(&three, v), three.tag, two.weight, one.tag[2] + one.low, pick(v - 3) + pick(v), mode);
    printf("%d %d %d %d %d %d\n", first, second, stats.hits, stats.misses, same(&two, &three), fresh(v));
    return 0;
}
