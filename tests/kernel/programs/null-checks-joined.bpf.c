// Two tests for null become an `or` of two pointers.
#include "common.h"

SEC("raw_tp/sys_enter")
int either(void *ctx)
{
	__u32 in = 0, out = 1;
	void *received = bpf_map_lookup_elem(&seen, &in), *sent = bpf_map_lookup_elem(&seen, &out);
#ifdef FIXED
	if (!received) {
		barrier_var(sent);
		if (!sent)
			return 0;
	}
#else
	if (!received && !sent)
		return 0;
#endif
	return bpf_get_prandom_u32() & 1;
}
