struct point {
  int x, y;
};

// Written as two fields, returned as one i64: the alloca is cut in two.
struct point midpoint(struct point a, struct point b) {
  struct point middle;
  middle.x = (a.x + b.x) / 2;
  middle.y = (a.y + b.y) / 2;
  return middle;
}

// One variable index keeps the whole array in memory.
int pick(int a, int b, int which) {
  int both[2] = {a, b};
  return both[which & 1];
}
