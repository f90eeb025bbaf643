// C++ with varied frames and landing pads, for the `captured` suites. It is compiled, never run.

using size_t = decltype(sizeof 0);

#if __cpp_exceptions
#define TRY try
#define CATCH(what) catch (what)
#define THROW(what) throw what
#define RETHROW throw
#else
#define TRY if (true)
#define CATCH(what) else if (false)
#define THROW(what) __builtin_trap()
#define RETHROW __builtin_trap()
#endif

void consume(const void *data, size_t size);
int fetch(int key);
long combine(long, long, long, long, long, long, long, long, long, long, long, long);

struct Error { int code; const char *why; };
struct Timeout : Error { long waited; };

struct Lock {
  explicit Lock(int id);
  ~Lock();
  int id;
};

template <class T, size_t N> struct Buffer {
  Buffer() { consume(items, sizeof items); }
  ~Buffer() { consume(items, used); }
  void push(T item) {
    if (used == N) THROW((Error{int(N), "full"}));
    items[used++] = item;
  }
  T items[N];
  size_t used = 0;
};

struct Shape {
  virtual ~Shape();
  virtual double area() const = 0;
};
struct Named {
  virtual ~Named();
  virtual const char *name(int style, long a, long b) const;
};
struct Polygon : Shape, Named {
  ~Polygon() override;
  double area() const override;
  const char *name(int style, long a, long b) const override;
  double x[12], y[12];
  int corners;
};

Polygon::~Polygon() { Lock lock(corners); }

double Polygon::area() const {
  Lock lock(0);
  double sum = 0;
  for (int i = 0; i < corners; i++) sum += x[i] * y[fetch(i)] - y[i] * x[fetch(i + 1)];
  return sum / 2;
}

const char *Polygon::name(int style, long a, long b) const {
  return style > corners ? Named::name(style, b, a) : "polygon";
}

template <class T, size_t N> int fill(int count) {
  Buffer<T, N> first, second;
  int failures = 0;
  for (int i = 0; i < count; i++) {
    TRY {
      Lock lock(i);
      first.push(T(fetch(i)));
      second.push(first.items[i / 2]);
    } CATCH(const Timeout &) {
      failures += fetch(-i);
    }
  }
  return failures;
}
template int fill<char, 24>(int);
template int fill<int, 700>(int);
template int fill<long long, 6000>(int);

long nested(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
  Lock outer(1);
  TRY {
    Lock inner(2);
    TRY {
      return combine(j, i, h, g, f, e, d, c, b, a, fetch(3), fetch(4));
    } CATCH(int) {
      Lock last(3);
      RETHROW;
    }
  } CATCH(...) {
    return a * b + c * d + e * f + g * h + i * j;
  }
  return 0;
}

int guarded(size_t size) noexcept {
  Lock lock(4);
  char *scratch = static_cast<char *>(__builtin_alloca(size));
  consume(scratch, size);
  return scratch[0];
}

float aligned(int key) {
  alignas(64) float lanes[48];
  Lock lock(5);
  consume(lanes, sizeof lanes);
  if (key < 0) THROW((Timeout{{key, "late"}, 30}));
  return lanes[fetch(key)];
}

template <class F> __attribute__((noinline)) static int twice(F work) { return work(1) + work(2); }

int closures(int größe, double scale) {
  Buffer<double, 9> results;
  return twice([&, scale](int step) {
    results.push(scale * fetch(größe + step));
    return int(results.used);
  });
}

struct Matrix { double cells[4][4]; };

Matrix product(const Matrix &a, const Matrix &b) {
  Lock lock(6);
  Matrix out{};
  for (int r = 0; r < 4; r++)
    for (int c = 0; c < 4; c++)
      for (int k = 0; k < 4; k++) out.cells[r][c] += a.cells[r][k] * b.cells[k][c];
  return out;
}

double trace_of_power(const Matrix &m, int power) {
  Matrix result = m;
  while (--power > 0) result = product(result, m);
  return result.cells[0][0] + result.cells[1][1] + result.cells[2][2] + result.cells[3][3];
}

int once() {
  static Lock shared(fetch(7));
  return shared.id;
}

Shape *make(int corners) {
  Lock lock(8);
  auto *polygon = new Polygon;
  polygon->corners = fetch(corners);
  return polygon;
}
