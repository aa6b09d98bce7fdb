// Loops of many shapes: work for LICM, unswitching, idioms, unrolling and the vectorizer.
int printf(const char *, ...);
#define APART __attribute__((noinline))
volatile int seed = 23;
int grid[12][12], line[64], count;

APART void clear(int *p, int n) { for (int i = 0; i < n; i++) p[i] = 0; }
APART int dot(const int *a, const short *b, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }
APART void tally(const char *text, int shout) { for (; *text; text++) if (shout) count += *text; else count ^= *text; }
APART void columns(int k) { for (int j = 0; j < 12; j++) for (int i = 0; i < 12; i++) grid[i][j] += i * k + j; }
APART void carry(int n) { for (int i = 1; i < n; i++) line[i] = line[i - 1] + i * 5; }
APART int ones(unsigned x) { int n = 0; while (x) x &= x - 1, n++; return n; }
APART int last(int n) { int k = 3; for (int i = 0; i < n; i++) k += 4; return k; }
APART int machine(const char *text) {
    int state = 0, score = 0;
    for (; *text; text++) {
        switch (state) {
        case 0: state = *text == 'a' ? 1 : 2; break;
        case 1: score += 3, state = 2; break;
        case 2: score *= 2, state = 0; break;
        }
    }
    return score;
}

int main(void) {
    int v = seed;
    short small[40];
    for (int i = 0; i < 40; i++) small[i] = i - v;
    carry(v + 20), clear(line + 30, v - 15), columns(v), tally("abcab", v & 1), tally("xyz", v & 8);
    printf("%d %d %d %d %d %d %d\n", dot(line, small, v + 14), line[42], grid[5][7], count, ones(v * 1001), last(v), machine("aabacaab"));
    return 0;
}
