// What a lookup returns is never compared with null.
#include "common.h"

SEC("raw_tp/sys_enter")
int count(void *ctx)
{
	__u32 key = bpf_get_current_pid_tgid();
	struct counters *entry = bpf_map_lookup_elem(&seen, &key);
#ifdef FIXED
	if (!entry)
		return 0;
#endif
	entry->packets++;
	return 0;
}
