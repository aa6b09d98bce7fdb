// Stand-ins for the kernel's types. The loader corrects each offset for the running kernel.
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct sock_common {
  unsigned daddr;
  unsigned saddr;
  union {
    unsigned portpair;
    struct {
      unsigned short dport;
      unsigned short num;
    };
  };
  unsigned short family;
};

struct sock {
  struct sock_common common;
  int drops[4];
};
#pragma clang attribute pop

static long (*const probe_read_kernel)(void *to, unsigned size, const void *from) = (void *)113;

__attribute__((section("fentry/tcp_connect"))) int port_of(struct sock *sk) {
  unsigned short port = 0;
  if (sk->common.family != 2)
    return sk->drops[1];
  probe_read_kernel(&port, sizeof port, &sk->common.dport);
  return port;
}
