// Enough CO-RE chains for LLVM's order among them to vary from run to run.
typedef unsigned char __u8;
typedef unsigned short __u16, __be16;
typedef unsigned __u32, __be32, __wsum;
typedef unsigned long long __u64;
typedef int __s32;
typedef long long __s64;
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct limits { __u64 soft, hard; };
struct owner { int user, group; struct limits limits[4]; };
struct task {
  int id;
  unsigned state : 4, traced : 1;
  struct task *parent;
  struct owner *owner;
};
#pragma clang attribute pop

#define LIMIT(n) (BPF_CORE_READ(task, owner, limits[n].soft) + BPF_CORE_READ(task, parent, owner, limits[n].hard))

__u64 summarize(struct task *task) {
  __u64 sum = LIMIT(0) + LIMIT(1) + LIMIT(2) + LIMIT(3);
  if (bpf_core_field_exists(task->owner)) sum += task->owner->user + task->owner->group;
  return sum + BPF_CORE_READ_BITFIELD_PROBED(task, state) + BPF_CORE_READ(task, parent, id);
}
