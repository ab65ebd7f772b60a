// Tasks that own copies of objects. Every copy must be made, and destroyed, once.
#include <atomic>

namespace
{

std::atomic<int> alive{0}, sum{0};

struct counted {
    const counted *self = this;
    counted()
    {
        alive++;
    }
    counted(const counted &)
    {
        alive++;
    }
    counted &operator=(const counted &) = delete;
    ~counted()
    {
        alive -= self == this;
    }
};

} // namespace

namespace solver
{

__attribute__((noinline)) int spawn(int tasks)
{
    counted original;
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < tasks; i++) {
#pragma omp task firstprivate(original)
        try {
            throw original.self == &original ? 1 : 0;
        } catch (int unmoved) {
            sum += unmoved;
        }
    }
    return sum;
}

} // namespace solver

int main()
{
    return solver::spawn(200) == 200 && alive == 0 ? 0 : 1;
}
