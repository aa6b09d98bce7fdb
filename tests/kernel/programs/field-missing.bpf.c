// The kernel has no such field, so the loader poisons the instruction.
#include "common.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct timespec64 { long tv_sec, tv_nsec; };
struct inode { unsigned long i_ino; struct timespec64 i_birth; };
#pragma clang attribute pop
long number, born;

SEC("raw_tp/sys_enter")
int stamp(struct bpf_raw_tracepoint_args *ctx)
{
	struct inode *inode = (void *)ctx->args[0];
	number = BPF_CORE_READ(inode, i_ino);
#ifdef FIXED
	if (bpf_core_field_exists(inode->i_birth.tv_sec))
#endif
	born = BPF_CORE_READ(inode, i_birth.tv_sec);
	return 0;
}
