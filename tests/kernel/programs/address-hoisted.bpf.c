// The address of a field is worked out before the check for null.
#include "common.h"

SEC("raw_tp/sys_enter")
int count(struct bpf_raw_tracepoint_args *ctx)
{
	__u32 key = ctx->args[0];
	struct counters *entry = bpf_map_lookup_elem(&seen, &key);
#pragma nounroll
	for (int i = 0; i < 4; i++) {
		bpf_printk("try %d", i);
		if (!entry)
			continue;
#ifdef FIXED
		barrier_var(entry);
#endif
		bpf_probe_read_kernel(&entry->bytes, 8, (void *)ctx->args[1]);
	}
	return 0;
}
