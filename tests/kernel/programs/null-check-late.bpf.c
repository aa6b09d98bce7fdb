// The check comes after the access. LLVM deletes it for that reason, and is not the cause.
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
	__u64 before = entry->packets;
	if (!entry)
		return 0;
	entry->bytes += before;
	return 0;
}
