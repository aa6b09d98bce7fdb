// Virtual calls, templates, destructors and an exception.
extern "C" int printf(const char *, ...);
volatile int seed = 6;
static int alive;

struct Guard { Guard() { alive++; } ~Guard() { alive -= 2; } };
struct Shape { virtual int area() const = 0; };
struct Square : Shape { int side; explicit Square(int s) : side(s) {} int area() const override { return side * side; } };
struct Strip : Shape { int length; explicit Strip(int l) : length(l) {} int area() const override { return length * 2; } };
template <typename T, int N> struct Array {
    T items[N];
    template <typename F> T fold(T start, F step) const { for (const T &item : items) start = step(start, item); return start; }
};

__attribute__((noinline)) int checked(int n) { if (n > 8) throw n; return n + 1; }
int attempt(int n) {
    try { Guard guard; return checked(n) + checked(n + 2); } catch (int bad) { return -bad; }
}

int main() {
    int v = seed;
    Square square(v);
    Strip strip(v + 1);
    const Shape &chosen = v > 3 ? static_cast<const Shape &>(square) : strip;
    Array<int, 5> numbers{{v, 2, v * 3, 4, 5}};
    int folded = numbers.fold(1, [v](int sum, int item) { return sum * 2 + item - v; });
    int calm = attempt(v), thrown = attempt(v + 1);
    printf("%d %d %d %d %d\n", chosen.area() + strip.area(), folded, calm, thrown, alive);
}
