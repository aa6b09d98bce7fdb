// Loads of two fields of the context become one load from a chosen address.
#include "common.h"

SEC("tc")
int classify(struct __sk_buff *skb)
{
	__u32 key;
	if (skb->protocol == 8) {
		key = skb->mark;
#ifdef FIXED
		barrier_var(key);
#endif
	} else {
		key = skb->priority;
	}
	return bpf_map_lookup_elem(&seen, &key) ? 2 : 0;
}
