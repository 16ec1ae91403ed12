// Template-heavy input for the compiler proper; it is compiled, never run.
// It includes no headers, so cc1plus needs no search paths and does the same
// work on every machine:
//   $(g++ -print-prog-name=cc1plus) -quiet -std=c++17 -O1 work.cc -o /dev/null

template <class... T> struct List {
};
template <int N> struct Int {
    static constexpr int value = N;
};

template <bool, class A, class B> struct If {
    using type = A;
};
template <class A, class B> struct If<false, A, B> {
    using type = B;
};

template <class H, class L> struct Prepend;
template <class H, class... T> struct Prepend<H, List<T...>> {
    using type = List<H, T...>;
};

template <int Salt, int N> struct Scrambled {
    using type =
        typename Prepend<Int<(Salt * 37 + N * 61) % 101>, typename Scrambled<Salt, N - 1>::type>::type;
};
template <int Salt> struct Scrambled<Salt, 0> {
    using type = List<>;
};

template <class X, class L> struct Insert {
    using type = List<X>;
};
template <class X, class H, class... T> struct Insert<X, List<H, T...>> {
    using type = typename If<(X::value <= H::value), List<X, H, T...>,
                             typename Prepend<H, typename Insert<X, List<T...>>::type>::type>::type;
};

template <class L> struct Sort {
    using type = List<>;
};
template <class H, class... T> struct Sort<List<H, T...>> {
    using type = typename Insert<H, typename Sort<List<T...>>::type>::type;
};

template <class T> class Vector
{
  public:
    Vector() = default;
    Vector(const Vector &) = delete;
    ~Vector()
    {
        delete[] items_;
    }
    void push(const T &item)
    {
        if (size_ == capacity_) {
            T *grown = new T[capacity_ = capacity_ * 2 + 4];
            for (int i = 0; i < size_; i++)
                grown[i] = items_[i];
            delete[] items_;
            items_ = grown;
        }
        items_[size_++] = item;
    }
    template <class F> long fold(F f) const
    {
        long total = 0;
        for (int i = 0; i < size_; i++)
            total = f(total, items_[i]);
        return total;
    }

  private:
    T *items_ = nullptr;
    int size_ = 0, capacity_ = 0;
};

template <class L> struct Record {
    void fill(long)
    {
    }
    long hash() const
    {
        return 1;
    }
};
template <class H, class... T> struct Record<List<H, T...>> : Record<List<T...>> {
    using Base = Record<List<T...>>;
    long field;
    void fill(long x)
    {
        field = x * H::value;
        Base::fill(x + 1);
    }
    long hash() const
    {
        return field ^ Base::hash() * 31;
    }
};

template <int Salt> long table(int rows)
{
    using Row = Record<typename Sort<typename Scrambled<Salt, 12>::type>::type>;
    Vector<Row> all;
    for (int i = 0; i < rows; i++) {
        Row row;
        row.fill(i);
        all.push(row);
    }
    long total = all.fold([](long sum, const Row &row) { return sum + row.hash(); });
    if constexpr (Salt > 0)
        total += table<Salt - 1>(rows);
    return total;
}

long run(int rows)
{
    return table<10>(rows);
}
