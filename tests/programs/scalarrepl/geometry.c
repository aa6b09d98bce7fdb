// Small structs by value, nested and copied: what splitting is for.
int printf(const char *, ...);

typedef struct { float x, y, z; } Vec;
typedef struct { Vec origin, direction; } Ray;
typedef struct { Vec centre; float radius; unsigned char shade; } Ball;
typedef struct { _Bool found; float distance; unsigned char shade; } Hit;
typedef struct { long low, high; } Span;

static Vec minus(Vec a, Vec b) { return (Vec){a.x - b.x, a.y - b.y, a.z - b.z}; }
static float dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static Hit cast(Ray ray, Ball ball) {
  Hit hit = {0};
  Vec away = minus(ball.centre, ray.origin);
  float along = dot(away, ray.direction) / dot(ray.direction, ray.direction);
  if (dot(away, away) - along * dot(away, ray.direction) < ball.radius * ball.radius)
    hit = (Hit){1, along, ball.shade};
  return hit;
}

static Hit nearest(Ray ray) {
  Ball balls[3] = {{{0, 0, 9}, 3, '#'}, {{3, 1, 6}, 1.5f, 'o'}, {{-4, -1, 7}, 2, '+'}};
  Hit best = {0, 1e9f, '.'};
  for (int i = 0; i < 3; i++) {
    Hit hit = cast(ray, balls[i]);
    if (hit.found && hit.distance < best.distance) best = hit;
  }
  return best;
}

static const long *larger(const long *a, const long *b) { return *a > *b ? a : b; }

static long widest(Span one, Span other) {
  long first = one.high - one.low, second = other.high - other.low;
  return *larger(&first, &second) + *(one.low < other.low ? &one.high : &other.high);
}

static double _Complex orbit(double _Complex c) {
  double _Complex z = 0;
  for (int i = 0; i < 5; i++) {
    double re = __real__ z * __real__ z - __imag__ z * __imag__ z;
    __imag__ z = 2 * __real__ z * __imag__ z;
    __real__ z = re;
    z += c;
  }
  return z;
}

int main(void) {
  for (int row = -4; row <= 4; row++) {
    char line[26] = {0};
    for (int column = 0; column < 25; column++) {
      Ray ray = {.direction = {(column - 12) / 12.0f, row / 8.0f, 1}};
      line[column] = nearest(ray).shade;
    }
    double _Complex z = orbit(__builtin_complex(row / 9.0, 0.25));
    printf("%s %ld %a %a\n", line, widest((Span){row, 7}, (Span){1, 3 * row}), __real__ z, __imag__ z);
  }
}
