struct packet { char bytes[700]; };
void receive(struct packet *, int);
void decode(struct packet *, struct packet *, long *);
static inline void stage(struct packet *in, long *sum) {
  struct packet plain;
  decode(&plain, in, sum);
}
long relay(int port) {
  struct packet first, second;
  long sum = 0;
  receive(&first, port);
  receive(&second, port + 1);
  stage(&first, &sum);
  stage(&second, &sum);
  return sum;
}
