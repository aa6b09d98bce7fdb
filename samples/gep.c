struct point { short tag; int x, y; };
struct grid { char id; double scale; struct point cells[4][8]; long count; };

struct grid world;

int cell_y(struct grid *g, long row, long column) { return g->cells[row][column].y; }

int corner_x(struct grid *g) { return g->cells[3][7].x; }

int *before_next(int *p, long i) { return &p[i + 1] - 3; }

int origin_y(void) { return world.cells[1][2].y; }
