// An attribute promises that a pointer is not null.
#include "common.h"

static __always_inline __attribute__((returns_nonnull)) struct counters *find(__u32 key)
{
	return bpf_map_lookup_elem(&seen, &key);
}

SEC("raw_tp/sys_enter")
int count(void *ctx)
{
	struct counters *entry = find(bpf_get_current_pid_tgid());
#ifdef FIXED
	barrier_var(entry);
#endif
	if (!entry)
		return 0;
	entry->packets++;
	return 0;
}
