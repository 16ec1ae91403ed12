/* The calls that libtorch makes to a RecordFunction callback, with its types, around known allocations.
 * `make interop` has the real library. */
#include <array>
#include <cstdlib>
#include <memory>

#include "memprof.h"

namespace at
{
struct ObserverContext {
    virtual ~ObserverContext() = default;
};

enum RecordScope { FUNCTION, BACKWARD_FUNCTION, USER_SCOPE = 7 };

struct RecordFunction {
    explicit RecordFunction(const char *text, RecordScope scope = FUNCTION);
    ~RecordFunction();
    const char *name() const;
    void end();

  private:
    const char *text;
    RecordScope scope;
};

struct RecordFunctionCallback {
    std::unique_ptr<ObserverContext> (*start)(const RecordFunction &);
    void (*end)(const RecordFunction &, ObserverContext *);
    double sampling_probability;
    std::array<bool, 13> scopes_and_flags;
};

static std::array<RecordFunctionCallback, USER_SCOPE + 1> by_scope;

uint64_t addGlobalCallback(RecordFunctionCallback callback)
{
    for (size_t scope = 0; scope < by_scope.size(); scope++)
        if (callback.scopes_and_flags[scope])
            by_scope[scope] = callback;
    return 1;
}

RecordFunction::RecordFunction(const char *text, RecordScope scope) : text(text), scope(scope)
{
    if (by_scope[scope].start && by_scope[scope].start(*this))
        abort();
}

RecordFunction::~RecordFunction()
{
    end();
}

const char *RecordFunction::name() const
{
    return text;
}

void RecordFunction::end()
{
    if (by_scope[scope].end)
        by_scope[scope].end(*this, nullptr);
}
} // namespace at

enum { STEPS = 10, SCRATCH = 1000, OUTPUT = 20000, GRADIENT = 300000, STATE = 4000000, CACHE = 77 };

static void *volatile cache, *volatile state;

static void *empty(size_t size)
{
    at::RecordFunction call("aten::empty");
    void *volatile tensor = malloc(size);

    return tensor;
}

static void *run(const char *name, size_t output)
{
    at::RecordFunction call(name);

    free(empty(SCRATCH));
    if (!cache)
        cache = empty(CACHE);
    return empty(output);
}

static void train_one_step()
{
    void *activation = nullptr;
    void *gradient = nullptr;
    {
        at::RecordFunction range("encode", at::USER_SCOPE);

        activation = run("aten::mm", OUTPUT);
    }
    {
        at::RecordFunction wrapper("autograd::engine::evaluate_function: MmBackward0");
        at::RecordFunction node("MmBackward0", at::BACKWARD_FUNCTION);

        gradient = run("aten::mm", GRADIENT);
    }
    {
        at::RecordFunction step("Optimizer.step#SGD.step", at::USER_SCOPE);

        if (!state)
            state = empty(STATE);
    }
    free(activation);
    free(gradient);
}

int main(int argc, char **)
{
    for (int step = 0; step < STEPS; step++)
        train_one_step();
    if (argc > 1) {
        at::RecordFunction range("Trainer::outer", at::USER_SCOPE);
        MEMPROF_OP("marked");

        cache = run("aten::add", OUTPUT);
    }
}
