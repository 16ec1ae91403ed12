# The shim and the tools.
GENERATED := $(BUILD)/generated
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral \
    -Wno-missing-field-initializers
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -Ishim -I$(GENERATED)
LTO ?= -flto$(if $(findstring clang,$(CC)),,=auto)

# -fno-builtin-*: the compiler must not turn our wrappers' bodies into calls of those wrappers.
# -fno-tree-slp-vectorize: one wide load of two words that were just stored must wait for both.
SHIM_FLAGS := -DMEMPROF_SHIM -fPIC -fvisibility=hidden -fno-semantic-interposition -fno-plt -fasynchronous-unwind-tables \
    -fno-tree-slp-vectorize -fno-delete-null-pointer-checks -fdata-sections -U_FORTIFY_SOURCE \
    $(addprefix -fno-builtin-,malloc calloc realloc free aligned_alloc posix_memalign strdup strndup)
# The exports are the functions marked EXPORT. They have no symbol version, or they would not stand in for
# libOpenCL's versioned ones. Sorting puts the small variables together, on few pages that a short process must touch.
SHIM_LINK := -shared -Wl,--exclude-libs,ALL,-z,start-stop-visibility=hidden -Wl,-Bsymbolic -Wl,--gc-sections,--sort-section=alignment \
    -Wl,-z,now,-z,nodelete,-z,defs,-z,separate-code,--hash-style=gnu -Wl,-soname,libmemprof.so

TOOL_PACKAGES := gio-2.0 jansson libdw libprotobuf-c
# -fwrapv: sums from a damaged file may overflow, and TensorFlow's are defined to wrap.
TOOL_FLAGS = -Itools -fwrapv -DREPORT_PAGE='"$(GENERATED)/report.html"' -DMEMPROF_VERSION='"$(VERSION)"' \
    $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(TOOL_PACKAGES)))
TOOL_LIBS = $(shell $(PKG_CONFIG) --libs $(TOOL_PACKAGES)) -lelf -liberty -lm

PROTO_SOURCES := $(patsubst proto/%.proto,$(GENERATED)/%.pb-c.c,$(wildcard proto/*.proto))
HEADERS := $(PROTO_SOURCES:.c=.h) $(GENERATED)/profile.enums.h $(GENERATED)/layer.json.inc \
    $(GENERATED)/pprof.pb-c.h
SHIM_SOURCES := $(filter-out %/survey.c %/workload.c,$(wildcard shim/*/*.[cS] shim/*/*/*.[cS]))
# What the tools share with the shim: the ledger's encoder, the settings, and what each API says of itself.
SHARED_SOURCES := $(filter-out %/store.c,$(wildcard shim/ledger/*.c shim/encode/*.c)) shim/apis/list.c \
    $(wildcard $(addprefix shim/apis/*/,descriptor.c survey.c workload.c describe.c)) \
    $(addprefix shim/base/,sys.c text.c symbols.c options.c output_name.c log.c scratch.c assert.c seccomp.c)
TOOL_SOURCES := $(wildcard tools/*/*.c)

objects = $(patsubst %,$(BUILD)/$(1)/%.o,$(patsubst $(BUILD)/%,%,$(2)))
SHIM_OBJECTS := $(call objects,shim.o,$(SHIM_SOURCES) $(PROTO_SOURCES))
TOOL_OBJECTS := $(call objects,tools.o,$(TOOL_SOURCES) $(SHARED_SOURCES) $(PROTO_SOURCES) $(GENERATED)/pprof.pb-c.c)
MANIFEST := memprof-layer/vulkan/implicit_layer.d/memprof.json

.PHONY: all shim
all: shim $(BUILD)/memprof $(BUILD)/memprof-view ## Build libmemprof.so, memprof and memprof-view
shim: $(BUILD)/libmemprof.so $(BUILD)/$(MANIFEST)

vpath %.proto proto tools/model
$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: %.proto
	@mkdir -p $(@D)
	$(call say,PROTOC,$<)protoc-c --proto_path=$(<D) --c_out=$(GENERATED) $<

# The schema's enum values, such as ROLE_OWNED, for the code that sees no protobuf.
$(GENERATED)/profile.enums.h: proto/profile.proto
	@mkdir -p $(@D)
	$(call say,GEN,$@)sed -nE 's/^  ([A-Z_]+) = ([0-9]+);.*/#define \1 \2/p' $< > $@

$(GENERATED)/layer.json.inc: shim/apis/vulkan/layer.json
	@mkdir -p $(@D)
	$(call say,GEN,$@)od -An -v -td1 $< | sed -E 's/([0-9]+)/\1,/g' > $@

D3 ?= /usr/share/nodejs/d3/dist/d3.min.js
D3_LICENCE ?= /usr/share/doc/node-d3/copyright
$(GENERATED)/report.html: scripts/build-report $(wildcard tools/report/*) $(D3)
	@mkdir -p $(@D)
	$(call say,GEN,$@)scripts/build-report tools/report $(D3) $(D3_LICENCE) > $@
$(BUILD)/tools.o/tools/render/page.c.o: $(GENERATED)/report.html

$(BUILD)/$(MANIFEST): shim/apis/vulkan/layer.json
	$(call say,COPY,$@)install -D -m 644 $< $@

COMPILE = $(call say,CC,$<)$(CC) $(BASE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/shim.o/%.o: % | $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(SHIM_FLAGS) $(LTO)

$(BUILD)/shim.o/%.o: $(BUILD)/% | $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(SHIM_FLAGS)

$(BUILD)/tools.o/%.o: % | $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(TOOL_FLAGS)

$(BUILD)/tools.o/%.o: $(BUILD)/% | $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE)

# protobuf-c is linked in and hidden, so that a program with its own copy never meets ours.
$(BUILD)/libmemprof.so: $(SHIM_OBJECTS)
	$(call say,LINK,$@)$(CC) $(CFLAGS) $(SHIM_FLAGS) $(LTO) $(LDFLAGS) $(SHIM_LINK) $(SHIM_OBJECTS) -l:libprotobuf-c.a -o $@

$(BUILD)/memprof: $(TOOL_OBJECTS)
	$(call say,LINK,$@)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LIBS) -o $@

$(BUILD)/memprof-view: $(BUILD)/memprof
	$(call say,LN,$@)ln -sf memprof $@

-include $(SHIM_OBJECTS:.o=.d) $(TOOL_OBJECTS:.o=.d)
