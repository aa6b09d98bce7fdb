// The first read has no check. LLVM makes it a copy of the loop's read, which has one.

#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

SEC("xdp")
int last_tag(struct xdp_md *context)
{
	void *end = (void *)(long)context->data_end;
	unsigned short *next = (void *)(long)context->data;
#ifdef FIXED
	if ((void *)(next + 1) > end)
		return 0;
#endif
	unsigned short tag = *next++;
#pragma unroll
	for (int depth = 0; depth < 4; depth++) {
		if (tag != 7 && tag != 19)
			break;
		if ((void *)(next + 1) > end)
			break;
		tag = *next++;
	}
	return tag == 3;
}
