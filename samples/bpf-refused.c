// A BPF program that checks its index, and that the kernel refuses all the same.
typedef unsigned long u64;

#define barrier_var(x) asm volatile("" : "+r"(x))

u64 hits[32];

__attribute__((section("raw_tp/sys_enter"))) int count(u64 *args)
{
    u64 hash = args[0], buckets = args[1];
    if (buckets == 0 || buckets > 32)
        return 0;
    u64 slot = hash % buckets;
#ifdef FIXED
    barrier_var(slot);
#endif
    if (slot >= 32)
        return 0;
    hits[slot]++;
    return 0;
}
