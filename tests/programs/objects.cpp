// Templates, virtual calls, lambdas, static initializers, and exceptions through destructors.
struct Overflow { int size; };
void observe(int);

template <typename T> class Stack {
  T *items;
  int size = 0, capacity;

public:
  explicit Stack(int capacity) : items(new T[capacity]), capacity(capacity) {}
  ~Stack() { delete[] items; }
  void push(const T &item) {
    if (size == capacity) throw Overflow{size};
    items[size++] = item;
  }
  template <typename F> void each(F visit) const {
    for (int i = 0; i < size; i++) visit(items[i]);
  }
};

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
};

struct Square final : Shape {
  int side;
  explicit Square(int side) : side(side) {}
  int area() const override { return side * side; }
};

static Square unit(1);

template <typename... Shapes> int areas(const Shapes &...shapes) {
  return (static_cast<const Shape &>(shapes).area() + ...);
}

int fill(int count) {
  static int first = count;
  int sum = first;
  try {
    Stack<int> stack(4);
    for (int i = 0; i < count; i++) stack.push(areas(Square(i), unit));
    stack.each([&](int item) { observe(sum += item); });
  } catch (const Overflow &overflow) {
    return -overflow.size;
  } catch (...) {
    observe(0);
    throw;
  }
  return sum;
}
