// Of two indices, only one is checked.
#include "common.h"

__u32 grid[4][16];

SEC("raw_tp/sys_enter")
int mark(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 row = ctx->args[0], column = ctx->args[1];
	if (row >= 4)
		return 0;
#ifdef FIXED
	barrier_var(column); if (column >= 16) return 0;
#endif
	grid[row][column] = 1;
	return 0;
}
