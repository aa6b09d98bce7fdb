// The size may be 0, which this helper does not take.
#include "common.h"

SEC("tc")
int peek(struct __sk_buff *skb)
{
	char head[64] = {};
	__u64 size = skb->len;
	if (size > sizeof(head))
		size = sizeof(head);
#ifdef FIXED
	__u64 last = size - 1;
	barrier_var(last);
	if (last >= sizeof(head))
		return 0;
	size = last + 1;
#endif
	bpf_skb_load_bytes(skb, 0, head, size);
	return head[0] == 7;
}
