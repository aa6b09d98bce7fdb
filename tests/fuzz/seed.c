// Small enough to fuzz quickly, with a loop, a call and a branch for the back end.

static __attribute__((noinline)) int twice(int value) { return value + value; }

int main(int count, char **words) {
    int total = 0;
    for (int next = 0; next < count; next++)
        total += *words[next] > 9 ? twice(next) : 3;
    return total;
}
