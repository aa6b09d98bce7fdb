// A little of all that a back end must handle, for any target and with no headers.

struct packet { long id; int sizes[6]; char kind; };

extern long mix(long, long);
extern void fill(int *, int);
long total;

// More values live across calls than there are registers to keep them.
long pressure(const long *in, int rounds) {
    long a = in[0], b = in[1], c = in[2], d = in[3], e = in[4], f = in[5], g = in[6];
    long h = in[7], i = in[8], j = in[9], k = in[10], l = in[11], m = in[12];
    for (int round = 0; round < rounds; round++) {
        a = mix(a, b + round);
        c += a ^ d, e -= a | f, g ^= a + h, i += a & j, k ^= a - l, m += a;
    }
    return a + b * c + d * e + f * g + h * i + j * k + l * m;
}

// A jump table, tails to merge, and a frame.
int dispatch(struct packet *packet, unsigned at) {
    int scratch[8];
    switch (packet->kind) {
    case 0: fill(scratch, 8); return scratch[at & 7];
    case 1: return packet->sizes[at % 6];
    case 2: total += packet->id; break;
    case 3: total -= packet->id; break;
    case 4: fill(packet->sizes, 6); break;
    case 5: return mix(packet->id, at);
    case 9: total = 0; break;
    }
    return at > 3 && packet->id < 0 ? -1 : 1;
}

// Text that looks like machine IR's own syntax.
int hidden(int value) {
#ifndef __AMDGPU__
    __asm__ volatile("" : "+r"(value));
#endif
    __asm__ volatile("/* a = b, %%bb.0 :: !1 */" ::: "memory");
    return "a;b\"c"[value & 3];
}

#ifndef __bpf__
float blend(const float *restrict from, float *restrict to, int count) {
    float last = 0.25f;
    for (int at = 0; at < count; at++)
        last = to[at] = from[at] > 1.5f ? from[at] * 0.75f : last;
    return last;
}
#endif
