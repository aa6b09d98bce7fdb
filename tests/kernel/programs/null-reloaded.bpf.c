// A pointer is checked, and read again after a call.
#include "common.h"

SEC("cgroup_skb/egress")
int egress(struct __sk_buff *skb)
{
#ifdef FIXED
	struct bpf_sock *sk = skb->sk;
	if (!sk)
		return 1;
	bpf_ktime_get_ns();
	return sk->family == 2;
#else
	if (!skb->sk)
		return 1;
	bpf_ktime_get_ns();
	return skb->sk->family == 2;
#endif
}
