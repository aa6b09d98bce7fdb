// The offset of a missing field is taken before the test for the field.
#include "common.h"

struct task_struct { int tgid, old_tgid; } __attribute__((preserve_access_index));
int last;

#ifdef FIXED
static __noinline int read_old(struct task_struct *task)
#else
static __always_inline int read_old(struct task_struct *task)
#endif
{
	if (bpf_core_field_exists(task->old_tgid))
		bpf_core_read(&last, sizeof(last), &task->old_tgid);
	return 0;
}

SEC("raw_tp/sys_enter")
int sample(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
#pragma nounroll
	for (int i = 0; i < 4; i++) {
		bpf_printk("try %d", i);
		read_old(task);
	}
	return 0;
}
