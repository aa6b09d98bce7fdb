// Two frames fit the stack alone, and not together.
#include "common.h"

#ifdef FIXED
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, char[320]);
} scratch SEC(".maps");
#endif

static __noinline int first_of(const void *from)
{
#ifdef FIXED
	__u32 zero = 0;
	char *path = bpf_map_lookup_elem(&scratch, &zero);
	if (!path)
		return 0;
#else
	char path[320];
#endif
	bpf_probe_read_kernel(path, 320, from);
	return path[0];
}

SEC("raw_tp/sys_enter")
int compare(struct bpf_raw_tracepoint_args *ctx)
{
	char name[256];
	bpf_probe_read_kernel(name, sizeof(name), (void *)ctx->args[0]);
	return first_of((void *)ctx->args[1]) == name[0];
}
