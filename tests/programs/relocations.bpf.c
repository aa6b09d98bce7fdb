// Every kind of CO-RE relocation, and the ways in which a chain starts, forks and ends.
typedef unsigned char __u8;
typedef unsigned short __u16, __be16;
typedef unsigned __u32, __be32, __wsum;
typedef unsigned long long __u64;
typedef int __s32;
typedef long long __s64;
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

enum mode { IDLE, BUSY = -7, GONE = 1 << 20 };
typedef enum { LOW = 3, HIGH = 0xffffffff0ull } level_t;

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
typedef struct { int counter; } atomic_t;
struct cell { short row; char marks[3]; };
struct node {
  long id;
  unsigned ready : 1, depth : 6;
  int balance : 9;
  enum mode mode;
  union {
    __be32 both;
    struct { __be16 low, high; };
  };
  volatile atomic_t users;
  struct cell grid[3][4][2];
  struct node *parent;
  char name[16];
  long extra[0];
};
struct node___old { int pad; long id; };
struct small { __u8 tag; __u16 a : 3, b : 11; };
struct __attribute__((preserve_static_offset)) context { int length; struct cell cell; };
union view { struct cell cell; long word; };
#pragma clang attribute pop

struct node root;

long hops(struct node *node) {
  char name[16];
  BPF_CORE_READ_STR_INTO(&name, node, parent, name);
  return name[0] + BPF_CORE_READ(node, parent, parent, users.counter) +
         BPF_CORE_READ_USER(node, parent, high) + node->parent->low;
}

long arrays(struct node *node, struct cell (*rows)[4], int *plain, int at) {
  return node->grid[2][1][1].marks[2] + node[3].extra[1] + rows[1][2].row + node->name[at] +
         root.grid[1][0][1].row + BPF_CORE_READ(node, grid[1][3][1].marks[1]) +
         *__builtin_preserve_access_index(&plain[4]);
}

long roots(atomic_t *count, union view *view, struct node *node) {
  struct node local;
  struct cell *cell = __builtin_preserve_access_index(&node->grid[0][1][0]);
  bpf_core_read(&local.id, 8, &((struct node___old *)node)->id);
  return count->counter + view->cell.row + cell->row + local.id + ((struct cell *)&node->id)->row;
}

long bitfields(struct node *node, struct small *small) {
  return BPF_CORE_READ_BITFIELD_PROBED(node, depth) + BPF_CORE_READ_BITFIELD(node, balance) +
         BPF_CORE_READ_BITFIELD(small, b) + BPF_CORE_READ_BITFIELD_PROBED(node, mode) +
         BPF_CORE_READ_BITFIELD_PROBED(node, name[3]) + node->ready;
}

long fixed(struct context *context) { return context->length + context->cell.row; }

long questions(struct node *node) {
  return bpf_core_field_exists(node->high) + bpf_core_field_size(node->grid[1]) +
         bpf_core_field_offset(struct node, users) + bpf_core_type_exists(struct node___old) +
         bpf_core_type_size(atomic_t) + bpf_core_type_matches(union view) +
         bpf_core_enum_value_exists(enum mode, GONE) + bpf_core_enum_value(enum mode, BUSY) +
         bpf_core_enum_value(level_t, HIGH) + bpf_core_type_id_local(struct cell) +
         bpf_core_type_id_kernel(struct node);
}
