# The demo, the tests, the linters and the benchmarks.
PROGRAMS := $(BUILD)/programs
PROGRAM_FLAGS := -g -O1 -Wall -Wextra -D_GNU_SOURCE -Ishim/include -Itests/programs -pthread
PYTEST := MEMPROF_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q -p no:cacheprovider

PLUGINS := process_first process_second process_interposer process_loader process_unwind own_operators \
    failing_syscalls opencl_driver vulkan_driver no_layers python_future
MAINS := $(filter-out $(PLUGINS) process_answer, \
    $(basename $(notdir $(wildcard tests/programs/*.c tests/programs/*.cc examples/*.c))))
VARIANTS := vulkan_dlopen opencl_dlopen stacks_framed ops_fixed

vpath %.c tests/programs tests/mocks examples tests/bench/workloads
vpath %.cc tests/programs

RUNPATH := -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/private'
$(PROGRAMS)/process_interposer.so: EXTRA = $(RUNPATH) -L$(PROGRAMS)/private -Wl,--no-as-needed -lprocess_answer
$(PROGRAMS)/process_loader.so: EXTRA = $(RUNPATH)
$(PROGRAMS)/process_interposer.so $(PROGRAMS)/process_loader.so: $(PROGRAMS)/private/libprocess_answer.so
$(PROGRAMS)/torch_calls: EXTRA = -rdynamic
$(PROGRAMS)/sdot: EXTRA = -lclblast
$(PROGRAMS)/churn $(PROGRAMS)/stacks: EXTRA = -O2 -fomit-frame-pointer
DEVICE_LIBS = -Wl,--as-needed -lOpenCL -lvulkan
PROGRAM_HEADERS := $(wildcard tests/programs/*.h) shim/include/memprof.h

define compile_program
	@mkdir -p $(@D)
	$(call say,CC,$@)$(1) $(PROGRAM_FLAGS) $< $(2) $(EXTRA) -o $@
endef
$(PROGRAMS)/%: %.c $(PROGRAM_HEADERS)
	$(call compile_program,$(CC),$(DEVICE_LIBS))
$(PROGRAMS)/%: %.cc
	$(call compile_program,$(CXX),-std=c++17 -fsized-deallocation)
$(PROGRAMS)/%.so: %.c $(PROGRAM_HEADERS)
	$(call compile_program,$(CC),-shared -fPIC)
$(PROGRAMS)/%.so: %.cc
	$(call compile_program,$(CXX),-shared -fPIC)
$(PROGRAMS)/private/lib%.so: %.c
	$(call compile_program,$(CC),-shared -fPIC)
$(PROGRAMS)/%_dlopen: %.c
	$(call compile_program,$(CC),-DUSE_DLOPEN)
$(PROGRAMS)/%_framed: %.c $(PROGRAM_HEADERS)
	$(call compile_program,$(CC),-O2 -fno-omit-frame-pointer)
$(PROGRAMS)/%_fixed: %.c $(PROGRAM_HEADERS)
	$(call compile_program,$(CC),-fno-pie -no-pie $(DEVICE_LIBS))

# The unit tests link the shim's lower layers directly, with assertions, once under each sanitizer.
UNIT_SOURCES := $(wildcard tests/unit/shim/*.c $(patsubst %,shim/%/*.[cS],base ledger encode stack account heap objects))
SANITIZE_address := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_thread := -fsanitize=thread $(if $(findstring clang,$(CC)),,-Wno-tsan)
$(BUILD)/units: $(call objects,shim.o,$(UNIT_SOURCES) $(PROTO_SOURCES))
	$(call say,LINK,$@)$(CC) $(CFLAGS) $^ -lcmocka -lprotobuf-c -lm -o $@
-include $(wildcard $(BUILD)/*.o/tests/*/*.d $(BUILD)/*.o/tests/*/*/*.d)

# ThreadSanitizer has its own malloc, and calls dlsym before it can run instrumented code.
DEVICE_SOURCES := $(filter-out shim/apis/host/% %/dlsym_entry.S,$(SHIM_SOURCES)) shim/apis/host/descriptor.c \
    tests/mocks/no_host.c

# Builds of the shim that run its assertions.
.PHONY: debug debug-address debug-thread
ASSERTING = LTO= CPPFLAGS='$(CPPFLAGS) -DMEMPROF_DEBUG'
debug: all ## Build a shim that checks its assertions, with a memprof that uses it, in build/debug
	@$(MAKE) -s BUILD=$(BUILD)/debug $(ASSERTING) shim
	@cp -u $(BUILD)/memprof $(BUILD)/debug
debug-address:
	@$(MAKE) -s BUILD=$(BUILD)/address $(ASSERTING) CFLAGS='-g -O1 $(SANITIZE_address)' $(BUILD)/address/units
debug-thread:
	@$(MAKE) -s BUILD=$(BUILD)/thread $(ASSERTING) CFLAGS='-g -O1 $(SANITIZE_thread)' \
	    SHIM_SOURCES='$(DEVICE_SOURCES)' shim $(BUILD)/thread/units

.PHONY: demo programs sanitized fuzzers test lint format fuzz bench soak interop hardware screenshot test-aarch64
demo: all $(PROGRAMS)/demo ## Profile an example that uses host, OpenCL and Vulkan memory
	@cd $(BUILD) && LD_PRELOAD=$(abspath $(BUILD))/libmemprof.so programs/demo && echo && ./memprof-view run_meta.pb

programs: $(addprefix $(PROGRAMS)/,$(MAINS) $(VARIANTS) churn $(PLUGINS:=.so))

# The tools under ASan and UBSan. With clang they are also the fuzzers' instrumented code.
SANITIZED := $(BUILD)/sanitized
sanitized:
	@$(MAKE) -s BUILD=$(SANITIZED) CC=clang CFLAGS='-g -O1 $(SANITIZE_address) -fsanitize=fuzzer-no-link' \
	    $(SANITIZED)/memprof $(SANITIZED)/analysis-units fuzzers

TOOL_LIBRARY := $(filter-out $(BUILD)/tools.o/tools/cmd/%,$(TOOL_OBJECTS))
$(BUILD)/analysis-units: $(call objects,tools.o,$(wildcard tests/unit/tools/*.c)) $(TOOL_LIBRARY)
	$(call say,LINK,$@)$(CC) $(CFLAGS) $^ $(TOOL_LIBS) -lcmocka -o $@

FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz-%,$(wildcard tests/fuzz/*.c))
fuzzers: $(FUZZERS)
$(BUILD)/fuzz-%: tests/fuzz/%.c $(wildcard tests/fuzz/*.h) $(TOOL_LIBRARY)
	$(call say,LINK,$@)$(CC) $(BASE_FLAGS) $(TOOL_FLAGS) $(CFLAGS) -fsanitize=fuzzer $(filter-out %.h,$^) $(TOOL_LIBS) -o $@

test: all programs debug debug-address debug-thread sanitized ## Run the tests; no GPU is needed
	$(PYTEST) -n 2 tests/scenarios tests/faults tests/gpu $(TEST_FLAGS)

FUZZ_SECONDS ?= 60
fuzz: all programs sanitized ## Fuzz the profile, ledger and suppression readers, FUZZ_SECONDS each
	FUZZ_SECONDS=$(FUZZ_SECONDS) $(PYTEST) tests/scenarios/test_damage.py -k fuzz

bench: all programs ## Measure the speed and memory targets; BENCH=word picks some
	MEMPROF_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/bench/bench.py $(BENCH)

soak: all programs ## Run large real programs, and two further real drivers, under the preload
	$(PYTEST) tests/soak $(TEST_FLAGS)

interop: all programs ## Test with real interpreters and frameworks, which it installs with micromamba
	MEMPROF_TEST_READER=$(abspath $(BUILD))/memprof $(PYTEST) tests/interop $(TEST_FLAGS)

# By the first python3 on the path, since that is the one which has PyTorch.
hardware: all $(PROGRAMS)/opencl $(PROGRAMS)/vulkan ## Try what only a machine with a GPU can show
	MEMPROF_BUILD=$(abspath $(BUILD)) python3 tests/hardware/checklist.py

screenshot: all programs ## Make the README's picture of the report
	scripts/screenshot $(BUILD) docs/report.png

test-aarch64: all ## Cross-build the shim, and run the host scenarios under qemu-user
	scripts/test-aarch64 $(BUILD)

lint: $(HEADERS) $(GENERATED)/report.html ## Run the formatters' checks, the linters and the type checkers
	scripts/lint $(BUILD) $(BASE_FLAGS) $(TOOL_FLAGS)

format: ## Reformat the sources
	git ls-files '*.c' '*.h' '*.cc' | xargs clang-format -i
	ruff format .
